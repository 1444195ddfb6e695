package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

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
