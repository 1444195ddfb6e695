package event

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const noAutoscaler = "NoAutoscaler"

// Surveyor finds out what events do to their workloads. It needs no lock on the model.
type Surveyor struct {
	Scaling model.Scaling
	Now     time.Time
	// FitOf returns a workload's own fit, or nil. Its capacity policy goes by that.
	FitOf func(types.NamespacedName) *model.Fit
}

// Survey looks at every workload in the namespace of an event that is readable. forecast may be nil.
func (v Surveyor) Survey(e *model.Event, forecast *model.Forecast) *model.Survey {
	survey := &model.Survey{Of: e.Version()}
	if survey.Phase, _ = e.Phase(v.Now); survey.Phase == v1alpha1.EventEnded {
		survey.Applied = v.restored(e)
		return survey
	}
	// What the event would do is worth knowing also where nothing applies it.
	supposed := v
	supposed.Scaling.Applied, supposed.Scaling.Withdrawn, supposed.Now = true, false, onset(e, v.Now)
	var all []v1alpha1.EventWorkload
	for subject := range v.Scaling.Subjects.In(e.Namespace) {
		if !e.Picks(subject) {
			continue
		}
		w := supposed.effect(subject, survey.Phase)
		if w.After == nil {
			survey.Skipped++
		}
		all = append(all, w)
	}
	survey.Picked = int32(len(all))
	survey.Applied, survey.Workloads = v.applied(survey, all), shortlist(all, forecast)
	return survey
}

// onset returns an event's start, or now if that has passed.
func onset(e *model.Event, now time.Time) time.Time {
	if phase, next := e.Phase(now); phase == v1alpha1.EventBooked {
		return next
	}
	return now
}

func (v Surveyor) effect(subject *model.Subject, phase v1alpha1.EventPhase) v1alpha1.EventWorkload {
	s := intent.Read(v.Scaling, subject.Key(), v.Now)
	w := v1alpha1.EventWorkload{Name: subject.Name, TargetRef: s.Target}
	if len(s.ScaleEvents) == 0 || s.Vacant() {
		w.Reason, w.Message = noAutoscaler, "it has no HorizontalPodAutoscaler, so no bounds to raise; give it one, or a ScaleIntent"
		return w
	}
	baseline, _ := s.Baseline()
	if obstacle := s.Obstacle(); obstacle != nil {
		w.Reason, w.Message = obstacle.Reason, obstacle.Message
		return w
	}
	if phase == v1alpha1.EventBooked {
		w.Before, w.After = new(s.Over(baseline)), new(s.Raised(s.Over(baseline)))
		return w
	}
	if s.Request.Asks() {
		s = s.WithFit(v.FitOf(s.Key))
	}
	goal := s.PresentGoal()
	w.Before, w.After = &goal.Unraised, &goal.Bounds
	// A policy that holds back an intent's own raise is no fault of the event's.
	heldBack := goal.Shortfall != nil && s.HPA() != nil && s.HPA().Bounds == goal.Bounds
	if c := s.Applied(); c.Status != metav1.ConditionTrue && !heldBack {
		w.Reason, w.Message = c.Reason, c.Message
	}
	return w
}

// failing reports whether a workload that has an autoscaler will not get its bounds by waiting.
func failing(w v1alpha1.EventWorkload) bool {
	return w.Reason != "" && w.Reason != noAutoscaler && w.Reason != intent.Pending
}

func (v Surveyor) applied(survey *model.Survey, all []v1alpha1.EventWorkload) metav1.Condition {
	const kind = v1alpha1.ConditionApplied
	var failed, pending []string
	for _, w := range all {
		if failing(w) {
			failed = append(failed, w.Name)
		} else if w.Reason == intent.Pending {
			pending = append(pending, w.Name)
		}
	}
	raised := Count(int(survey.Picked - survey.Skipped))
	switch {
	case !v.Scaling.Applied:
		return condition.False(kind, "ControllerDisabled", "nothing applies events; add "+model.ScaleIntentController+" to Headroom's --controllers")
	case v.Scaling.Withdrawn:
		return condition.False(kind, "Uninstalling", "Headroom is being uninstalled, so the event raises nothing")
	case len(failed) > 0:
		first := all[slices.IndexFunc(all, failing)]
		return condition.False(kind, "Incomplete", fmt.Sprintf("cannot raise %s; for %s: %s", condition.List(failed), first.Name, first.Message))
	case survey.Picked == 0:
		return condition.False(kind, "NoWorkloads", "spec.selector picks no workload; it goes by the workloads' own labels, not their pods'")
	case survey.Picked == survey.Skipped:
		return condition.False(kind, "NoWorkloads", "no workload that spec.selector picks has a HorizontalPodAutoscaler, so there are no bounds to raise")
	case len(pending) > 0:
		return condition.False(kind, intent.Pending, "the bounds of "+condition.List(pending)+" are about to be written")
	case survey.Phase == v1alpha1.EventBooked:
		return condition.True(kind, "Booked", "the event will apply to "+raised)
	default:
		return condition.True(kind, "Applied", "the event applies to "+raised)
	}
}

func (v Surveyor) restored(e *model.Event) metav1.Condition {
	var left []string
	for subject := range v.Scaling.Subjects.In(e.Namespace) {
		if subject.Override().RaisedBy(e.Name) {
			left = append(left, subject.Name)
		}
	}
	if len(left) > 0 {
		return condition.False(v1alpha1.ConditionApplied, "Restoring", "the bounds of "+condition.List(left)+" are not back yet; if that lasts, their ScaleIntents say why")
	}
	return condition.True(v1alpha1.ConditionApplied, "Ended", "the event has ended and does nothing; it can be deleted")
}

// shortlist keeps as many workloads as a status lists, in their order.
func shortlist(all []v1alpha1.EventWorkload, forecast *model.Forecast) []v1alpha1.EventWorkload {
	if len(all) <= limits.EventListed.Max {
		return all
	}
	rank := func(w v1alpha1.EventWorkload) int {
		switch {
		case failing(w):
			return 0
		case forecast != nil && forecast.Fits[w.Name] != nil:
			return 1 // It holds the worst.
		case w.After != nil:
			return 2
		default:
			return 3
		}
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.EventWorkload) int { return rank(a) - rank(b) })
	return slices.SortedFunc(slices.Values(all[:limits.EventListed.Max]), func(a, b v1alpha1.EventWorkload) int { return cmp.Compare(a.Name, b.Name) })
}

// Count words a number of workloads.
func Count(workloads int) string {
	if workloads == 1 {
		return "1 workload"
	}
	return fmt.Sprintf("%d workloads", workloads)
}
