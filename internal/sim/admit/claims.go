package admit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// ChargeOfClaims returns what some new claims take from their namespace's quotas. It refuses them if a LimitRange would.
func (a Admission) ChargeOfClaims(namespace string, requests []*volume.Request) (charge Charge) {
	if len(requests) == 0 {
		return charge
	}
	for limitRange := range a.LimitRanges.In(namespace) {
		for _, item := range limitRange.Limits {
			for i := 0; i < len(requests) && item.Type == corev1.LimitTypePersistentVolumeClaim; i++ {
				size := corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(requests[i].Bytes, resource.BinarySI)}
				if least, most := item.Min.Storage(), item.Max.Storage(); least.Cmp(*size.Storage()) > 0 {
					charge.refusal = &Refusal{"LimitRange", fmt.Sprintf("LimitRange %s refuses a claim of %s: the minimum is %s", limitRange.Name, size.Storage(), least)}
				} else if !most.IsZero() && most.Cmp(*size.Storage()) < 0 {
					charge.refusal = &Refusal{"LimitRange", fmt.Sprintf("LimitRange %s refuses a claim of %s: the maximum is %s", limitRange.Name, size.Storage(), most)}
				}
			}
		}
	}
	for quota := range a.Quotas.In(namespace) {
		usage := map[corev1.ResourceName]int64{}
		for _, r := range requests {
			if !slices.ContainsFunc(quota.Scopes, func(s corev1.ScopedResourceSelectorRequirement) bool { return !claimInScope(r, s) }) {
				a.addClaim(usage, r)
			}
		}
		for _, name := range names(quota.Hard) {
			if use := usage[name]; use > 0 {
				charge.items = append(charge.items, item{line{Quota: quota, resource: name}, use, amount(name, quota.Hard[name]) - amount(name, quota.Used[name])})
			}
		}
	}
	return charge
}

func (a Admission) addClaim(usage map[corev1.ResourceName]int64, r *volume.Request) {
	class := r.Class
	if standard := a.DefaultStorageClass(); r.Classless && standard != nil {
		class = standard.Name
	}
	usage["count/persistentvolumeclaims"]++
	for _, prefix := range []corev1.ResourceName{"", corev1.ResourceName(class + volume.QuotaInfix)} {
		usage[prefix+corev1.ResourcePersistentVolumeClaims]++
		usage[prefix+corev1.ResourceRequestsStorage] = resources.Add(usage[prefix+corev1.ResourceRequestsStorage], r.Bytes)
	}
}

func claimInScope(r *volume.Request, scope corev1.ScopedResourceSelectorRequirement) bool {
	return scope.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass && map[corev1.ScopeSelectorOperator]bool{
		corev1.ScopeSelectorOpExists: r.Attributes != "", corev1.ScopeSelectorOpDoesNotExist: r.Attributes == "",
		corev1.ScopeSelectorOpIn: slices.Contains(scope.Values, r.Attributes), corev1.ScopeSelectorOpNotIn: !slices.Contains(scope.Values, r.Attributes),
	}[scope.Operator]
}
