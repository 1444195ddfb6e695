package model

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Namespace is what is kept of a Namespace.
type Namespace struct {
	Name        string
	Labels      map[string]string
	Terminating bool
	// Defaults is nil unless its annotations ask admission to change its pods.
	Defaults *PodDefaults
}

func (n Namespace) named() Named { return Named{Name: n.Name} }

// NewNamespace compacts a Namespace.
func NewNamespace(namespace *corev1.Namespace) *Namespace {
	return &Namespace{Name: namespace.Name, Labels: share.Strings(namespace.Labels), Terminating: namespace.DeletionTimestamp != nil,
		Defaults: podDefaultsOf(namespace.Annotations)}
}

// Subject is all that is known of one workload. It is named as the workload's ScaleIntent, and is immutable.
type Subject struct {
	Named
	// Workload is nil unless it is a Deployment or a StatefulSet that exists.
	Workload *Workload
	// HPAs holds the oldest first.
	HPAs []*HPA
	// ScaledObjects holds KEDA's, likewise.
	ScaledObjects []*HPA
	// Declared is the ScaleIntent of the workload's own name. StandIns holds those of other names, the oldest first.
	Declared Stored[Declaration[v1alpha1.ScaleIntent]]
	StandIns []*StandIn
	State    Stored[IntentState]
}

// Key returns the key of the workload's ScaleIntent.
func (s *Subject) Key() types.NamespacedName { return types.NamespacedName(s.Named) }

// Labels returns those by which a selector picks the workload. One that is no Deployment or StatefulSet goes by its autoscaler's.
func (s *Subject) Labels() labels.Set {
	if s.Workload != nil {
		return *s.Workload.Labels
	}
	if a := s.firstAutoscaler(); a != nil && a.Labels != nil {
		return *a.Labels
	}
	return nil
}

func (s *Subject) firstAutoscaler() *HPA {
	switch {
	case len(s.ScaledObjects) > 0:
		return s.ScaledObjects[0]
	case len(s.HPAs) > 0:
		return s.HPAs[0]
	default:
		return nil
	}
}

// exists reports whether there is such a workload. For a kind that is not watched, an autoscaler is the sign of it.
func (s *Subject) exists() bool {
	a := s.firstAutoscaler()
	return s.Workload != nil || a != nil && !watched(a.Target)
}

// Override returns what Headroom has changed on the workload's autoscaler, or nil.
func (s *Subject) Override() *Override {
	if s.State.Value == nil {
		return nil
	}
	return s.State.Value.Override
}

// HasIntent reports whether the workload may have a ScaleIntent, or has left state behind.
func (s *Subject) HasIntent() bool {
	return len(s.HPAs)+len(s.ScaledObjects)+len(s.StandIns) > 0 || s.Declared.Exists() || s.State.Exists() || s.Workload != nil && s.Workload.Annotations != nil
}

// Scaling is the part of the model that ScaleIntents and ScaleEvents come from. A copy of it is a snapshot.
type Scaling struct {
	Namespaces Shelf[Namespace]
	Subjects   Shelf[Subject]
	// StandIns is by the ScaleIntent's own name.
	StandIns    Shelf[StandIn]
	ScaleEvents Shelf[Event]
	// KEDAForbidden is set while the server may not write ScaledObjects. The plugin cannot tell, and takes it that it may.
	KEDAForbidden bool
	// Applied is set if scale-intent-controller is on, and Withdrawn while Headroom is being uninstalled.
	Applied, Withdrawn bool
	// namespacesUnread keeps a namespace that is not known from passing for one that is gone.
	namespacesUnread bool
}

// Subject returns what is known of a ScaleIntent's workload, which may be nothing.
func (s Scaling) Subject(key types.NamespacedName) Subject {
	return ptr.Deref(s.Subjects.Get(key.Namespace, key.Name), Subject{Named: Named(key)})
}

// Keys returns the key of every ScaleIntent that may exist, or has left state behind.
func (s Scaling) Keys() sets.Set[types.NamespacedName] {
	keys := sets.New[types.NamespacedName]()
	for subject := range s.Subjects.All() {
		if subject.HasIntent() {
			keys.Insert(subject.Key())
		}
	}
	for standIn := range s.StandIns.All() {
		keys.Insert(types.NamespacedName(standIn.Named))
	}
	return keys
}

// Active reports whether a namespace exists and is not being deleted.
func (s Scaling) Active(name string) bool {
	if namespace := s.Namespaces.Get("", name); namespace != nil {
		return !namespace.Terminating
	}
	return s.namespacesUnread
}

// LabelsOf returns a namespace's labels.
func (s Scaling) LabelsOf(name string) labels.Set {
	if namespace := s.Namespaces.Get("", name); namespace != nil {
		return namespace.Labels
	}
	return nil
}

// editSubject replaces a subject by a changed copy, and forgets one of which nothing is known.
func (c *Cluster) editSubject(key types.NamespacedName, change func(*Subject)) {
	subject := c.Scaling.Subject(key)
	had := subject.HasIntent()
	change(&subject)
	if subject.HasIntent() || subject.Workload != nil {
		c.Scaling.Subjects.Set(nil, &subject)
	} else {
		c.Scaling.Subjects.Set(&subject, nil)
	}
	if !subject.HasIntent() {
		delete(c.fits, key)
	}
	if had || subject.HasIntent() {
		c.touchSubject(&subject)
	} else if c.Scaling.ScaleEvents.Any(key.Namespace) {
		c.changes.Workloads.Insert(key.Namespace)
	}
}

// touchSubject notes that a workload's ScaleIntents may have changed, under whichever names it has them.
func (c *Cluster) touchSubject(subject *Subject) {
	c.changes.Intents.Insert(subject.Key())
	for _, standIn := range subject.StandIns {
		c.changes.Intents.Insert(types.NamespacedName(standIn.Named))
	}
	if c.Scaling.ScaleEvents.Any(subject.Namespace) {
		c.changes.Workloads.Insert(subject.Namespace)
	}
}

// SetNamespace replaces one namespace's record.
func (c *Cluster) SetNamespace(before, after *Namespace) {
	c.Scaling.Namespaces.Set(before, after)
	for set := range c.PoolSets.In(cmp.Or(after, before).Name) {
		c.changes.PoolSets.Insert(set.Key())
	}
	for subject := range c.Scaling.Subjects.In(cmp.Or(after, before).Name) {
		if subject.HasIntent() {
			c.touchSubject(subject)
		}
	}
}

// SetHPA replaces one autoscaler's record.
func (c *Cluster) SetHPA(before, after *HPA) {
	c.setAutoscaler(before, after, func(s *Subject) *[]*HPA { return &s.HPAs })
}

func (c *Cluster) setAutoscaler(before, after *HPA, list func(*Subject) *[]*HPA) {
	// Adding comes first, so that the subject and its fit outlast an update.
	if after != nil {
		c.editSubject(after.Intent(), func(s *Subject) {
			i, _ := slices.BinarySearchFunc(*list(s), after, func(a, b *HPA) int {
				return cmp.Or(a.Created.Compare(b.Created.Time), cmp.Compare(a.Name, b.Name))
			})
			*list(s) = slices.Insert(slices.Clone(*list(s)), i, after)
		})
	}
	if before != nil {
		c.editSubject(before.Intent(), func(s *Subject) { *list(s) = without(*list(s), before) })
	}
}

// without returns a list that lacks a record, and leaves the given one as it is.
func without[R any](records []*R, record *R) []*R {
	return slices.DeleteFunc(slices.Clone(records), func(r *R) bool { return r == record })
}

// SetWorkload replaces one workload's record.
func (c *Cluster) SetWorkload(before, after *Workload) {
	c.editSubject(cmp.Or(after, before).Intent(), func(s *Subject) { s.Workload = after })
}

// SetIntentState replaces what is remembered about a ScaleIntent's workload.
func (c *Cluster) SetIntentState(key types.NamespacedName, record Stored[IntentState]) {
	c.editSubject(key, func(s *Subject) { s.State = record })
}

// TouchIntent notes that time has changed a ScaleIntent.
func (c *Cluster) TouchIntent(key types.NamespacedName) {
	c.touchSubject(new(c.Scaling.Subject(c.Scaling.SubjectBehind(key))))
}
