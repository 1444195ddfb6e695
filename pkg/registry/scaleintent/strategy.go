package scaleintent

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type strategy struct {
	*engine.Engine
	access authorizer.Authorizer
}

func (s strategy) validate(ctx context.Context, i, old scaleIntent) field.ErrorList {
	var scaling model.Scaling
	s.Read(func(c *model.Cluster) { scaling = c.Scaling })
	faults, subject := validation.ValidateScaleIntent(i), model.SubjectKey(i)
	if subject.Name != i.Name && (old == nil || model.SubjectKey(old) != subject) {
		faults = slices.Concat(faults, refuseTakenName(scaling, i), s.authorizeTarget(ctx, subject))
	}
	if len(faults) > 0 {
		return faults
	}
	hpas := intent.Read(scaling, subject, s.Now()).HPAs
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

// refuseTakenName keeps a new stand-in from hiding the derived intent of another workload.
func refuseTakenName(scaling model.Scaling, i scaleIntent) field.ErrorList {
	namesake := scaling.Subject(kinds.KeyOf(i))
	if len(namesake.HPAs)+len(namesake.ScaledObjects) == 0 && (namesake.Workload == nil || namesake.Workload.Annotations == nil) {
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath("metadata", "name"), i.Name, fmt.Sprintf(
		"is that of the intent for %s; use %q, or any name that no workload has", v1alpha1.TargetOf(i.Name), limits.Excerpt(model.SubjectKey(i).Name)))}
}

// authorizeTarget keeps a role that is limited to some intents' names from reaching other workloads through spec.targetRef.
func (s strategy) authorizeTarget(ctx context.Context, subject kinds.Key) field.ErrorList {
	user, _ := request.UserFrom(ctx)
	for _, verb := range []string{"create", "update", "patch"} {
		// An error leaves the decision at no.
		decision, _, _ := s.access.Authorize(ctx, authorizer.AttributesRecord{User: user, Verb: verb, ResourceRequest: true, Namespace: subject.Namespace,
			APIGroup: v1alpha1.GroupName, APIVersion: v1alpha1.SchemeGroupVersion.Version, Resource: intent.Kind.Plural, Name: subject.Name})
		if decision == authorizer.DecisionAllow {
			return nil
		}
	}
	return field.ErrorList{field.Forbidden(field.NewPath("spec", "targetRef"),
		fmt.Sprintf("it takes the right to write the workload's own ScaleIntent, %q", limits.Excerpt(subject.Name)))}
}

func undeletable(i scaleIntent) string {
	switch {
	case i.Status.Source == v1alpha1.IntentSourceAnnotation:
		return fmt.Sprintf("remove the hpa-scale annotation from %s", i.Status.TargetRef)
	case i.Status.ScaledObject != "":
		return "delete ScaledObject " + i.Status.ScaledObject
	case i.Status.HPA != "":
		return "delete HorizontalPodAutoscaler " + i.Status.HPA
	default:
		return fmt.Sprintf("delete the HorizontalPodAutoscalers and Headroom's annotations of %s", i.Status.TargetRef)
	}
}
