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
	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Quotas tracks what is left of ResourceQuotas as pods are added and taken away.
type Quotas struct {
	all model.Shelf[model.Quota]
	// spent holds the changes so far.
	spent map[line]int64
}

// line is one resource in one quota. Amounts are millicores for CPU, and else whole units.
type line struct {
	*model.Quota
	resource corev1.ResourceName
}

// NewQuotas starts from the quotas' own status.
func (a Admission) NewQuotas() *Quotas { return &Quotas{a.Quotas, map[line]int64{}} }

func amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if name == corev1.ResourceCPU || name == corev1.ResourceRequestsCPU || name == corev1.ResourceLimitsCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

// each visits the lines of the quotas that cover a pod, with the pod's use of each.
func (q *Quotas) each(pod *corev1.Pod, visit func(l line, use int64)) {
	if !q.all.Any(pod.Namespace) {
		return
	}
	usage := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1"), "count/pods": resource.MustParse("1")}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		usage[name], usage[corev1.DefaultResourceRequestsPrefix+name] = quantity, quantity
	}
	for name, quantity := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if !strings.Contains(string(name), "/") {
			usage["limits."+name] = quantity
		}
	}
	for quota := range q.all.In(pod.Namespace) {
		if !slices.ContainsFunc(quota.Scopes, func(s corev1.ScopedResourceSelectorRequirement) bool { return !inScope(pod, s) }) {
			for _, name := range names(quota.Hard) {
				visit(line{quota, name}, amount(name, usage[name]))
			}
		}
	}
}

// Spend accounts for more pods like this one, or with a negative count for fewer.
func (q *Quotas) Spend(pod *corev1.Pod, count int64) {
	q.each(pod, func(l line, use int64) { q.spent[l] += use * count })
}

// Room returns how many more pods like this one can be created, and what refuses the next. That is nil if nothing does.
func (q *Quotas) Room(pod *corev1.Pod) (room int64, refusal *Refusal) {
	room = math.MaxInt32
	q.each(pod, func(l line, use int64) {
		if container := lacking(pod, l.resource); container != "" && room > 0 {
			room, refusal = 0, &Refusal{"ResourceQuota", fmt.Sprintf("ResourceQuota %s refuses the pod: container %s must set %s", l.Name, container, l.resource)}
		}
		hard := l.Hard[l.resource]
		if left := max(amount(l.resource, hard)-amount(l.resource, l.Used[l.resource])-q.spent[l], 0); use > 0 && left/use < room {
			room, refusal = left/use, &Refusal{"ResourceQuota", fmt.Sprintf("ResourceQuota %s limits %s to %s", l.Name, l.resource, hard.String())}
		}
	})
	return room, refusal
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
