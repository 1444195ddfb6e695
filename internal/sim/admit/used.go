package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Recount sets what some pods use of quotas that the quota controller has not seen yet. pods counts those of the quotas' namespace.
func Recount(quotas []*model.Quota, pods map[shape.Pod]int64) {
	for _, quota := range quotas {
		quota.Used = corev1.ResourceList{}
	}
	for each, count := range pods {
		pod := each.Decode()
		usage := usageOf(pod)
		for _, quota := range quotas {
			if slices.ContainsFunc(quota.Scopes, func(s corev1.ScopedResourceSelectorRequirement) bool { return !inScope(pod, s) }) {
				continue
			}
			for name := range quota.Hard {
				sum := usage[name].DeepCopy()
				sum.Mul(count)
				sum.Add(quota.Used[name])
				quota.Used[name] = sum
			}
		}
	}
}

// RecountClaims follows Recount, and adds what a namespace's claims use.
func (a Admission) RecountClaims(namespace string, quotas []*model.Quota) {
	for _, quota := range quotas {
		usage := map[corev1.ResourceName]int64{}
		for claim := range a.Claims.In(namespace) {
			if !slices.ContainsFunc(quota.Scopes, func(s corev1.ScopedResourceSelectorRequirement) bool { return !claimInScope(claim.Request, s) }) {
				a.addClaim(usage, claim.Request)
			}
		}
		for name, used := range usage {
			quota.Used[name] = *resource.NewQuantity(used, resource.DecimalSI)
		}
	}
}
