package intent

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Warnings lists what would surprise someone who has just declared the intent.
func Warnings(c *model.Cluster, key types.NamespacedName, now time.Time) []string {
	s, spec := Assess(c, c.Scaling.SubjectBehind(key), now), &c.Scaling.DeclaredIntent(key).Value.Object.Spec
	switch {
	case expired(spec, now):
		return []string{"spec.expiresAt was " + spec.ExpiresAt.UTC().Format(time.RFC3339) + ", so the intent does nothing"}
	case !setsBounds(spec):
		return nil
	case key.Name != s.Name:
		return []string{s.passedOver(spec, now).Message}
	}
	if obstacle := s.Obstacle(); obstacle != nil {
		return []string{"the intent will not be applied: " + obstacle.Message}
	}
	var warnings []string
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	for _, problem := range s.AnnotationProblems() {
		warn("%s", problem.Message)
	}
	if warning := DeployWarning(s.HPA()); warning != "" {
		warn("%s", warning)
	}

	if goal := s.PresentGoal(); goal.Shortfall != nil && !goal.Waiting {
		warn("%s", goal.Shortfall.Message)
	} else if s.Fit != nil && s.Fit.Verdict == v1alpha1.VerdictDoesNotFit {
		warn("%s", s.Fit.Message)
	}

	replicas, known := s.Replicas()
	switch {
	case len(s.HPAs) == 0 && s.Workload == nil && (s.Target.Kind == "Deployment" || s.Target.Kind == "StatefulSet"):
		warn("%s was not found; the intent waits for it", s.Target)
	case len(s.HPAs) == 0:
		warn("%s has no HorizontalPodAutoscaler, so %s-hpa is created, which scales on CPU at 80%% of requests", s.Target, s.Target.Name)
	}
	if known && replicas == 0 && (s.HPA() == nil || s.HPA().Bounds.MinReplicas > 0) {
		warn("%s is scaled to 0, so its autoscaler ignores min; scale it to 1 to wake it", s.Target)
	}
	baseline, known := s.Baseline()
	if !known {
		return warnings
	}
	if bounds := s.Over(baseline); s.Raised(bounds) != bounds {
		warn("ScaleEvent %s raises the bounds to %s while it is active", condition.List(s.EventNames()), s.Raised(bounds))
	}
	if bounds := s.Raised(s.Over(baseline)); s.Asks() && bounds.MaxReplicas < replicas {
		warn("a max of %d removes %d of %d pods at once, whatever the scale-down policy", bounds.MaxReplicas, replicas-bounds.MaxReplicas, replicas)
	}
	for _, r := range s.All() {
		if bounds := r.Over(baseline); r.Max == nil && bounds.MaxReplicas != baseline.MaxReplicas || r.Min == nil && bounds.MinReplicas != baseline.MinReplicas {
			warn("the baseline is %s, so the omitted bound moves too, giving %s; set both to choose", baseline, bounds)
		}
	}
	return warnings
}

// Replicas returns the workload's replicas, and whether they are known.
func (s Situation) Replicas() (int32, bool) {
	if s.Workload != nil {
		return s.Workload.Replicas, true
	}
	var status v1alpha1.ScaleIntentStatus
	if hpa := s.HPA(); hpa != nil {
		observe(&status, hpa, s.KEDA.HPA)
	}
	if status.CurrentReplicas == nil {
		return 0, false
	}
	return *status.CurrentReplicas, true
}
