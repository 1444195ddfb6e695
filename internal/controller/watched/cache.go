package watched

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// Client is the part of a typed, dynamic or metadata client that a Cache needs. L is its list.
type Client[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// All selects every object.
func All[L runtime.Object](client Client[L]) cache.ListerWatcher { return selected(client, "", "") }

// Labelled selects objects by their labels.
func Labelled[L runtime.Object](client Client[L], selector string) cache.ListerWatcher {
	return selected(client, selector, "")
}

// Named selects the objects of one name, so a rule with that name in its resourceNames is enough.
func Named[L runtime.Object](client Client[L], name string) cache.ListerWatcher {
	return selected(client, "", fields.OneTermEqualSelector(metav1.ObjectNameField, name).String())
}

func selected[L runtime.Object](client Client[L], byLabel, byField string) cache.ListerWatcher {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector, options.FieldSelector = byLabel, byField
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector, options.FieldSelector = byLabel, byField
			return client.Watch(ctx, options)
		},
	}
}

// Cache holds a record for each object, filed under a key. Records must not be changed.
type Cache[R any] struct{ indexer cache.Indexer }

// entry is what the informer keeps in place of an object.
type entry[R any] struct {
	metav1.ObjectMeta
	key    string
	record R
}

const byKey = "key"

// Watch adds a cache to a loop that is being set up. compact gives an object's key and record, or "" for one that does not matter.
// changed is told of each key whose records change. The untyped functions are those that client-go asks for.
func Watch[O any, P interface {
	*O
	runtime.Object
	metav1.Object
}, R any](loop *Loop, source cache.ListerWatcher, compact func(P) (string, R), changed func(key string)) Cache[R] {
	informer := cache.NewSharedIndexInformer(source, P(new(O)), 0, cache.Indexers{byKey: func(stored any) ([]string, error) {
		if key := stored.(*entry[R]).key; key != "" {
			return []string{key}, nil
		}
		return nil, nil
	}})
	tell := func(stored any) {
		if missed, ok := stored.(cache.DeletedFinalStateUnknown); ok {
			stored = missed.Obj
		}
		if e, ok := stored.(*entry[R]); ok && e.key != "" {
			changed(e.key)
		}
	}
	// Neither call fails before the informer has started.
	_ = informer.SetTransform(func(arrived any) (any, error) {
		object, whole := arrived.(P)
		if !whole {
			return arrived, nil
		}
		e := &entry[R]{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), ResourceVersion: object.GetResourceVersion()}}
		e.key, e.record = compact(object)
		return e, nil
	})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: tell, DeleteFunc: tell, UpdateFunc: func(before, after any) {
		if a, b := before.(*entry[R]), after.(*entry[R]); a.key != b.key || !reflect.DeepEqual(a.record, b.record) {
			tell(a)
			tell(b)
		}
	}})
	loop.informers = append(loop.informers, informer)
	return Cache[R]{informer.GetIndexer()}
}

// Under returns the records of a key, in the order of their objects' names.
func (c Cache[R]) Under(key string) []R {
	stored, _ := c.indexer.ByIndex(byKey, key) // The index exists.
	slices.SortFunc(stored, func(a, b any) int { return cmp.Compare(a.(*entry[R]).Name, b.(*entry[R]).Name) })
	records := make([]R, len(stored))
	for i, e := range stored {
		records[i] = e.(*entry[R]).record
	}
	return records
}

// One returns the record of a key that has at most one, or else the zero record.
func (c Cache[R]) One(key string) (record R, found bool) {
	if records := c.Under(key); len(records) > 0 {
		return records[0], true
	}
	return record, false
}

// Keys returns the keys that have records, sorted.
func (c Cache[R]) Keys() []string {
	return slices.Sorted(slices.Values(c.indexer.ListIndexFuncValues(byKey)))
}

// KeyOf returns the key of an object that has no namespace, or "".
func (c Cache[R]) KeyOf(name string) string {
	if stored, found, _ := c.indexer.GetByKey(name); found {
		return stored.(*entry[R]).key
	}
	return ""
}
