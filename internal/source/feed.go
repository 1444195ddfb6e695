package source

import (
	"context"
	"hash/maphash"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/model"
)

// readAhead spares the reflector a wake-up for each object of a streamed list.
const readAhead = 256

// runner is a feed without its types.
type runner interface {
	// run follows the resource until ctx ends, and tells health how that goes.
	run(ctx context.Context, health *health)
	// clear takes the records out of the model, after run has returned.
	clear()
}

// feed follows one resource. It is the source and the store of one of client-go's reflectors, with no
// informer's cache: each object is cut down to a record the moment it is decoded, whether it
// comes in a stream or in a page of a list, so whole objects never pile up.
type feed[R any] struct {
	row    *input
	from   client
	record func(object) (*R, error)
	set    func(c *model.Cluster, before, after *R)
	batch  func(c *model.Cluster, sets func())

	health *health
	// records is guarded by the model's lock.
	records map[nameDigest]*R
}

// nameDigest stands for a name, and takes a quarter of the memory. The seed is secret, so two
// names have the same only by chance: for a new pod among 150,000, a chance of one in 10^14.
type nameDigest uint64

var digestSeed = maphash.MakeSeed()

func digestOf(name cache.ObjectName) nameDigest {
	return nameDigest(maphash.Comparable(digestSeed, name))
}

func (r records[T, O, R]) feed(row *input, from client) runner {
	return &feed[R]{row: row, from: from, record: r.record, set: r.set, batch: r.batch, records: map[nameDigest]*R{}}
}

func (f *feed[R]) run(ctx context.Context, health *health) {
	f.health = health
	source := &cache.ListWatch{ListWithContextFunc: f.listCompact, WatchFuncWithContext: f.watchCompact}
	cache.NewReflectorWithOptions(source, nil, f, cache.ReflectorOptions{
		Name: string(f.row.name), TypeDescription: string(f.row.name),
		// The default backs off to half a minute, for which every answer would be stale after the host returns.
		Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 5, Cap: 3 * time.Second},
	}).RunWithContext(ctx)
}

func (f *feed[R]) clear() { f.replace(nil) }

// item carries a record through the reflector, which needs an object with a name and a version.
type item[R any] struct {
	name    cache.ObjectName
	version string
	record  *R
	// broken is set if the object could not be compacted.
	broken bool
}

func (i *item[R]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (i *item[R]) DeepCopyObject() runtime.Object   { return new(*i) }
func (i *item[R]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.name.Namespace, Name: i.name.Name, ResourceVersion: i.version}
}

func (f *feed[R]) item(ctx context.Context, o object) *item[R] {
	f.health.arrivals.Add(1)
	record, err := f.record(o)
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot read an object", "input", f.row.name, "object", klog.KObj(o))
	}
	return &item[R]{name: cache.MetaObjectToName(o), version: o.GetResourceVersion(), record: record, broken: err != nil}
}

// listCompact serves hosts that cannot stream a list. It ignores the version
// asked for, since the host's cache would answer that with everything at once.
func (f *feed[R]) listCompact(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	f.health.loading(false)
	all := &metainternalversion.List{}
	opts := f.row.selection()
	opts.Limit = pageSize
	for {
		page, err := f.from.list(ctx, opts)
		if err == nil {
			err = meta.EachListItem(page, func(o runtime.Object) error {
				all.Items = append(all.Items, f.item(ctx, o.(object)))
				return nil
			})
		}
		if err != nil {
			f.health.failed("list", err)
			return nil, err
		}
		listed := page.(metav1.ListInterface)
		all.ResourceVersion, opts.Continue = listed.GetResourceVersion(), listed.GetContinue()
		if opts.Continue == "" {
			return all, nil
		}
	}
}

func (f *feed[R]) watchCompact(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	opts.FieldSelector = f.row.selection().FieldSelector
	source, err := f.from.watch(ctx, opts)
	switch {
	case opts.SendInitialEvents != nil:
		// A host may refuse to stream a list. The plain list that follows shows whether more is wrong.
		f.health.loading(err == nil)
	case err == nil:
		f.health.following()
	case apierrors.IsTooManyRequests(err):
		f.health.loading(false)
	default:
		f.health.failed("watch", err)
	}
	if err != nil {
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
					f.health.behind.Store(true)
				}
				if o, ok := event.Object.(object); ok && event.Type != watch.Bookmark && event.Type != watch.Error {
					event.Object = f.item(ctx, o)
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

func (f *feed[R]) put(c *model.Cluster, i *item[R]) {
	f.health.setBroken(c, i.name, i.broken)
	if !i.broken {
		f.keep(c, digestOf(i.name), i.record)
	}
}

// keep replaces a record. after is nil for one that is gone.
func (f *feed[R]) keep(c *model.Cluster, name nameDigest, after *R) {
	before := f.records[name]
	if reflect.DeepEqual(before, after) {
		return
	}
	if after == nil {
		delete(f.records, name)
	} else {
		f.records[name] = after
	}
	f.set(c, before, after)
}

func (f *feed[R]) replace(items []any) {
	present := sync.OnceValue(func() map[nameDigest]bool {
		names := make(map[nameDigest]bool, len(items))
		for _, o := range items {
			names[digestOf(o.(*item[R]).name)] = true
		}
		return names
	})
	f.health.update(func(c *model.Cluster) {
		for name := range f.records {
			if !present()[name] {
				f.keep(c, name, nil)
			}
		}
		for name := range f.health.broken {
			if !present()[digestOf(name)] {
				f.health.setBroken(c, name, false)
			}
		}
		f.batch(c, func() {
			for _, o := range items {
				f.put(c, o.(*item[R]))
			}
		})
	})
}

// The methods below implement cache.ReflectorStore, which is untyped.

func (f *feed[R]) Add(o any) error { return f.Update(o) }
func (f *feed[R]) Resync() error   { return nil }

func (f *feed[R]) Update(o any) error {
	f.health.update(func(c *model.Cluster) { f.put(c, o.(*item[R])) })
	return nil
}

func (f *feed[R]) Delete(o any) error { return f.Update(&item[R]{name: o.(*item[R]).name}) }

func (f *feed[R]) Replace(items []any, _ string) error {
	f.replace(items)
	f.health.loaded()
	return nil
}
