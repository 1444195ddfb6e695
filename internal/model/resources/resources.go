// Package resources counts compute resources in the scheduler's own units:
// millicores for CPU and whole units, rounded up, for everything else.
package resources

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Amount is a quantity of a resource other than CPU, memory and pods.
type Amount struct {
	Name  corev1.ResourceName
	Value int64
}

// List is an immutable set of amounts. Sums stop at the largest int64, so an
// absurd request reads as huge and never as negative.
type List struct {
	CPU, Memory, Pods int64
	// Other is sorted by name, and keeps names whose amount is zero.
	Other []Amount
}

// From converts a ResourceList.
func From(list corev1.ResourceList) List {
	var out List
	for name, quantity := range list {
		switch name {
		case corev1.ResourceCPU:
			out.CPU = scaled(quantity, resource.Milli)
		case corev1.ResourceMemory:
			out.Memory = scaled(quantity, 0)
		case corev1.ResourcePods:
			out.Pods = scaled(quantity, 0)
		default:
			out.Other = append(out.Other, Amount{name, scaled(quantity, 0)})
		}
	}
	slices.SortFunc(out.Other, func(a, b Amount) int { return cmp.Compare(a.Name, b.Name) })
	return out
}

// Count returns a quantity in the units of a resource.
func Count(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return scaled(quantity, resource.Milli)
	}
	return scaled(quantity, 0)
}

func scaled(quantity resource.Quantity, scale resource.Scale) int64 {
	quantity = tame(quantity)
	if quantity.Cmp(*resource.NewScaledQuantity(math.MaxInt64, scale)) >= 0 {
		return math.MaxInt64
	}
	return max(quantity.ScaledValue(scale), 0)
}

// OfPod returns what the scheduler sets aside for a pod, its pod slot included. See TamePod.
func OfPod(pod *corev1.Pod) List {
	bound := pod.Spec.NodeName != ""
	requests := From(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: bound,
		InPlacePodLevelResourcesVerticalScalingEnabled: bound,
	}))
	requests.Pods = 1
	return requests
}

// Plus returns l + other.
func (l List) Plus(other List) List { return l.combine(other, Add) }

// Minus returns l - other, never below zero.
func (l List) Minus(other List) List {
	return l.combine(other, func(a, b int64) int64 { return max(a-b, 0) })
}

// mostUnlisted bounds the names that pods, which can make up any, add to a node's or a pool's totals.
const mostUnlisted = 16

// Within returns l with the names that listed has, and only the first few of any others.
func (l List) Within(listed List) List {
	if len(l.Other) <= mostUnlisted {
		return l
	}
	var unlisted int
	all := l.Other
	l.Other = nil
	for _, amount := range all {
		_, known := slices.BinarySearchFunc(listed.Other, amount.Name, func(a Amount, name corev1.ResourceName) int { return cmp.Compare(a.Name, name) })
		if !known {
			unlisted++
		}
		if known || unlisted <= mostUnlisted {
			l.Other = append(l.Other, amount)
		}
	}
	return l
}

// Holds reports whether l has room for requests. A node whose size is given by hand may leave out its disk, so that is taken to do.
func (l List) Holds(requests List) bool {
	for name, short := range requests.Minus(l).All() {
		listed := slices.ContainsFunc(l.Other, func(a Amount) bool { return a.Name == name })
		if short > 0 && (listed || name != corev1.ResourceEphemeralStorage) {
			return false
		}
	}
	return true
}

// Zeroed returns l's names with no amounts.
func (l List) Zeroed() List { return l.Minus(l) }

func (l List) combine(other List, op func(a, b int64) int64) List {
	out := List{CPU: op(l.CPU, other.CPU), Memory: op(l.Memory, other.Memory), Pods: op(l.Pods, other.Pods)}
	a, b := l.Other, other.Other
	if len(a)+len(b) > 0 {
		out.Other = make([]Amount, 0, max(len(a), len(b)))
	}
	for len(a)+len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Name < b[0].Name:
			out.Other, a = append(out.Other, Amount{a[0].Name, op(a[0].Value, 0)}), a[1:]
		case len(a) == 0 || b[0].Name < a[0].Name:
			out.Other, b = append(out.Other, Amount{b[0].Name, op(0, b[0].Value)}), b[1:]
		default:
			out.Other, a, b = append(out.Other, Amount{a[0].Name, op(a[0].Value, b[0].Value)}), a[1:], b[1:]
		}
	}
	return out
}

// All yields every name and amount: CPU, memory and pods, then the others.
func (l List) All() iter.Seq2[corev1.ResourceName, int64] {
	return func(yield func(corev1.ResourceName, int64) bool) {
		if !yield(corev1.ResourceCPU, l.CPU) || !yield(corev1.ResourceMemory, l.Memory) || !yield(corev1.ResourcePods, l.Pods) {
			return
		}
		for _, amount := range l.Other {
			if !yield(amount.Name, amount.Value) {
				return
			}
		}
	}
}

// ResourceList converts l for the API.
func (l List) ResourceList() corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, value := range l.All() {
		list[name] = *Quantity(name, value)
	}
	return list
}

// Quantity converts one amount for the API. Amounts in bytes print in binary units.
func Quantity(name corev1.ResourceName, value int64) *resource.Quantity {
	switch {
	case name == corev1.ResourceCPU:
		return resource.NewMilliQuantity(value, resource.DecimalSI)
	case name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage,
		strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
		return resource.NewQuantity(value, resource.BinarySI)
	default:
		return resource.NewQuantity(value, resource.DecimalSI)
	}
}
