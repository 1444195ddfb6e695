package engine

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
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
type Declarations struct {
	*store.Store
	engine *Engine
	output *output
	table  *records.Table[records.Declaration]
	// serial orders all writes of a kind that asks for that.
	serial sync.Mutex
	// foresee does slow work for an object that is about to be declared, and returns a way to put the result in the model. It may be nil.
	foresee func(context.Context, kinds.Object) (set func(*model.Cluster))
	// deleting is told who deletes an object, before it goes. It may be nil.
	deleting func(ctx context.Context, key kinds.Key, user string) error
}

func newDeclarations(e *Engine, o *output) *Declarations {
	return &Declarations{Store: o.store, engine: e, output: o, table: newTable(e, records.DeclarationsOf(o.Kind))}
}

// write is one request's hold on an object.
type write struct {
	key kinds.Key
	// published is nil if the object does not exist, and stored if it is not declared.
	published kinds.Object
	stored    *records.Declaration
	save      records.Save[records.Declaration]
}

// publish brings an object up to date, whether or not it is resting. Its kind's others in its namespace go with it,
// since a write can make one of those come or go.
func (d *Declarations) publish(key kinds.Key) error {
	_, err := d.engine.flush(func(o *output, other kinds.Key) bool {
		return o == d.output && (other == key || o.Namespaced && other.Namespace == key.Namespace)
	})
	return err
}

func (d *Declarations) locked(ctx context.Context, storeKey string, do func(write) error) error {
	if d.output.Writable.Serial {
		d.serial.Lock()
		defer d.serial.Unlock()
	}
	w := write{key: d.output.objectKey(storeKey)}
	err := d.table.Edit(ctx, w.key, func(stored *records.Declaration, save records.Save[records.Declaration]) error {
		if err := d.publish(w.key); err != nil {
			return err
		}
		w.published, _ = d.Peek(storeKey).(kinds.Object)
		w.stored, w.save = stored, save
		return do(w)
	})
	if _, unreadable := errors.AsType[*records.UnreadableError](err); unreadable {
		return apierrors.NewForbidden(v1alpha1.Resource(d.output.Plural), w.key.Name, err)
	}
	if _, full := errors.AsType[*records.FullError](err); full {
		return apierrors.NewForbidden(v1alpha1.Resource(d.output.Plural), w.key.Name, err)
	}
	if errors.Is(err, records.ErrTooLarge) {
		return apierrors.NewRequestEntityTooLargeError(err.Error() + "; shorten the object's annotations")
	}
	return err
}

// Create implements storage.Interface. Over a derived object it succeeds, and keeps the identity that others may refer to.
func (d *Declarations) Create(ctx context.Context, key string, object, out runtime.Object, _ uint64) error {
	return d.locked(ctx, key, func(w write) error {
		if w.stored != nil {
			return storage.NewKeyExistsError(key, 0)
		}
		created := object.DeepCopyObject().(kinds.Object)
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
func (d *Declarations) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, tryUpdate storage.UpdateFunc, _ runtime.Object) error {
	return d.locked(ctx, key, func(w write) error {
		current := d.output.New()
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
		if err := d.noteDeleter(ctx, w, updated.(kinds.Object).GetDeletionTimestamp() != nil); err != nil {
			return err
		}
		return d.declare(ctx, w, updated, out)
	})
}

// Delete implements storage.Interface. If the object's source lives on, it is back, with a new UID, by the time Delete returns.
func (d *Declarations) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions) error {
	return d.locked(ctx, key, func(w write) error {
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
		if err := d.publish(w.key); err != nil {
			return err
		}
		_ = identities.Sync(ctx) // The deletion stands. The engine tries again, and reports a failure.
		return d.publish(w.key)
	})
}

// Deleted returns the UID of the declaration whose place a derived object took while this replica led, or "".
func (d *Declarations) Deleted(key kinds.Key) types.UID {
	d.engine.publishing.Lock()
	defer d.engine.publishing.Unlock()
	return d.output.reverted[key]
}

func (d *Declarations) noteDeleter(ctx context.Context, w write, deletes bool) error {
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
