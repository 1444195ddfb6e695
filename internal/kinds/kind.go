// Package kinds describes Headroom's kinds. Each has a folder here with its derivation and its
// descriptor, and package all lists them. The server and the plugin go by that list alone.
package kinds

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model"
)

// Key names an object. Its namespace is empty for a cluster-scoped kind.
type Key = types.NamespacedName

// Object is an object of one of Headroom's kinds.
type Object interface {
	runtime.Object
	metav1.Object
}

// Pointer is a pointer to one of Headroom's kinds.
type Pointer[T any] interface {
	*T
	Object
}

// Names says how a kind is addressed. Singular also names its stored records, so it can never change.
type Names struct {
	Kind, Plural, Singular string
	ShortNames             []string
	Namespaced             bool
}

// Description is a kind in its own types. Describe makes a Kind of it.
type Description[T any, P Pointer[T]] struct {
	Names
	NewList func() runtime.Object
	Columns table.Columns[P]
	// Needs lists the inputs without which there is no telling which objects exist.
	Needs []model.Input
	// Keys returns those of all objects that may exist, and Touched those that some changes may have changed.
	Keys    func(*model.Cluster) []Key
	Touched func(model.Changes) []Key
	// Derive returns nil for an object that does not exist.
	Derive     func(*model.Cluster, Key, time.Time) P
	Conditions func(P) []metav1.Condition
	// NextChange returns when an object changes by itself, or nil, and Touch notes that it has. Both are nil if none ever does.
	NextChange func(P) *metav1.Time
	Touch      func(*model.Cluster, Key)
	// Declarable is nil for a kind that is read-only.
	Declarable *Declarable[T, P]
}

// Kind is a Description with the types left out, so that all kinds fit in one list.
type Kind struct {
	Names
	New     func() Object
	NewList func() runtime.Object
	Table   table.Convertor
	Needs   []model.Input
	Keys    func(*model.Cluster) []Key
	Touched func(model.Changes) []Key
	// Derive returns nil for an object that does not exist.
	Derive     func(*model.Cluster, Key, time.Time) Object
	NextChange func(Object) *metav1.Time
	Touch      func(*model.Cluster, Key)
	// Writable is nil for a kind that is read-only.
	Writable *Writable

	conditions func(Object) []metav1.Condition
}

// Describe returns the Kind for a description.
func Describe[T any, P Pointer[T]](d Description[T, P]) *Kind {
	return &Kind{
		Names: d.Names, NewList: d.NewList, Table: d.Columns, Needs: d.Needs, Keys: d.Keys, Touched: d.Touched, Touch: d.Touch,
		Writable:   d.Declarable.untyped(),
		New:        func() Object { return P(new(T)) },
		conditions: func(o Object) []metav1.Condition { return d.Conditions(o.(P)) },
		Derive: func(c *model.Cluster, key Key, now time.Time) Object {
			if object := d.Derive(c, key, now); object != nil {
				return object
			}
			return nil
		},
		NextChange: func(o Object) *metav1.Time {
			if d.NextChange == nil {
				return nil
			}
			return d.NextChange(o.(P))
		},
	}
}

// KeyOf returns an object's key.
func KeyOf(object metav1.Object) Key {
	return Key{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// ClusterScoped returns the keys of objects that have no namespace.
func ClusterScoped(names sets.Set[string]) []Key {
	keys := make([]Key, 0, len(names))
	for name := range names {
		keys = append(keys, Key{Name: name})
	}
	return keys
}

// Stamp gives an object's conditions their generation and time. One keeps the time that it has in previous, which may be nil, while its status holds.
func (k *Kind) Stamp(object, previous Object, now time.Time) {
	var before []metav1.Condition
	if previous != nil {
		before = k.conditions(previous)
	}
	conditions := k.conditions(object)
	for i := range conditions {
		c := &conditions[i]
		c.ObservedGeneration = object.GetGeneration()
		if old := meta.FindStatusCondition(before, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
		c.LastTransitionTime = cmp.Or(c.LastTransitionTime, metav1.NewTime(now).Rfc3339Copy())
	}
}
