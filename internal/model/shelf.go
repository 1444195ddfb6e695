package model

import (
	"cmp"
	"iter"

	"github.com/google/btree"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/share"
)

// Named is the identity of a record on a Shelf.
type Named struct{ Namespace, Name string }

func (n Named) named() Named { return n }

func nameOf(object metav1.Object) Named {
	return Named{share.String(object.GetNamespace()), object.GetName()}
}

// Record is what a Shelf can hold: a type that embeds Named.
type Record interface{ named() Named }

// Shelf holds records in order of namespace and name. The zero value is empty.
//
// A copy of a Shelf is a snapshot: Set copies the few tree nodes that it changes, and
// shares the rest. Two shelves are == if one is a copy of the other and neither was set since.
type Shelf[R Record] struct{ tree *btree.BTreeG[shelved[R]] }

type shelved[R Record] struct {
	Named
	record *R
}

func (a shelved[R]) before(b shelved[R]) bool {
	if a.Namespace != b.Namespace {
		return a.Namespace < b.Namespace
	}
	return a.Name < b.Name
}

// shelfDegree is small because each Set copies a path of nodes.
const shelfDegree = 8

// Set replaces one record. before is nil for a new one, and after for one that is gone.
func (s *Shelf[R]) Set(before, after *R) {
	if s.tree == nil {
		s.tree = btree.NewG(shelfDegree, shelved[R].before)
	} else {
		// Clone writes to its receiver, which snapshots may be reading.
		s.tree = new(*s.tree).Clone()
	}
	item := shelved[R]{(*cmp.Or(after, before)).named(), after}
	if after == nil {
		s.tree.Delete(item)
	} else {
		s.tree.ReplaceOrInsert(item)
	}
}

// Get returns the record of that name, or nil.
func (s Shelf[R]) Get(namespace, name string) *R {
	if s.tree == nil {
		return nil
	}
	item, _ := s.tree.Get(shelved[R]{Named: Named{namespace, name}})
	return item.record
}

// In yields one namespace's records. Those of a cluster-scoped resource are in "".
func (s Shelf[R]) In(namespace string) iter.Seq[*R] {
	return func(yield func(*R) bool) {
		if s.tree != nil {
			s.tree.AscendGreaterOrEqual(shelved[R]{Named: Named{Namespace: namespace}}, func(item shelved[R]) bool {
				return item.Namespace == namespace && yield(item.record)
			})
		}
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
func (s Shelf[R]) Len() int {
	if s.tree == nil {
		return 0
	}
	return s.tree.Len()
}

// All yields every record.
func (s Shelf[R]) All() iter.Seq[*R] {
	return func(yield func(*R) bool) {
		if s.tree != nil {
			s.tree.Ascend(func(item shelved[R]) bool { return yield(item.record) })
		}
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
