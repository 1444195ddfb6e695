package model

import (
	"iter"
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

// Differences yields the identity of each record that is not the same one on both shelves, perhaps twice.
func (s Shelf[R]) Differences(other Shelf[R]) iter.Seq[Named] {
	return func(yield func(Named) bool) {
		if s == other {
			return
		}
		for _, pair := range [][2]Shelf[R]{{s, other}, {other, s}} {
			for record := range pair[0].All() {
				key := (*record).named()
				if pair[1].Get(key.Namespace, key.Name) != record && !yield(key) {
					return
				}
			}
		}
	}
}
