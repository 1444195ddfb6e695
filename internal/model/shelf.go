package model

import (
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/share"
)

// Named is the identity of a record on a Shelf.
type Named struct{ Namespace, Name string }

func (n Named) named() Named { return n }

func (n Named) before(other Named) bool {
	if n.Namespace != other.Namespace {
		return n.Namespace < other.Namespace
	}
	return n.Name < other.Name
}

func nameOf(object metav1.Object) Named {
	return Named{share.String(object.GetNamespace()), object.GetName()}
}

// Record is what a Shelf can hold: a type that embeds Named.
type Record interface{ named() Named }

// Shelf holds records in order of namespace and name. The zero value is empty.
//
// A copy of a Shelf is a snapshot: Set copies the few tree nodes that it changes, and
// shares the rest. Two shelves are == if one is a copy of the other and neither was set since.
type Shelf[R Record] struct{ rack rack }

// Set replaces one record. before is nil for a new one, and after for one that is gone.
func (s *Shelf[R]) Set(before, after *R) {
	if after == nil {
		s.rack.remove((*before).named())
	} else {
		s.rack.put((*after).named(), after)
	}
}

// Batch runs many calls of Set, of which only the first copies anything. The shelf must not be copied meanwhile.
func (s *Shelf[R]) Batch(sets func()) {
	s.rack.batching = true
	defer func() { s.rack.batching, s.rack.own = false, false }()
	sets()
}

// Get returns the record of that name, or nil.
func (s Shelf[R]) Get(namespace, name string) *R {
	record, _ := s.rack.get(Named{namespace, name}).(*R)
	return record
}

// In yields one namespace's records. Those of a cluster-scoped resource are in "".
func (s Shelf[R]) In(namespace string) iter.Seq[*R] { return s.WithPrefix(namespace, "") }

// WithPrefix yields those of a namespace's records whose names start with prefix.
func (s Shelf[R]) WithPrefix(namespace, prefix string) iter.Seq[*R] {
	return func(yield func(*R) bool) {
		s.rack.ascend(Named{namespace, prefix}, func(s slot) bool {
			return s.Namespace == namespace && strings.HasPrefix(s.Name, prefix) && yield(s.record.(*R))
		})
	}
}

// Any reports whether a namespace has a record.
func (s Shelf[R]) Any(namespace string) bool {
	for range s.In(namespace) {
		return true
	}
	return false
}

// Len returns the number of records.
func (s Shelf[R]) Len() int { return s.rack.len() }

// All yields every record.
func (s Shelf[R]) All() iter.Seq[*R] {
	return func(yield func(*R) bool) {
		s.rack.ascend(Named{}, func(s slot) bool { return yield(s.record.(*R)) })
	}
}

// Differences returns the records that are on only one of two shelves: both versions of one that has changed.
// It looks nothing up, which matters for tens of thousands of volumes.
func (s Shelf[R]) Differences(other Shelf[R]) (changed []*R) {
	if s == other {
		return nil
	}
	old := slices.Collect(s.All())
	for record := range other.All() {
		for len(old) > 0 && old[0] != record && !(*record).named().before((*old[0]).named()) {
			changed, old = append(changed, old[0]), old[1:]
		}
		if len(old) > 0 && old[0] == record {
			old = old[1:]
		} else {
			changed = append(changed, record)
		}
	}
	return append(changed, old...)
}
