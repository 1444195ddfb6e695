package answer

import (
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// checkDeviceClaim holds a claim or a template to the API server's bounds, on which the allocator relies. Any other object passes.
func checkDeviceClaim(object metav1.Object, path *field.Path) *field.Error {
	var claim *resourcev1.DeviceClaim
	switch object := object.(type) {
	case *resourcev1.ResourceClaim:
		claim, path = &object.Spec.Devices, path.Child("devices")
	case *resourcev1.ResourceClaimTemplate:
		claim, path = &object.Spec.Spec.Devices, path.Child("spec", "devices")
	default:
		return nil
	}
	if len(claim.Requests) > resourcev1.DeviceRequestsMaxSize {
		return field.TooMany(path.Child("requests"), len(claim.Requests), resourcev1.DeviceRequestsMaxSize)
	}
	if len(claim.Constraints) > resourcev1.DeviceConstraintsMaxSize {
		return field.TooMany(path.Child("constraints"), len(claim.Constraints), resourcev1.DeviceConstraintsMaxSize)
	}
	for i, request := range claim.Requests {
		path, choices := path.Child("requests").Index(i), request.FirstAvailable
		if (request.Exactly == nil) == (len(choices) == 0) || len(choices) > resourcev1.FirstAvailableDeviceRequestMaxSize {
			return field.Invalid(path, field.OmitValueType{}, "must have either exactly, or from 1 to 8 in firstAvailable")
		}
		if r := request.Exactly; r != nil {
			choices = []resourcev1.DeviceSubRequest{{Count: r.Count, Selectors: r.Selectors, Tolerations: r.Tolerations}}
		}
		if slices.ContainsFunc(choices, outOfBounds) {
			return field.Invalid(path, field.OmitValueType{}, "must have a count above 0, at most 16 tolerations, and at most 32 selectors, each a CEL expression of at most 10 KiB")
		}
	}
	return nil
}

func outOfBounds(r resourcev1.DeviceSubRequest) bool {
	return r.Count < 0 || len(r.Tolerations) > resourcev1.DeviceTolerationsMaxLength || len(r.Selectors) > resourcev1.DeviceSelectorsMaxSize ||
		slices.ContainsFunc(r.Selectors, func(s resourcev1.DeviceSelector) bool {
			return s.CEL == nil || len(s.CEL.Expression) > resourcev1.CELSelectorExpressionMaxLength
		})
}
