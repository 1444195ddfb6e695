// Package source keeps the model in step with the host.
//
// It runs client-go's reflectors but no informer caches: each object is cut
// down to a record the moment it is decoded, whether it comes in a stream or in
// a page of a list, so whole objects never pile up.
package source

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/model"
)

const (
	pageSize = 500
	// readAhead spares the reflector a wake-up for each object of a streamed list.
	readAhead = 256
)

// Updater applies a change to the model. Readers see all of it or none.
type Updater func(change func(*model.Cluster))

type object interface {
	runtime.Object
	metav1.Object
}

// client is the part of a typed or dynamic client that a feed needs.
type client[L runtime.Object] interface {
	List(ctx context.Context, opts metav1.ListOptions) (L, error)
	Watch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error)
}

// selection narrows a feed on the host's side.
type selection struct{ fields, labels string }

// feed follows one resource. It is the reflector's source and its store.
type feed[O object, R any] struct {
	name    string
	only    selection
	list    func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch   func(context.Context, metav1.ListOptions) (watch.Interface, error)
	compact func(O) *R
	set     func(c *model.Cluster, before, after *R)

	update Updater
	// records is guarded by update.
	records map[cache.ObjectName]*R
	synced  func()
	failed  func()
	// behind is set from a failure, or the start of a fresh list, until the feed follows the host again.
	behind atomic.Bool
}

// runner is a feed without its types.
type runner interface {
	// run follows the resource until ctx ends. It calls synced once the model
	// holds all of it, and failed for each list that goes wrong.
	run(ctx context.Context, update Updater, synced, failed func())
	lagging() bool
	// clear takes the records out of the model, after run has returned.
	clear()
}

func newFeed[L runtime.Object, O object, R any](name string, from client[L], only selection,
	compact func(O) *R, set func(*model.Cluster, *R, *R)) runner {
	return &feed[O, R]{
		name: name, only: only, watch: from.Watch, compact: compact, set: set,
		list: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			return from.List(ctx, opts)
		},
		records: map[cache.ObjectName]*R{},
	}
}

func (f *feed[O, R]) run(ctx context.Context, update Updater, synced, failed func()) {
	f.update, f.synced, f.failed = update, sync.OnceFunc(synced), failed
	source := &cache.ListWatch{ListWithContextFunc: f.listCompact, WatchFuncWithContext: f.watchCompact}
	cache.NewReflectorWithOptions(source, nil, f, cache.ReflectorOptions{
		Name: f.name, TypeDescription: f.name,
		// The default backs off to half a minute, for which every answer would be stale after the host returns.
		Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 5, Cap: 3 * time.Second},
	}).RunWithContext(ctx)
}

func (f *feed[O, R]) lagging() bool { return f.behind.Load() }
func (f *feed[O, R]) clear()        { f.replace(nil) }

// item carries a record through the reflector, which needs an object with a name and a version.
type item[R any] struct {
	name    cache.ObjectName
	version string
	record  *R
}

func (i *item[R]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (i *item[R]) DeepCopyObject() runtime.Object   { return new(*i) }
func (i *item[R]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.name.Namespace, Name: i.name.Name, ResourceVersion: i.version}
}

func (f *feed[O, R]) item(o O) *item[R] {
	return &item[R]{name: cache.MetaObjectToName(o), version: o.GetResourceVersion(), record: f.compact(o)}
}

// listCompact serves hosts that cannot stream a list. It ignores the version
// asked for, since the host's cache would answer that with everything at once.
func (f *feed[O, R]) listCompact(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	f.behind.Store(true)
	all := &metainternalversion.List{}
	opts := metav1.ListOptions{FieldSelector: f.only.fields, LabelSelector: f.only.labels, Limit: pageSize}
	for {
		page, err := f.list(ctx, opts)
		if err != nil {
			f.failed()
			return nil, err
		}
		err = meta.EachListItem(page, func(o runtime.Object) error {
			all.Items = append(all.Items, f.item(o.(O)))
			return nil
		})
		if err != nil {
			return nil, err
		}
		listed := page.(metav1.ListInterface)
		all.ResourceVersion = listed.GetResourceVersion()
		if opts.Continue = listed.GetContinue(); opts.Continue == "" {
			return all, nil
		}
	}
}

func (f *feed[O, R]) watchCompact(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	opts.FieldSelector, opts.LabelSelector = f.only.fields, f.only.labels
	source, err := f.watch(ctx, opts)
	if f.behind.Store(err != nil || opts.SendInitialEvents != nil); err != nil {
		return nil, err
	}
	events := make(chan watch.Event, readAhead)
	compacted := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		defer source.Stop()
		for {
			select {
			case event, open := <-source.ResultChan():
				if !open {
					return
				}
				if event.Type == watch.Error {
					f.behind.Store(true)
				}
				if o, ok := event.Object.(O); ok && event.Type != watch.Bookmark && event.Type != watch.Error {
					event.Object = f.item(o)
				}
				select {
				case events <- event:
				case <-compacted.StopChan():
					return
				}
			case <-compacted.StopChan():
				return
			}
		}
	}()
	return compacted, nil
}

func (f *feed[O, R]) put(c *model.Cluster, name cache.ObjectName, record *R) {
	before := f.records[name]
	if reflect.DeepEqual(before, record) {
		return
	}
	if f.records[name] = record; record == nil {
		delete(f.records, name)
	}
	f.set(c, before, record)
}

func (f *feed[O, R]) replace(records map[cache.ObjectName]*R) {
	f.update(func(c *model.Cluster) {
		for name := range f.records {
			if records[name] == nil {
				f.put(c, name, nil)
			}
		}
		for name, record := range records {
			f.put(c, name, record)
		}
	})
}

// The methods below implement cache.ReflectorStore, which is untyped.

func (f *feed[O, R]) Add(o any) error { return f.Update(o) }
func (f *feed[O, R]) Resync() error   { return nil }

func (f *feed[O, R]) Update(o any) error {
	i := o.(*item[R])
	f.update(func(c *model.Cluster) { f.put(c, i.name, i.record) })
	return nil
}

func (f *feed[O, R]) Delete(o any) error {
	f.update(func(c *model.Cluster) { f.put(c, o.(*item[R]).name, nil) })
	return nil
}

func (f *feed[O, R]) Replace(items []any, _ string) error {
	records := make(map[cache.ObjectName]*R, len(items))
	for _, o := range items {
		i := o.(*item[R])
		records[i.name] = i.record
	}
	f.replace(records)
	f.behind.Store(false)
	f.synced()
	return nil
}
