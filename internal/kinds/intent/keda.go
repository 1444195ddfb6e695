package intent

import (
	"slices"

	"github.com/headroom-dev/headroom/internal/model"
)

// KEDARole is the ClusterRole that lets Headroom write ScaledObjects.
const KEDARole = "headroom:keda-scaler"

// KEDA is KEDA's part in scaling a workload. It is zero if it has none.
type KEDA struct {
	// ScaledObject names the oldest that targets the workload. Forbidden is set if there is one, and Headroom may not write it.
	ScaledObject string
	Forbidden    bool
	// HPA is the one that KEDA made, where its ScaledObject takes its place.
	HPA *model.HPA
	// Involved is set if Headroom has written a ScaledObject for the workload, or may.
	Involved bool
}

// autoscalers returns the objects that hold a workload's bounds.
func autoscalers(subject *model.Subject, forbidden bool) ([]*model.HPA, KEDA) {
	override := subject.Override()
	keda := KEDA{Involved: override != nil && model.ScaledObjectName(override.HPA) != ""}
	if len(subject.ScaledObjects) == 0 {
		return subject.HPAs, keda
	}
	keda.ScaledObject, keda.Forbidden = model.ScaledObjectName(subject.ScaledObjects[0].Name), forbidden
	if keda.Involved = keda.Involved || !forbidden; !keda.Involved {
		return subject.HPAs, keda
	}
	all := slices.Clone(subject.ScaledObjects)
	for _, hpa := range subject.HPAs {
		if hpa.Owner != nil && hpa.Owner.Kind == "ScaledObject" {
			keda.HPA = hpa
		} else {
			all = append(all, hpa)
		}
	}
	return all, keda
}
