package intent

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// LargestMax returns the highest max that the workload will have, in or out of a window, and whether that is known.
func (s Situation) LargestMax() (int32, bool) {
	baseline, known := s.Baseline()
	requests, raised := s.All(), s.Raised
	if len(s.ScaleEvents) > 0 && s.blocked() {
		raised = func(b v1alpha1.Bounds) v1alpha1.Bounds { return b }
	}
	if len(requests) == 0 {
		if hpa := s.HPA(); hpa != nil && s.Obstacle() != nil && (len(s.ScaleEvents) == 0 || s.blocked()) {
			return hpa.Bounds.MaxReplicas, true
		}
		return raised(s.Over(baseline)).MaxReplicas, known
	}
	var largest int32
	for _, r := range requests {
		largest = max(largest, raised(r.Over(baseline)).MaxReplicas)
	}
	return largest, largest > 0
}

// The reasons for a shortfall.
const (
	Clamped = "Clamped"
	Held    = "Held"
	Pending = "Pending"
)

// Goal is the bounds to write now.
type Goal struct {
	v1alpha1.Bounds
	// Shortfall is set if the capacity policy keeps them below those asked for.
	Shortfall *model.Refusal
	// Waiting is set if that is only until the fit has been worked out.
	Waiting bool
	// Unraised holds what the bounds would be without ScaleEvents.
	Unraised v1alpha1.Bounds
}

// Goal returns what the capacity policy grants of the request, as ScaleEvents raise it. current is what the workload has now.
func (s Situation) Goal(baseline, current v1alpha1.Bounds) Goal {
	// What an event has added was not granted by the policy, and must not be raised again.
	if o := s.State.Override; o != nil && o.Raise != nil {
		current = o.Raise.From
	}
	goal := s.granted(baseline, current)
	goal.Unraised, goal.Bounds = goal.Bounds, s.Raised(goal.Bounds)
	return goal
}

// granted applies the capacity policy to what is asked for. No policy takes away what is current.
func (s Situation) granted(baseline, current v1alpha1.Bounds) Goal {
	wanted, policy := s.Over(baseline), v1alpha1.CapacityHold
	if s.Source == v1alpha1.IntentSourceDeclared && s.Spec != nil {
		policy = cmp.Or(s.Spec.CapacityPolicy, v1alpha1.CapacityWarn)
	}
	raisesMin, raisesMax := wanted.MinReplicas > current.MinReplicas, wanted.MaxReplicas > current.MaxReplicas
	// A bound that only returns to the baseline is no raise of ours.
	raisesMin, raisesMax = raisesMin && wanted.MinReplicas > baseline.MinReplicas, raisesMax && wanted.MaxReplicas > baseline.MaxReplicas
	switch {
	case policy == v1alpha1.CapacityWarn || !raisesMin && !raisesMax:
		return Goal{Bounds: wanted}
	case s.Fit == nil:
		return Goal{Bounds: current, Shortfall: &model.Refusal{Reason: Pending, Message: "the fit is being worked out"}, Waiting: true}
	case s.Fit.Verdict != v1alpha1.VerdictDoesNotFit:
		return Goal{Bounds: wanted}
	}
	fits := ptr.Deref(s.Fit.ReplicasWithGrowth, *s.Fit.ReplicasNow)
	clamped := wanted
	if raisesMin {
		clamped.MinReplicas = min(wanted.MinReplicas, max(fits, current.MinReplicas))
	}
	if raisesMax {
		clamped.MaxReplicas = min(wanted.MaxReplicas, max(fits, current.MaxReplicas, clamped.MinReplicas))
	}
	switch {
	case clamped == wanted:
		return Goal{Bounds: wanted}
	case policy == v1alpha1.CapacityClamp:
		return Goal{Bounds: clamped, Shortfall: &model.Refusal{Reason: Clamped, Message: "the bounds are " + clamped.String() + " until more fits; " + s.Fit.Message}}
	default:
		return Goal{Bounds: current, Shortfall: &model.Refusal{Reason: Held, Message: "the bounds stay " + current.String() + " until the raise fits; " + s.Fit.Message}}
	}
}

// PresentGoal is the goal for the workload as the model has it.
func (s Situation) PresentGoal() Goal {
	baseline, _ := s.Baseline()
	if hpa := s.HPA(); hpa != nil {
		return s.Goal(baseline, hpa.Bounds)
	}
	return s.Goal(baseline, baseline)
}

func maxReplicasFit(s Situation) metav1.Condition {
	const kind = v1alpha1.ConditionMaxReplicasFit
	if _, known := s.LargestMax(); !known {
		return condition.Unknown(kind, "NoMax", "the workload has no single max to check; see the Conflict and Applied conditions")
	}
	switch {
	case s.Fit == nil:
		return condition.Unknown(kind, Pending, "the fit is being worked out")
	case s.Fit.Verdict == v1alpha1.VerdictUnknown:
		return condition.Unknown(kind, string(s.Fit.Verdict), s.Fit.Message)
	case s.Fit.Verdict == v1alpha1.VerdictDoesNotFit:
		return condition.False(kind, string(s.Fit.Verdict), s.Fit.Message)
	default:
		return condition.True(kind, string(s.Fit.Verdict), s.Fit.Message)
	}
}

// ScheduledMin returns the highest min that a window asks for between two times, or 0.
func (s Situation) ScheduledMin(from, to time.Time) (highest int32) {
	if s.Obstacle() != nil {
		return 0
	}
	for at := from; !at.IsZero() && !at.After(to); {
		r := requestAt(s.Spec, at)
		at = r.NextChange
		if r.Schedule != "" {
			highest = max(highest, ptr.Deref(r.Min, 0))
		}
	}
	return highest
}
