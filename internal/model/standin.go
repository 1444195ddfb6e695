package model

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// StandIn is a declared ScaleIntent that is not named as its workload. It is immutable.
type StandIn struct {
	Named
	*Declaration[v1alpha1.ScaleIntent]
}

// SubjectKey returns the key of the workload that a ScaleIntent is for.
func SubjectKey(intent *v1alpha1.ScaleIntent) types.NamespacedName {
	key := types.NamespacedName{Namespace: intent.Namespace, Name: intent.Name}
	if target := intent.Spec.TargetRef; target != nil {
		key.Name = target.IntentName()
	}
	return key
}

// SubjectBehind returns the key of the workload that the ScaleIntent of some name is for.
func (s Scaling) SubjectBehind(key types.NamespacedName) types.NamespacedName {
	if standIn := s.StandIns.Get(key.Namespace, key.Name); standIn != nil {
		return SubjectKey(&standIn.Object)
	}
	return key
}

// DeclaredIntent returns the declaration of the ScaleIntent of some name.
func (s Scaling) DeclaredIntent(key types.NamespacedName) Stored[Declaration[v1alpha1.ScaleIntent]] {
	if standIn := s.StandIns.Get(key.Namespace, key.Name); standIn != nil {
		return Stored[Declaration[v1alpha1.ScaleIntent]]{Value: standIn.Declaration}
	}
	return s.Subject(key).Declared
}

// SameDeclarations reports whether two states of a subject have the same ScaleIntents declared.
func (s *Subject) SameDeclarations(other *Subject) bool {
	return s.Declared == other.Declared && slices.Equal(s.StandIns, other.StandIns)
}

// Declaring returns a copy of s in which a ScaleIntent is declared as given.
func (s Scaling) Declaring(intent *v1alpha1.ScaleIntent) Scaling {
	record := Stored[Declaration[v1alpha1.ScaleIntent]]{Value: &Declaration[v1alpha1.ScaleIntent]{Object: *intent}}
	s.setDeclaredIntent(types.NamespacedName{Namespace: intent.Namespace, Name: intent.Name}, record, func(key types.NamespacedName, change func(*Subject)) {
		subject := s.Subject(key)
		change(&subject)
		s.Subjects.Set(nil, &subject)
	})
	return s
}

// SetDeclaredIntent replaces a ScaleIntent's declaration.
func (c *Cluster) SetDeclaredIntent(key types.NamespacedName, record Stored[Declaration[v1alpha1.ScaleIntent]]) {
	if record.Fault != c.Scaling.Subject(key).Declared.Fault {
		// A record that cannot be read does not say whose it is. The override that it asked for does.
		for subject := range c.Scaling.Subjects.In(key.Namespace) {
			if override := subject.Override(); override != nil && override.StandIn == key.Name {
				c.touchSubject(subject)
			}
		}
	}
	c.changes.Intents.Insert(key)
	c.Scaling.setDeclaredIntent(key, record, c.editSubject)
}

func (s *Scaling) setDeclaredIntent(key types.NamespacedName, record Stored[Declaration[v1alpha1.ScaleIntent]], edit func(types.NamespacedName, func(*Subject))) {
	before := s.StandIns.Get(key.Namespace, key.Name)
	if record.Value != nil && SubjectKey(&record.Value.Object) != key {
		after := &StandIn{Named(key), record.Value}
		s.StandIns.Set(before, after)
		edit(SubjectKey(&after.Object), func(subject *Subject) {
			subject.StandIns = append(slices.Clone(subject.StandIns), after)
			slices.SortFunc(subject.StandIns, func(a, b *StandIn) int {
				return cmp.Or(a.Object.CreationTimestamp.Compare(b.Object.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
			})
		})
		record.Value = nil
	} else if before != nil {
		s.StandIns.Set(before, nil)
	}
	edit(key, func(subject *Subject) { subject.Declared = record })
	if before != nil {
		edit(SubjectKey(&before.Object), func(subject *Subject) { subject.StandIns = without(subject.StandIns, before) })
	}
}
