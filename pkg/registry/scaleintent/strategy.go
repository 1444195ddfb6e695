package scaleintent

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/engine"
	derive "github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type strategy struct{ *engine.Engine }

// situation returns the workload's situation once the intent is stored.
func (s strategy) situation(i intent) (situation derive.Situation) {
	s.Intents.Suppose(i, func(c *model.Cluster) {
		situation = derive.Assess(c, types.NamespacedName{Namespace: i.Namespace, Name: i.Name}, s.Now())
	})
	return situation
}

func (s strategy) validate(_ context.Context, i, _ intent) field.ErrorList {
	faults := validation.ValidateScaleIntent(i)
	// Without an autoscaler the intent is accepted: a restore may bring it first.
	if hpa := s.situation(i).HPA(); hpa == nil || hpa.ScalesToZero {
		return faults
	}
	refuseZero := func(minReplicas *int32, path *field.Path) {
		if minReplicas != nil && *minReplicas == 0 {
			faults = append(faults, field.Invalid(path.Child("minReplicas"), 0, derive.NoZero))
		}
	}
	refuseZero(i.Spec.MinReplicas, field.NewPath("spec"))
	for n, window := range i.Spec.Schedules {
		refuseZero(window.MinReplicas, field.NewPath("spec", "schedules").Index(n))
	}
	return faults
}

func undeletable(i intent) string {
	switch {
	case i.Status.Source == v1alpha1.IntentSourceAnnotation:
		return fmt.Sprintf("remove the hpa-scale annotation from %s", i.Status.TargetRef)
	case i.Status.HPA != "":
		return "delete HorizontalPodAutoscaler " + i.Status.HPA
	default:
		return fmt.Sprintf("delete the HorizontalPodAutoscalers and Headroom's annotations of %s", i.Status.TargetRef)
	}
}
