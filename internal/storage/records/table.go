// Package records stores values as JSON, one to a ConfigMap, by compare-and-swap.
package records

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/storage/queue"
)

// writeTimeout bounds a write. A caller who hangs up does not cut it short, since its outcome would then be unknown.
const writeTimeout = 20 * time.Second

// rereaders is more than one because each waits for whoever works on its record.
const rereaders = 8

var errStale = errors.New("the record changed since it was read")

// Listener is told a record's new value, which is nil if it is gone or if fault is not empty.
// Calls for one key come in order. The value must not be changed.
type Listener[T any] func(key types.NamespacedName, value *T, fault string)

// Table is a set of records, mirrored in memory.
//
// It is meant to have one writer, but the host has the last word: a record that
// is restored, repaired or deleted by hand is picked up, and never overwritten.
type Table[T any] struct {
	// Check says why a value makes no sense. Such a record counts as unreadable, and is never saved. It may be nil, and is set before Run.
	Check func(key types.NamespacedName, value *T) error

	name   string
	client corev1client.ConfigMapInterface
	notify Listener[T]
	// locks orders all work on one ConfigMap.
	locks locks

	mu       sync.Mutex
	mirror   map[string]*corev1.ConfigMap
	accounts accounts
}

// NewTable returns a table in client's namespace. Its name starts the names of its ConfigMaps.
func NewTable[T any](name string, client corev1client.ConfigMapInterface, notify Listener[T]) *Table[T] {
	return &Table[T]{name: name, client: client, notify: notify, mirror: map[string]*corev1.ConfigMap{}}
}

// Run follows the host until ctx ends, and calls loaded once the listener has heard of every record.
func (t *Table[T]) Run(ctx context.Context, loaded func()) {
	// An event can be older than our own last write, so it only prompts a fresh read.
	suspects := queue.New[string](t.name + "-records")
	suspect := func(object any, deleted bool) {
		name, _ := cache.DeletionHandlingObjectToName(object)
		known := t.mirrored(name.Name)
		if deleted && known != nil || !deleted && (known == nil || known.ResourceVersion != object.(*corev1.ConfigMap).ResourceVersion) {
			suspects.Add(name.Name)
		}
	}
	only := Label + "=" + t.name
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &corev1.ConfigMap{},
		ListerWatcher: &cache.ListWatch{
			// With no version, the list holds every write that an earlier process acknowledged.
			ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
				return t.client.List(ctx, metav1.ListOptions{LabelSelector: only})
			},
			WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
				opts.LabelSelector = only
				return t.client.Watch(ctx, opts)
			},
		},
		Handler: cache.ResourceEventHandlerDetailedFuncs{
			AddFunc: func(object any, initial bool) {
				if configMap := object.(*corev1.ConfigMap); initial {
					t.adopt(ctx, configMap.Name, configMap)
				} else {
					suspect(object, false)
				}
			},
			UpdateFunc: func(_, object any) { suspect(object, false) },
			DeleteFunc: func(object any) { suspect(object, true) },
		},
	})
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { informer.RunWithContext(ctx) })
	if !cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
		return
	}
	loaded()
	suspects.Run(ctx, rereaders, func(ctx context.Context, name string) error {
		unlock, err := t.locks.lock(ctx, name)
		if err != nil {
			return err
		}
		defer unlock()
		return t.refresh(ctx, name)
	})
}

func (t *Table[T]) mirrored(name string) *corev1.ConfigMap {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mirror[name]
}

func (t *Table[T]) refresh(ctx context.Context, name string) error {
	configMap, err := t.client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		configMap, err = nil, nil
	}
	if err == nil {
		t.adopt(ctx, name, configMap)
	}
	return err
}

// adopt takes the host's copy of a ConfigMap, which is nil if there is none.
func (t *Table[T]) adopt(ctx context.Context, name string, configMap *corev1.ConfigMap) {
	t.mu.Lock()
	before := t.mirror[name]
	t.accounts.set(name, shareOf(t.name, configMap))
	t.mirror[name] = configMap
	if configMap == nil {
		delete(t.mirror, name)
	}
	t.mu.Unlock()

	var value *T
	var fault string
	if configMap != nil {
		var err error
		if value, err = read(t.name, configMap, t.Check); err != nil {
			klog.FromContext(ctx).Error(err, "A record is unreadable")
			fault = err.Error()
		}
	}
	for _, known := range []*corev1.ConfigMap{configMap, before} {
		if known == nil {
			continue
		}
		if key, ok := keyOf(t.name, known); ok {
			t.notify(key, value, fault)
			return
		}
	}
}

// Save stores a record's value, or deletes the record if that is nil. When it
// returns nil, the value is durable and the listener has heard of it.
type Save[T any] func(value *T) error

// Edit calls edit with its own copy of a record's value, or nil, while no one
// else works on that record. edit must return save's errors; it is called again
// if one shows that the record was changed from outside.
func (t *Table[T]) Edit(ctx context.Context, key types.NamespacedName, edit func(current *T, save Save[T]) error) error {
	name := configMapName(t.name, key)
	unlock, err := t.locks.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	for ctx.Err() == nil {
		var current *T
		if configMap := t.mirrored(name); configMap != nil {
			var err error
			if current, err = read(t.name, configMap, t.Check); err != nil {
				return err
			}
		}
		if err := edit(current, func(value *T) error { return t.save(ctx, key, value) }); !errors.Is(err, errStale) {
			return err
		}
		if err := t.refresh(ctx, name); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *Table[T]) save(ctx context.Context, key types.NamespacedName, value *T) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	name := configMapName(t.name, key)
	before := t.mirrored(name)
	var after *corev1.ConfigMap
	var err error
	if value != nil && t.Check != nil {
		if err := t.Check(key, value); err != nil {
			return fmt.Errorf("not storing ConfigMap %s, which would make no sense: %w", name, err)
		}
	}
	if value != nil {
		if after, err = encode(before, t.name, key, value); err != nil {
			return err
		}
	}
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil:
		after, err = t.client.Create(ctx, after, metav1.CreateOptions{})
	case after == nil:
		err = t.client.Delete(ctx, name, *metav1.NewRVDeletionPrecondition(before.ResourceVersion))
	default:
		after, err = t.client.Update(ctx, after, metav1.UpdateOptions{})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || before != nil && apierrors.IsNotFound(err) {
		return errStale
	}
	if err != nil {
		// Not wrapped: the host's status is about a ConfigMap, and must not pass for an answer about the caller's object.
		return errors.New("storing ConfigMap " + name + ": " + err.Error())
	}
	t.adopt(ctx, name, after)
	return nil
}
