package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/warning"

	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/internal/storage/store"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type dryRunKey struct{}

// DryRun returns a context under which Declarations stores nothing, but answers as if it had.
// The generic registry's own dry run would neither compute a status nor create over a derived object.
func DryRun(ctx context.Context) context.Context { return context.WithValue(ctx, dryRunKey{}, true) }

func isDryRun(ctx context.Context) bool { return ctx.Value(dryRunKey{}) != nil }

// Declarations is the storage of a writable resource. Reads go to the store. A write goes
//
//	lock the key -> store the declaration -> change the model -> publish -> answer -> unlock
//
// so it is durable and visible before it is acknowledged, and writes to one object are serial.
type Declarations[T any, P Pointer[T]] struct {
	*store.Store
	engine *Engine
	output *output
	table  *records.Table[model.Declaration[T]]
	get    func(*model.Cluster, types.NamespacedName) model.Stored[model.Declaration[T]]
	set    func(*model.Cluster, types.NamespacedName, model.Stored[model.Declaration[T]])
	// serial orders all writes, for a kind whose objects are validated against each other. It may be nil.
	serial *sync.Mutex
	// clearStatus removes what is computed from an object.
	clearStatus func(P)
	// foresee does slow work for an object that is about to be declared, and returns a way to put the result in the model. It may be nil.
	foresee func(context.Context, P) (set func(*model.Cluster) (undo func()))
	// warn lists what is surprising about a newly declared spec.
	warn func(*model.Cluster, types.NamespacedName, time.Time) []string
	// deleting is told who deletes an object, before it goes. It may be nil.
	deleting func(ctx context.Context, key types.NamespacedName, user string) error
}

// open completes the declarations of a resource, and has the engine load them.
func (d *Declarations[T, P]) open(e *Engine, resource string) *Declarations[T, P] {
	d.engine, d.output, d.Store = e, e.output(resource), e.Store(resource)
	d.table = newTable(e, strings.TrimSuffix(resource, "s"), d.set)
	return d
}

// newTable returns a table whose records are kept in the model.
func newTable[V any](e *Engine, name string, set func(*model.Cluster, types.NamespacedName, model.Stored[V])) *records.Table[V] {
	t := records.NewTable(name, e.config.ConfigMaps, func(key types.NamespacedName, value *V, fault string) {
		e.Update(func(c *model.Cluster) { set(c, key, model.Stored[V]{Value: value, Fault: fault}) })
	})
	e.loaders = append(e.loaders, t.Run)
	return t
}

// Suppose calls read with the model as it would be if object were declared.
func (d *Declarations[T, P]) Suppose(object P, read func(*model.Cluster)) {
	key := types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
	d.engine.settle(func(c *model.Cluster) {
		defer d.set(c, key, d.get(c, key))
		d.set(c, key, model.Stored[model.Declaration[T]]{Value: &model.Declaration[T]{Object: *object}})
		read(c)
	})
}

// write is one request's hold on an object.
type write[T any, P Pointer[T]] struct {
	key types.NamespacedName
	// published is nil if the object does not exist, and stored if it is not declared.
	published P
	stored    *model.Declaration[T]
	save      records.Save[model.Declaration[T]]
}

func (d *Declarations[T, P]) locked(ctx context.Context, storeKey string, do func(write[T, P]) error) error {
	if d.serial != nil {
		d.serial.Lock()
		defer d.serial.Unlock()
	}
	w := write[T, P]{key: d.output.objectKey(storeKey)}
	err := d.table.Edit(ctx, w.key, func(stored *model.Declaration[T], save records.Save[model.Declaration[T]]) error {
		if err := d.engine.flush(); err != nil {
			return err
		}
		w.published, _ = d.Peek(storeKey).(P)
		w.stored, w.save = stored, save
		return do(w)
	})
	if _, unreadable := errors.AsType[*records.UnreadableError](err); unreadable {
		return apierrors.NewForbidden(v1alpha1.Resource(d.output.resource), w.key.Name, err)
	}
	if errors.Is(err, records.ErrTooLarge) {
		return apierrors.NewRequestEntityTooLargeError(err.Error() + "; shorten the object's annotations")
	}
	return err
}

// Create implements storage.Interface. Over a derived object it succeeds, and keeps the identity that others may refer to.
func (d *Declarations[T, P]) Create(ctx context.Context, key string, object, out runtime.Object, _ uint64) error {
	return d.locked(ctx, key, func(w write[T, P]) error {
		if w.stored != nil {
			return storage.NewKeyExistsError(key, 0)
		}
		created := object.DeepCopyObject().(P)
		if created.GetResourceVersion() != "" {
			return apierrors.NewBadRequest("metadata.resourceVersion must be empty in an object to be created")
		}
		if w.published != nil {
			created.SetUID(w.published.GetUID())
			created.SetCreationTimestamp(w.published.GetCreationTimestamp())
			created.SetGeneration(w.published.GetGeneration() + 1)
		}
		return d.declare(ctx, w, created, out)
	})
}

// GuaranteedUpdate implements storage.Interface. An update that changes a derived object declares it.
func (d *Declarations[T, P]) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, tryUpdate storage.UpdateFunc, _ runtime.Object) error {
	return d.locked(ctx, key, func(w write[T, P]) error {
		current := P(new(T))
		if w.published != nil {
			store.CopyInto(current, w.published)
		} else if !ignoreNotFound {
			return storage.NewKeyNotFoundError(key, 0)
		}
		version, err := d.Versioner().ObjectResourceVersion(current)
		if err != nil {
			return err
		}
		if err := preconditions.Check(key, current); err != nil {
			return err
		}
		updated, _, err := tryUpdate(current, storage.ResponseMeta{ResourceVersion: version})
		if err != nil {
			return err
		}
		if w.published != nil && equality.Semantic.DeepEqual(d.strip(w, updated), d.strip(w, w.published)) {
			store.CopyInto(out, w.published)
			return nil
		}
		if err := d.noteDeleter(ctx, w, updated.(P).GetDeletionTimestamp() != nil); err != nil {
			return err
		}
		return d.declare(ctx, w, updated, out)
	})
}

// strip returns the part of an object that a user decides.
func (d *Declarations[T, P]) strip(w write[T, P], object runtime.Object) P {
	stripped := object.DeepCopyObject().(P)
	d.clearStatus(stripped)
	stripped.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	stripped.SetResourceVersion("")
	maps.DeleteFunc(stripped.GetLabels(), func(label, _ string) bool {
		return v1alpha1.ComputedLabel(label) || label == bookkeeping.ExcludeFromBackup && w.published != nil && !declared.Is(w.published)
	})
	return stripped
}

func (d *Declarations[T, P]) declare(ctx context.Context, w write[T, P], object, out runtime.Object) error {
	stripped := d.strip(w, object)
	declaration := &model.Declaration[T]{Object: *stripped, User: userOf(ctx)}
	if w.stored != nil && P(&w.stored.Object).GetGeneration() == stripped.GetGeneration() {
		declaration.User = w.stored.User
	}
	if w.stored == nil {
		if err := d.refuseTerminating(w.key); err != nil {
			return err
		}
	}
	previewed, foreseen := d.preview(ctx, w, stripped)
	if isDryRun(ctx) {
		store.CopyInto(out, previewed)
		return nil
	}
	if err := w.save(declaration); err != nil {
		return err
	}
	d.engine.settle(func(c *model.Cluster) { foreseen(c) })
	if err := d.engine.flush(); err != nil {
		return err
	}
	store.CopyInto(out, d.Peek(d.output.storeKey(w.key)))
	return nil
}

// refuseTerminating covers declaring by update, which admission lets through.
func (d *Declarations[T, P]) refuseTerminating(key types.NamespacedName) (err error) {
	d.engine.Read(func(c *model.Cluster) {
		if namespace := c.Namespace(key.Namespace); namespace != nil && namespace.Terminating {
			err = apierrors.NewForbidden(v1alpha1.Resource(d.output.resource), key.Name, fmt.Errorf("namespace %s is being deleted", key.Namespace))
		}
	})
	return err
}

// preview derives an object as if it were declared, and sends the caller the warnings about a new spec.
func (d *Declarations[T, P]) preview(ctx context.Context, w write[T, P], object P) (derived Object, foreseen func(*model.Cluster) func()) {
	now, newSpec := d.engine.Now(), w.published == nil || w.published.GetGeneration() != object.GetGeneration()
	foreseen = func(*model.Cluster) func() { return func() {} }
	if newSpec && d.foresee != nil {
		foreseen = d.foresee(ctx, object)
	}
	var warnings []string
	d.Suppose(object, func(c *model.Cluster) {
		defer foreseen(c)()
		if derived = d.output.derive(c, w.key, now); newSpec {
			warnings = d.warn(c, w.key, now)
		}
	})
	for _, text := range warnings {
		warning.AddWarning(ctx, "", table.Printable(text))
	}
	var previous Object
	if w.published != nil {
		previous = w.published
		derived.SetResourceVersion(previous.GetResourceVersion())
	}
	d.output.stampConditions(derived, previous, now)
	return derived, foreseen
}

// Delete implements storage.Interface. If the object's source lives on, it is back, with a new UID, by the time Delete returns.
func (d *Declarations[T, P]) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions) error {
	return d.locked(ctx, key, func(w write[T, P]) error {
		if w.published == nil {
			return storage.NewKeyNotFoundError(key, 0)
		}
		store.CopyInto(out, w.published)
		if err := preconditions.Check(key, out); err != nil {
			return err
		}
		if err := validate(ctx, out); err != nil || isDryRun(ctx) {
			return err
		}
		// The ledger must have forgotten the UID that the object had while it was derived, or a crash could bring that back.
		identities := d.engine.identities
		if err := errors.Join(identities.Sync(ctx), d.noteDeleter(ctx, w, true)); err != nil {
			return apierrors.NewInternalError(err)
		}
		if err := w.save(nil); err != nil {
			return err
		}
		if err := d.engine.flush(); err != nil {
			return err
		}
		_ = identities.Sync(ctx) // The deletion stands. The engine tries again, and reports a failure.
		return d.engine.flush()
	})
}

func (d *Declarations[T, P]) noteDeleter(ctx context.Context, w write[T, P], deletes bool) error {
	if !deletes || d.deleting == nil || isDryRun(ctx) || w.published.GetDeletionTimestamp() != nil {
		return nil
	}
	return d.deleting(ctx, w.key, userOf(ctx))
}

func userOf(ctx context.Context) string {
	if user, ok := request.UserFrom(ctx); ok {
		return user.GetName()
	}
	return ""
}
