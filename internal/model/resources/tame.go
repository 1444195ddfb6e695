package resources

import (
	"maps"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// A quantity such as 1e1000000000 takes a few bytes, but to add it to another, or to compare the two, takes
// for ever. The API server stores such quantities, so they are cut down before any arithmetic sees them.

var largest = math.Pow10(limits.QuantityExponent.Max)

// wild takes no arithmetic on the exponent. Zero with a huge one comes out as NaN, which is wild too.
func wild(quantity resource.Quantity) bool {
	size := math.Abs(quantity.AsApproximateFloat64())
	return size > largest || math.IsNaN(size)
}

func tame(quantity resource.Quantity) resource.Quantity {
	if !wild(quantity) {
		return quantity
	}
	return *resource.NewQuantity(int64(quantity.Sign())*math.MaxInt64, resource.DecimalSI)
}

// Tame cuts down, in place, the quantities that are too large to count with.
func Tame[List ~map[Name]resource.Quantity, Name ~string](list List) List {
	for name, quantity := range list {
		list[name] = tame(quantity)
	}
	return list
}

// TamePod returns the pod itself, and nil. If it has a quantity too large to count with, or names
// too many resources to add up, it returns a copy that is cut down, and the limit that the pod is past.
func TamePod(pod *corev1.Pod) (_ *corev1.Pod, past *limits.Limit) {
	var names sets.Set[corev1.ResourceName]
	eachList(pod, func(list corev1.ResourceList) {
		for name, quantity := range list {
			if wild(quantity) {
				past = &limits.QuantityExponent
			}
			if name == corev1.ResourceCPU || name == corev1.ResourceMemory {
				continue
			}
			if names == nil {
				names = sets.New[corev1.ResourceName]()
			}
			names.Insert(name)
		}
	})
	var extra sets.Set[corev1.ResourceName]
	if most := limits.PodResourceNames.Max; len(names) > most {
		past, extra = &limits.PodResourceNames, sets.New(sets.List(names)[most:]...)
	}
	if past != nil {
		pod = pod.DeepCopy()
		eachList(pod, func(list corev1.ResourceList) {
			maps.DeleteFunc(Tame(list), func(name corev1.ResourceName, _ resource.Quantity) bool { return extra.Has(name) })
		})
	}
	return pod, past
}

func eachList(pod *corev1.Pod, visit func(corev1.ResourceList)) {
	both := func(r *corev1.ResourceRequirements) {
		if r != nil {
			visit(r.Requests)
			visit(r.Limits)
		}
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			both(&containers[i].Resources)
		}
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			both(statuses[i].Resources)
			visit(statuses[i].AllocatedResources)
		}
	}
	both(pod.Spec.Resources)
	both(pod.Status.Resources)
	visit(pod.Spec.Overhead)
	visit(pod.Status.AllocatedResources)
}
