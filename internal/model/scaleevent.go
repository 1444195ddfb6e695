package model

import (
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Event is a declared ScaleEvent. It is immutable.
type Event struct {
	Named
	Stored[Declaration[v1alpha1.ScaleEvent]]
	selector labels.Selector
}

// NewEvent prepares a ScaleEvent's record.
func NewEvent(key types.NamespacedName, record Stored[Declaration[v1alpha1.ScaleEvent]]) *Event {
	e := &Event{Named: Named(key), Stored: record}
	if record.Value != nil {
		e.selector = shape.Selector(e.Spec().Selector)
	}
	return e
}

// Key returns the event's key.
func (e *Event) Key() types.NamespacedName { return types.NamespacedName(e.Named) }

// Spec returns the spec of an event that is readable.
func (e *Event) Spec() *v1alpha1.ScaleEventSpec { return &e.Value.Object.Spec }

// Picks reports whether the event is for a workload. One that cannot be read picks none.
func (e *Event) Picks(s *Subject) bool {
	return e.Value != nil && s.exists() && e.selector.Matches(s.Labels())
}

// Phase says where the event stands at some time, and when that changes, which is zero after the end. One that cannot be read has ended.
func (e *Event) Phase(now time.Time) (_ v1alpha1.EventPhase, next time.Time) {
	switch {
	case e.Value == nil || !now.Before(e.Spec().End.Time):
		return v1alpha1.EventEnded, time.Time{}
	case e.Spec().Start != nil && now.Before(e.Spec().Start.Time):
		return v1alpha1.EventBooked, e.Spec().Start.Time
	default:
		return v1alpha1.EventActive, e.Spec().End.Time
	}
}

// EventVersion tells one spec of a ScaleEvent from the others under its name.
type EventVersion struct {
	UID        types.UID
	Generation int64
}

// Version returns that of the event's spec. It is zero for nil, and for one that cannot be read.
func (e *Event) Version() EventVersion {
	if e == nil || e.Value == nil {
		return EventVersion{}
	}
	return EventVersion{e.Value.Object.UID, e.Value.Object.Generation}
}

// Survey says what an event does to its workloads. It takes a look at each in the namespace, so it is made off the model's lock. It is immutable.
type Survey struct {
	Of              EventVersion
	Phase           v1alpha1.EventPhase
	Picked, Skipped int32
	Workloads       []v1alpha1.EventWorkload
	Applied         metav1.Condition
}

// Forecast says whether an event's workloads fit together. It is immutable.
type Forecast struct {
	Of      EventVersion
	Verdict v1alpha1.Verdict
	Message string
	// Fits is by the name of the subject. It holds the worst, if there are more than a status lists.
	Fits map[string]*Fit
	// Revision numbers the state of the model that it is from.
	Revision uint64
}

// Findings is what has been worked out for an event's present spec. Each part is nil until it has been.
type Findings struct {
	Survey   *Survey
	Forecast *Forecast
}

// EventKeys returns the key of every ScaleEvent.
func (s Scaling) EventKeys() sets.Set[types.NamespacedName] {
	keys := sets.New[types.NamespacedName]()
	for e := range s.ScaleEvents.All() {
		keys.Insert(e.Key())
	}
	return keys
}

// Booking returns a copy of s that has an event, in place of any other of its name.
func (s Scaling) Booking(e *Event) Scaling {
	s.ScaleEvents.Set(nil, e)
	return s
}

// SetDeclaredEvent replaces a ScaleEvent's declaration.
func (c *Cluster) SetDeclaredEvent(key types.NamespacedName, record Stored[Declaration[v1alpha1.ScaleEvent]]) {
	before, after := c.Scaling.ScaleEvents.Get(key.Namespace, key.Name), NewEvent(key, record)
	if before.Version() != after.Version() {
		delete(c.findings, key)
	}
	if record.Exists() {
		c.Scaling.ScaleEvents.Set(before, after)
	} else if before != nil {
		c.Scaling.ScaleEvents.Set(before, nil)
	}
	c.changes.Events.Insert(key)
	for subject := range c.Scaling.Subjects.In(key.Namespace) {
		if subject.HasIntent() && (after.Picks(subject) || before != nil && before.Picks(subject) || subject.Override().RaisedBy(key.Name)) {
			// A new record of the subject is what has its fit worked out again.
			c.editSubject(subject.Key(), func(*Subject) {})
		}
	}
}

// TouchEvent notes that time has changed a ScaleEvent.
func (c *Cluster) TouchEvent(key types.NamespacedName) { c.changes.Events.Insert(key) }

// Findings returns what has been worked out for a ScaleEvent.
func (c *Cluster) Findings(key types.NamespacedName) Findings { return c.findings[key] }

// SetFindings takes in those parts that are given, are for the event's present spec, and are not older than what is known.
func (c *Cluster) SetFindings(key types.NamespacedName, found Findings) {
	event, known := c.Scaling.ScaleEvents.Get(key.Namespace, key.Name), c.findings[key]
	if event == nil {
		return
	}
	var news bool
	if s := found.Survey; s != nil && s.Of == event.Version() {
		news, known.Survey = !reflect.DeepEqual(known.Survey, s), s
	}
	if f, old := found.Forecast, known.Forecast; f != nil && f.Of == event.Version() && (old == nil || old.Revision <= f.Revision) {
		news, known.Forecast = news || old == nil || old.Verdict != f.Verdict || old.Message != f.Message || !reflect.DeepEqual(old.Fits, f.Fits), f
	}
	c.findings[key] = known
	if news {
		c.changes.Events.Insert(key)
	}
}
