package intent

import (
	"cmp"
	"time"

	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/schedule"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Request is what the deciding source asks for at one moment.
type Request struct {
	Source v1alpha1.IntentSource
	// Spec is nil if the source is the HPA or a broken annotation.
	Spec *v1alpha1.ScaleIntentSpec
	// Min and Max are nil where the baseline's value is to stay.
	Min, Max *int32
	// Schedule names the open window.
	Schedule   string
	NextChange time.Time
	Expired    bool
	// User wrote the declaration, or Manager the annotation.
	User, Manager string
}

func inForce(spec *v1alpha1.ScaleIntentSpec, now time.Time) bool {
	return setsBounds(spec) && !expired(spec, now)
}

func expired(spec *v1alpha1.ScaleIntentSpec, now time.Time) bool {
	return spec.ExpiresAt != nil && !now.Before(spec.ExpiresAt.Time)
}

func setsBounds(spec *v1alpha1.ScaleIntentSpec) bool {
	return spec != nil && (spec.MinReplicas != nil || spec.MaxReplicas != nil || len(spec.Schedules) > 0)
}

func requestAt(spec *v1alpha1.ScaleIntentSpec, now time.Time) Request {
	if spec == nil {
		return Request{}
	}
	if expired(spec, now) {
		return Request{Spec: spec, Expired: true}
	}
	window, next := schedule.At(spec.Schedules, now)
	r := requestIn(spec, window)
	r.NextChange = next
	if spec.ExpiresAt != nil && (next.IsZero() || spec.ExpiresAt.Time.Before(next)) {
		r.NextChange = spec.ExpiresAt.Time
	}
	return r
}

// requestIn returns what a spec asks for while a window is open, or none is.
func requestIn(spec *v1alpha1.ScaleIntentSpec, window *v1alpha1.Schedule) Request {
	r := Request{Spec: spec, Min: spec.MinReplicas, Max: spec.MaxReplicas}
	if window == nil {
		return r
	}
	r.Schedule, r.Min, r.Max = window.Name, cmp.Or(window.MinReplicas, r.Min), cmp.Or(window.MaxReplicas, r.Max)
	// Where the two cross, the window's own bound holds.
	if r.Min != nil && r.Max != nil && *r.Min > *r.Max {
		r.Min = cmp.Or(window.MinReplicas, window.MaxReplicas)
		r.Max = r.Min
	}
	return r
}

// All returns what the spec asks for outside its windows, and then in each.
func (r Request) All() []Request {
	if r.Spec == nil || r.Expired {
		return nil
	}
	all := []Request{requestIn(r.Spec, nil)}
	for i := range r.Spec.Schedules {
		all = append(all, requestIn(r.Spec, &r.Spec.Schedules[i]))
	}
	return all
}

// Asks reports whether any bound is asked for.
func (r Request) Asks() bool { return r.Min != nil || r.Max != nil }

// Over returns the bounds that result from laying the request over a baseline.
func (r Request) Over(baseline v1alpha1.Bounds) v1alpha1.Bounds {
	b := v1alpha1.Bounds{MinReplicas: ptr.Deref(r.Min, baseline.MinReplicas), MaxReplicas: ptr.Deref(r.Max, baseline.MaxReplicas)}
	if r.Min == nil {
		b.MinReplicas = min(b.MinReplicas, b.MaxReplicas)
	}
	b.MaxReplicas = max(b.MinReplicas, b.MaxReplicas)
	return b
}
