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
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Situation is all that bears on one workload's bounds at one moment. Status,
// warnings and the controller all work from it, so they cannot disagree.
type Situation struct {
	// Key is the workload's, and Name that of the ScaleIntent which speaks for it. That is empty if another workload's has taken its name.
	Key    types.NamespacedName
	Name   string
	Target v1alpha1.TargetRef
	// Declared is the ScaleIntent that decides. It and Workload may be nil.
	Declared *v1alpha1.ScaleIntent
	Workload *model.Workload
	// HPAs holds the autoscalers. A ScaledObject that Headroom may write, or has written, takes the place of its HPA.
	HPAs  []*model.HPA
	KEDA  KEDA
	State model.IntentState
	// ScaleEvents holds the active ones that raise the bounds, in order of name.
	ScaleEvents []*model.Event
	// Fit is nil until it has been worked out for the max that is asked for now.
	Fit *model.Fit
	// Unreadable says why the declaration or the state cannot be read.
	Unreadable                               string
	NamespaceActive, ControllerOn, Withdrawn bool
	Request
}

// Assess gathers a workload's situation. The result stays valid when the model moves on.
func Assess(c *model.Cluster, key types.NamespacedName, now time.Time) Situation {
	return Read(c.Scaling, key, now).WithFit(c.Fit(key))
}

// WithFit adds a fit, which may be nil, if it is for the max that is asked for now.
func (s Situation) WithFit(fit *model.Fit) Situation {
	if largest, known := s.LargestMax(); known && fit != nil && fit.Replicas == largest {
		s.Fit = fit
	}
	return s
}

// Read gathers a workload's situation, but for its fit.
func Read(scaling model.Scaling, key types.NamespacedName, now time.Time) Situation {
	subject := scaling.Subject(key)
	s := Situation{
		Key: key, Name: key.Name, Target: v1alpha1.TargetOf(key.Name), Workload: subject.Workload,
		State: ptr.Deref(subject.State.Value, model.IntentState{}), Unreadable: unreadable(scaling, &subject),
		NamespaceActive: scaling.Active(key.Namespace), ControllerOn: scaling.Applied, Withdrawn: scaling.Withdrawn,
		Request: Request{Source: v1alpha1.IntentSourceHPA},
	}
	s.HPAs, s.KEDA = autoscalers(&subject, scaling.KEDAForbidden)
	if d := deciding(&subject, now); d != nil {
		s.Declared, s.Request = &d.Object, requestAt(&d.Object.Spec, now)
		s.Name, s.Source, s.User = d.Object.Name, v1alpha1.IntentSourceDeclared, d.User
		s.Target = ptr.Deref(d.Object.Spec.TargetRef, s.Target)
	} else if scaling.SubjectBehind(key) != key {
		s.Name = ""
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
	} else {
		s.heedEvents(scaling, &subject, now)
	}
	return s
}

// unreadable says why one of the records that a workload's bounds rest on cannot be read, or returns "".
func unreadable(scaling model.Scaling, subject *model.Subject) string {
	fault, override := cmp.Or(subject.Declared.Fault, subject.State.Fault), subject.Override()
	if override == nil {
		return fault
	}
	if override.StandIn != "" {
		fault = cmp.Or(fault, scaling.DeclaredIntent(types.NamespacedName{Namespace: subject.Namespace, Name: override.StandIn}).Fault)
	}
	for _, name := range ptr.Deref(override.Raise, model.Raise{}).Events {
		if e := scaling.ScaleEvents.Get(subject.Namespace, name); e != nil {
			fault = cmp.Or(fault, e.Fault)
		}
	}
	return fault
}

// deciding returns the first of a workload's declarations that is in force, or else its first, or nil. The one of its own name comes first.
func deciding(subject *model.Subject, now time.Time) *model.Declaration[v1alpha1.ScaleIntent] {
	first := subject.Declared.Value
	if first != nil && inForce(&first.Object.Spec, now) {
		return first
	}
	for _, standIn := range subject.StandIns {
		if inForce(&standIn.Object.Spec, now) {
			return standIn.Declaration
		}
		first = cmp.Or(first, standIn.Declaration)
	}
	return first
}

// Fingerprint changes whenever a user, a window or an event asks anew.
func (s Situation) Fingerprint() string {
	text := fmt.Sprintf("%s %d..%d %s", s.Source, ptr.Deref(s.Min, -1), ptr.Deref(s.Max, -1), s.Schedule)
	if s.Source == v1alpha1.IntentSourceDeclared {
		text += fmt.Sprintf(" %s %d", s.Declared.UID, s.Declared.Generation)
	}
	for _, e := range s.ScaleEvents {
		text += fmt.Sprint(" ", e.Version())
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
