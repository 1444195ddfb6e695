package scaleintent

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type strategy struct{ *engine.Engine }

// validate looks at the model only for an intent that is valid by itself.
func (s strategy) validate(_ context.Context, i, _ scaleIntent) field.ErrorList {
	faults := validation.ValidateScaleIntent(i)
	if len(faults) > 0 {
		return faults
	}
	var hpas []*model.HPA
	s.Read(func(c *model.Cluster) { hpas = c.Scaling.Subject(kinds.KeyOf(i)).HPAs })
	// Without an autoscaler the intent is accepted: a restore may bring it first.
	if len(hpas) != 1 || hpas[0].ScalesToZero {
		return nil
	}
	refuseZero := func(minReplicas *int32, path *field.Path) {
		if minReplicas != nil && *minReplicas == 0 {
			faults = append(faults, field.Invalid(path.Child("minReplicas"), 0, intent.NoZero))
		}
	}
	refuseZero(i.Spec.MinReplicas, field.NewPath("spec"))
	for n, window := range i.Spec.Schedules {
		refuseZero(window.MinReplicas, field.NewPath("spec", "schedules").Index(n))
	}
	return faults
}

func undeletable(i scaleIntent) string {
	switch {
	case i.Status.Source == v1alpha1.IntentSourceAnnotation:
		return fmt.Sprintf("remove the hpa-scale annotation from %s", i.Status.TargetRef)
	case i.Status.HPA != "":
		return "delete HorizontalPodAutoscaler " + i.Status.HPA
	default:
		return fmt.Sprintf("delete the HorizontalPodAutoscalers and Headroom's annotations of %s", i.Status.TargetRef)
	}
}
