package source

import (
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

const wishFields = `devices{requests constraints}`

// deviceInputs are those of dynamic resource allocation, whose API is served from Kubernetes 1.34 on.
func deviceInputs() []*input {
	version := resourcev1.SchemeGroupVersion
	return []*input{
		{name: model.InputDeviceSlices, resource: global(version, "ResourceSlice", "resourceslices"), optional: true, sign: devicesAreClaimed,
			keep: `spec`, records: recorded(model.NewDeviceSlice, (*model.Cluster).SetDeviceSlice)},
		{name: model.InputDeviceClasses, resource: global(version, "DeviceClass", "deviceclasses"), optional: true, sign: devicesAreClaimed,
			keep:    `spec{selectors extendedResourceName}`,
			records: shelved(model.NewDeviceClass, func(c *model.Catalog) *model.Shelf[model.DeviceClass] { return &c.DeviceClasses })},
		{name: model.InputDeviceTaintRules, resource: global(version, "DeviceTaintRule", "devicetaintrules"), optional: true, sign: never,
			keep:    `spec{deviceSelector taint{key value effect}}`,
			records: shelved(model.NewDeviceTaintRule, func(c *model.Catalog) *model.Shelf[model.DeviceTaintRule] { return &c.DeviceTaintRules })},
		{name: model.InputDeviceClaims, resource: namespaced(version, "ResourceClaim", "resourceclaims"), optional: true, sign: podsClaimDevices,
			keep: `spec{` + wishFields + `} status{reservedFor{resource}
				allocation{nodeSelector devices{results{driver pool device adminAccess shareID consumedCapacity}}}}`,
			records: shelved(model.NewDeviceClaim, func(c *model.Catalog) *model.Shelf[model.DeviceClaim] { return &c.DeviceClaims })},
		{name: model.InputDeviceClaimTemplates, resource: namespaced(version, "ResourceClaimTemplate", "resourceclaimtemplates"), optional: true, sign: devicesAreClaimed,
			keep:    `spec{spec{` + wishFields + `}}`,
			records: shelved(model.NewDeviceClaimTemplate, func(c *model.Catalog) *model.Shelf[model.DeviceClaimTemplate] { return &c.DeviceClaimTemplates })},
	}
}

func devicesAreClaimed(s *signs) bool {
	for _, input := range []model.Input{model.InputDeviceSlices, model.InputDeviceClasses, model.InputDeviceClaims, model.InputDeviceClaimTemplates} {
		if len(s.objects[input]) > 0 {
			return true
		}
	}
	return anyPodClaimsDevices(s)
}

// podsClaimDevices also holds for a class that serves an extended resource, since the scheduler then makes the claims.
func podsClaimDevices(s *signs) bool {
	for _, class := range s.objects[model.InputDeviceClasses] {
		if class.(*resourcev1.DeviceClass).Spec.ExtendedResourceName != nil {
			return true
		}
	}
	return anyPodClaimsDevices(s) || !s.allPods && devicesAreClaimed(s)
}

func anyPodClaimsDevices(s *signs) bool {
	for pod := range s.pods.groups {
		if len(pod.DeviceClaims) > 0 {
			return true
		}
	}
	return false
}
