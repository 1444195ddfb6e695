package intent

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/model/schedule"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Situation is all that bears on one workload's bounds at one moment. Status,
// warnings and the controller all work from it, so they cannot disagree.
type Situation struct {
	Key    types.NamespacedName
	Target v1alpha1.TargetRef
	// Declared and Workload may be nil.
	Declared *v1alpha1.ScaleIntent
	Workload *model.Workload
	HPAs     []*model.HPA
	State    model.IntentState
	// Fit is nil until it has been worked out for the max that is asked for now.
	Fit *model.Fit
	// Unreadable says why the declaration or the state cannot be read.
	Unreadable                               string
	NamespaceActive, ControllerOn, Withdrawn bool
	Request
}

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

// Assess gathers a workload's situation. The result stays valid when the model moves on.
func Assess(c *model.Cluster, key types.NamespacedName, now time.Time) Situation {
	s := Read(c.Scaling, key, now)
	if largest, known := s.LargestMax(); known && c.Fit(key) != nil && c.Fit(key).Replicas == largest {
		s.Fit = c.Fit(key)
	}
	return s
}

// Read gathers a workload's situation, but for its fit.
func Read(scaling model.Scaling, key types.NamespacedName, now time.Time) Situation {
	subject := scaling.Subject(key)
	declaration, state := subject.Declared, subject.State
	s := Situation{
		Key: key, Target: v1alpha1.TargetOf(key.Name), Workload: subject.Workload, HPAs: subject.HPAs,
		State: ptr.Deref(state.Value, model.IntentState{}), Unreadable: cmp.Or(declaration.Fault, state.Fault),
		NamespaceActive: scaling.Active(key.Namespace), ControllerOn: scaling.Applied, Withdrawn: scaling.Withdrawn,
		Request: Request{Source: v1alpha1.IntentSourceHPA},
	}
	if d := declaration.Value; d != nil {
		s.Declared, s.Request = &d.Object, requestAt(&d.Object.Spec, now)
		s.Source, s.User = v1alpha1.IntentSourceDeclared, d.User
		s.Target = ptr.Deref(d.Object.Spec.TargetRef, s.Target)
	}
	if len(s.HPAs) > 0 {
		s.Target = s.HPAs[0].Target
	}
	// A declaration that has expired, or sets no bound, is as good as none.
	if a := s.Annotations(); a != nil && a.Key != "" && (s.Expired || !setsBounds(s.Spec)) {
		s.Request = requestAt(a.Spec, now)
		s.Source, s.Manager = v1alpha1.IntentSourceAnnotation, s.Workload.Annotator
	}
	if s.Withdrawn {
		s.Request = Request{Source: s.Source, Spec: &v1alpha1.ScaleIntentSpec{}}
	}
	return s
}

func setsBounds(spec *v1alpha1.ScaleIntentSpec) bool {
	return spec != nil && (spec.MinReplicas != nil || spec.MaxReplicas != nil || len(spec.Schedules) > 0)
}

func requestAt(spec *v1alpha1.ScaleIntentSpec, now time.Time) Request {
	if spec == nil {
		return Request{}
	}
	if spec.ExpiresAt != nil && !now.Before(spec.ExpiresAt.Time) {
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

// Fingerprint changes whenever a user, or a window, asks anew.
func (s Situation) Fingerprint() string {
	text := fmt.Sprintf("%s %d..%d %s", s.Source, ptr.Deref(s.Min, -1), ptr.Deref(s.Max, -1), s.Schedule)
	if s.Source == v1alpha1.IntentSourceDeclared {
		text += fmt.Sprintf(" %s %d", s.Declared.UID, s.Declared.Generation)
	}
	return text
}

// HPA returns the workload's autoscaler, or nil if it has none or several.
func (s Situation) HPA() *model.HPA {
	if len(s.HPAs) != 1 {
		return nil
	}
	return s.HPAs[0]
}

// Baseline returns the bounds that omitted ones default to, and whether they are known.
func (s Situation) Baseline() (v1alpha1.Bounds, bool) {
	switch {
	case s.State.Override != nil:
		return s.State.Override.Baseline, true
	case s.HPA() != nil:
		return s.HPA().Bounds, true
	case len(s.HPAs) == 0 && s.Workload != nil:
		return Pinned(s.Workload.Replicas), true
	default:
		return v1alpha1.Bounds{}, false
	}
}

// Pinned returns the baseline of a workload that has no autoscaler.
func Pinned(replicas int32) v1alpha1.Bounds {
	return v1alpha1.Bounds{MinReplicas: max(replicas, 1), MaxReplicas: max(replicas, 1)}
}

// Annotations returns what the workload's annotations ask for, or nil.
func (s Situation) Annotations() *annotation.Reading {
	if s.Workload == nil {
		return nil
	}
	return s.Workload.Annotations
}

// AnnotationProblems lists the workload's annotations that have no effect.
func (s Situation) AnnotationProblems() []annotation.Problem {
	a := s.Annotations()
	if a == nil {
		return nil
	}
	if a.Key == "" || s.Source != v1alpha1.IntentSourceDeclared {
		return a.Problems
	}
	return append(slices.Clip(a.Problems), a.Overruled())
}
