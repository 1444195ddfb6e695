package admit

import (
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const claimCount corev1.ResourceName = "count/resourceclaims.resource.k8s.io"

// addDeviceUsage adds what the claims that are made for a pod take from a quota. Without its claims, a pod stays pending.
func (a Admission) addDeviceUsage(usage corev1.ResourceList, pod *corev1.Pod) {
	add := func(name corev1.ResourceName, count int64) {
		sum := usage[name].DeepCopy()
		sum.Add(*resource.NewQuantity(count, resource.DecimalSI))
		usage[name] = sum
	}
	for _, claim := range pod.Spec.ResourceClaims {
		if claim.ResourceClaimTemplateName == nil {
			continue
		}
		template := a.DeviceClaimTemplates.Get(pod.Namespace, *claim.ResourceClaimTemplateName)
		if template == nil {
			continue
		}
		add(claimCount, 1)
		for _, request := range template.Wish.Decode().Requests {
			for name, count := range mostByClass(request) {
				add(corev1.ResourceName(name+corev1.ResourceClaimsPerClass), count)
				add(corev1.ResourceName(corev1.ResourceImplicitExtendedClaimsPerClass+name), count)
				if class := a.DeviceClasses.Get("", name); class != nil && class.Resource != "" {
					add(corev1.DefaultResourceRequestsPrefix+class.Resource, count)
				}
			}
		}
	}
}

// mostByClass returns the most devices of each class that a request could get, which is what a quota charges.
func mostByClass(request resourcev1.DeviceRequest) map[string]int64 {
	most := map[string]int64{}
	note := func(class string, mode resourcev1.DeviceAllocationMode, count int64) {
		if mode == resourcev1.DeviceAllocationModeAll {
			count = resourcev1.AllocationResultsMaxSize
		}
		most[class] = max(most[class], count)
	}
	if r := request.Exactly; r != nil {
		note(r.DeviceClassName, r.AllocationMode, r.Count)
	}
	for _, r := range request.FirstAvailable {
		note(r.DeviceClassName, r.AllocationMode, r.Count)
	}
	return most
}
