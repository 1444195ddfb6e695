package admit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
)

// line is one resource in one quota. Amounts are millicores for CPU, and else whole units.
type line struct {
	*model.Quota
	resource corev1.ResourceName
	// peak is set only in an unlimited ledger: see peakOf.
	peak bool
}

// Charge is what one pod takes from the quotas that cover it.
type Charge struct {
	items []item
	// refusal is set if a quota refuses the pod whatever is left.
	refusal *Refusal
	// Doubts lists the unread inputs that could refuse the pod.
	Doubts []string
}

type item struct {
	line
	// use is more than 0, and left is what the quota's own status leaves.
	use, left int64
}

// Ledger holds what pods that were added and taken away have changed in the quotas.
type Ledger map[line]int64

func isCPU(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceRequestsCPU || name == corev1.ResourceLimitsCPU
}

func amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if isCPU(name) {
		name = corev1.ResourceCPU
	}
	return resources.Count(name, quantity)
}

// ChargeOf returns what a pod takes from its namespace's quotas.
func (a Admission) ChargeOf(pod *corev1.Pod) Charge {
	charge := Charge{Doubts: a.Unread.Among(pod.Namespace, model.InputQuotas)}
	if len(charge.Doubts) > 0 || !a.Quotas.Any(pod.Namespace) {
		return charge
	}
	usage := usageOf(pod)
	a.addDeviceUsage(usage, pod)
	for quota := range a.Quotas.In(pod.Namespace) {
		if slices.ContainsFunc(quota.Scopes, func(s corev1.ScopedResourceSelectorRequirement) bool { return !inScope(pod, s) }) {
			continue
		}
		for _, name := range names(quota.Hard) {
			// A LimitRange that was not read may supply what is lacking.
			if container := lacking(pod, name); container != "" && charge.refusal == nil && !a.Unread.Lacks(pod.Namespace, model.InputLimitRanges) {
				charge.refusal = &Refusal{"ResourceQuota", fmt.Sprintf("ResourceQuota %s refuses the pod: container %s must set %s", quota.Name, container, name)}
			}
			if use := amount(name, usage[name]); use > 0 {
				charge.items = append(charge.items, item{line{Quota: quota, resource: name}, use, amount(name, quota.Hard[name]) - amount(name, quota.Used[name])})
			}
		}
	}
	return charge
}

func usageOf(pod *corev1.Pod) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	usage := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		usage[name], usage[corev1.DefaultResourceRequestsPrefix+name] = quantity, quantity
	}
	for name, quantity := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if !strings.Contains(string(name), "/") {
			usage["limits."+name] = quantity
		}
	}
	return usage
}

// Spend accounts for more pods, or with a negative count for fewer.
func (l Ledger) Spend(charge Charge, count int64) {
	for _, i := range charge.items {
		l[i.line] = resources.Add(l[i.line], resources.Times(i.use, count))
		if count <= 0 || l[unlimited] == 0 {
			continue
		}
		if peak, known := l[peakOf(i.line)]; !known || l[i.line] > peak {
			l[peakOf(i.line)] = l[i.line]
		}
	}
}

// Room returns how many more pods can be created, and what refuses the next. That is nil if nothing does.
func (l Ledger) Room(charge Charge) (int64, *Refusal) {
	if charge.refusal != nil {
		return 0, charge.refusal
	}
	room, tightest := int64(math.MaxInt32), line{}
	if l[unlimited] > 0 {
		return room, nil
	}
	for _, i := range charge.items {
		if pods := max(resources.Add(i.left, -l[i.line]), 0) / i.use; pods < room {
			room, tightest = pods, i.line
		}
	}
	if tightest.Quota == nil {
		return room, nil
	}
	hard := tightest.Hard[tightest.resource]
	return room, &Refusal{"ResourceQuota", fmt.Sprintf("ResourceQuota %s limits %s to %s", tightest.Name, tightest.resource, hard.String())}
}

// lacking returns a container that does not set a request or limit which a quota on it demands, or "".
func lacking(pod *corev1.Pod, quotaName corev1.ResourceName) (container string) {
	plain, isLimit := strings.CutPrefix(strings.TrimPrefix(string(quotaName), corev1.DefaultResourceRequestsPrefix), "limits.")
	name := corev1.ResourceName(plain)
	if name != corev1.ResourceCPU && name != corev1.ResourceMemory || resourcehelper.IsPodLevelResourcesSet(pod) {
		return ""
	}
	eachContainer(&pod.Spec, func(c *corev1.Container) {
		list := c.Resources.Requests
		if isLimit {
			list = c.Resources.Limits
		}
		if _, set := list[name]; !set {
			container = c.Name
		}
	})
	return container
}

func inScope(pod *corev1.Pod, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (pod.Spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{ExcludeOverhead: true})
		return (requests.Cpu().IsZero() && requests.Memory().IsZero()) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		class := pod.Spec.PriorityClassName
		return map[corev1.ScopeSelectorOperator]bool{
			corev1.ScopeSelectorOpExists: class != "", corev1.ScopeSelectorOpDoesNotExist: class == "",
			corev1.ScopeSelectorOpIn: slices.Contains(scope.Values, class), corev1.ScopeSelectorOpNotIn: !slices.Contains(scope.Values, class),
		}[scope.Operator]
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		affinity, antiAffinity := shape.RequiredTerms(&pod.Spec)
		return slices.ContainsFunc(slices.Concat(affinity, antiAffinity), func(t corev1.PodAffinityTerm) bool {
			return len(t.Namespaces) > 0 || t.NamespaceSelector != nil
		})
	default:
		return false
	}
}
