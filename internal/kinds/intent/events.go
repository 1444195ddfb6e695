package intent

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/raise"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// heedEvents adds the ScaleEvents that pick the workload.
func (s *Situation) heedEvents(scaling model.Scaling, subject *model.Subject, now time.Time) {
	override := s.State.Override
	broken := s.Source == v1alpha1.IntentSourceAnnotation && s.Spec == nil
	ownOverride := override != nil && override.Source == s.Source
	if broken && ownOverride && override.Raise != nil {
		// A broken annotation leaves the bounds that it had asked for, but not what events added to them.
		s.Min, s.Max = new(override.Raise.From.MinReplicas), new(override.Raise.From.MaxReplicas)
	}
	for e := range scaling.ScaleEvents.In(s.Key.Namespace) {
		phase, next := e.Phase(now)
		if phase == v1alpha1.EventEnded || !e.Picks(subject) {
			continue
		}
		s.NextChange = sooner(s.NextChange, next)
		if phase == v1alpha1.EventActive && s.scales() {
			s.ScaleEvents = append(s.ScaleEvents, e)
		}
	}
	if len(s.ScaleEvents) > 0 && (s.Source == v1alpha1.IntentSourceHPA || broken && !ownOverride) {
		s.Request = Request{Source: v1alpha1.IntentSourceEvent, NextChange: s.NextChange}
	}
}

// scales reports whether the workload has bounds for an event to raise. No autoscaler is made or kept for one.
// An override outlasts its autoscaler meanwhile, so that a copy which takes its place is not raised twice.
func (s Situation) scales() bool {
	if override := s.State.Override; override != nil {
		return !override.Created || s.Request.Asks()
	}
	return !s.Vacant()
}

// Vacant reports whether the workload has no autoscaler, and is not about to get one.
func (s Situation) Vacant() bool {
	return len(s.HPAs) == 0 && s.KEDA.ScaledObject == "" && !s.Request.Asks()
}

// sooner returns the earlier of two times. Zero stands for never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Asks reports whether the request or an event asks for any bound.
func (s Situation) Asks() bool { return s.Request.Asks() || len(s.ScaleEvents) > 0 }

// EventNames returns those of the active events.
func (s Situation) EventNames() (names []string) {
	for _, e := range s.ScaleEvents {
		names = append(names, e.Name)
	}
	return names
}

// Raised returns what the active events make of the bounds that would hold without them.
func (s Situation) Raised(unraised v1alpha1.Bounds) v1alpha1.Bounds {
	return s.raisedBy(s.ScaleEvents, unraised)
}

func (s Situation) raisedBy(events []*model.Event, unraised v1alpha1.Bounds) v1alpha1.Bounds {
	raised, whole := unraised, unraised
	if o := s.State.Override; o != nil && o.BaselineLost {
		whole = v1alpha1.Bounds{} // The baseline may hold a percentage already.
	}
	for _, e := range events {
		raised.MinReplicas = max(raised.MinReplicas, raise.Asked(e.Spec().MinReplicas, whole.MinReplicas))
		raised.MaxReplicas = max(raised.MaxReplicas, raise.Asked(e.Spec().MaxReplicas, whole.MaxReplicas), raised.MinReplicas)
	}
	return raised
}

const (
	// mostMoments is how many changes Highest follows one by one. lookSteps is what each costs, for each window and once more.
	mostMoments = 64
	lookSteps   = 500
)

// Highest returns the highest min and max that a workload has while events raise it, from one time until before another.
// They are zero if none does. It also returns its work, in the steps of a simulation.
func Highest(scaling model.Scaling, key types.NamespacedName, from, until time.Time) (highest v1alpha1.Bounds, steps int) {
	note := func(b v1alpha1.Bounds) {
		highest = v1alpha1.Bounds{MinReplicas: max(highest.MinReplicas, b.MinReplicas), MaxReplicas: max(highest.MaxReplicas, b.MaxReplicas)}
	}
	if len(eventsBetween(scaling, key, from, until)) == 0 {
		return highest, 0
	}
	for at, moments := from, 1; !at.IsZero() && at.Before(until); moments++ {
		s := Read(scaling, key, at)
		requests := s.All()
		steps += lookSteps * max(len(requests), 1)
		baseline, _ := s.Baseline()
		if s.blocked() {
			break
		}
		if len(s.ScaleEvents) > 0 && !s.Vacant() {
			note(s.Raised(s.Over(baseline)))
		}
		if moments == mostMoments {
			// Windows have come round by now, so each is taken to meet every event that is left.
			left := eventsBetween(scaling, key, at, until)
			for _, r := range append(requests, Request{}) {
				note(s.raisedBy(left, r.Over(baseline)))
			}
			break
		}
		at = s.NextChange
	}
	return highest, steps
}

func eventsBetween(scaling model.Scaling, key types.NamespacedName, from, until time.Time) (events []*model.Event) {
	subject := scaling.Subject(key)
	for e := range scaling.ScaleEvents.In(key.Namespace) {
		phase, next := e.Phase(from)
		if (phase == v1alpha1.EventActive || phase == v1alpha1.EventBooked && next.Before(until)) && e.Picks(&subject) {
			events = append(events, e)
		}
	}
	return events
}
