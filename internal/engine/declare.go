package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/warning"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/internal/storage/store"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// strip returns the part of an object that a user decides.
func (d *Declarations) strip(w write, object runtime.Object) kinds.Object {
	stripped := object.DeepCopyObject().(kinds.Object)
	d.output.Writable.ClearStatus(stripped)
	stripped.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	stripped.SetResourceVersion("")
	maps.DeleteFunc(stripped.GetLabels(), func(label, _ string) bool {
		return v1alpha1.ComputedLabel(label) || label == bookkeeping.ExcludeFromBackup && w.published != nil && !declared.Is(w.published)
	})
	return stripped
}

// declare stores an object, and answers with it as it is then published.
func (d *Declarations) declare(ctx context.Context, w write, object, out runtime.Object) error {
	stripped := d.strip(w, object)
	declaration, err := d.encode(ctx, w, stripped)
	if err != nil {
		return err
	}
	if w.stored == nil {
		if err := d.refuseTerminating(w.key); err != nil {
			return err
		}
	}
	release, err := d.table.Reserve(w.key, declaration)
	if err != nil {
		return err
	}
	if isDryRun(ctx) {
		release()
	} else {
		defer release()
	}

	newSpec := w.published == nil || w.published.GetGeneration() != stripped.GetGeneration()
	foreseen := func(*model.Cluster) {}
	if newSpec && d.foresee != nil {
		foreseen = d.foresee(ctx, stripped)
	}
	previewed := d.preview(ctx, w, stripped, newSpec, foreseen)
	if isDryRun(ctx) {
		store.CopyInto(out, previewed)
		return nil
	}
	if err := w.save(declaration); err != nil {
		return err
	}
	d.engine.settle(foreseen)
	if err := d.publish(w.key); err != nil {
		return err
	}
	store.CopyInto(out, d.Peek(d.output.storeKey(w.key)))
	return nil
}

// encode returns the record of an object, and refuses one that could not be read back.
func (d *Declarations) encode(ctx context.Context, w write, object kinds.Object) (*records.Declaration, error) {
	declaration := &records.Declaration{User: userOf(ctx)}
	if w.stored != nil && w.published != nil && w.published.GetGeneration() == object.GetGeneration() {
		declaration.User = w.stored.User
	}
	var err error
	if declaration.Object, err = json.Marshal(object); err == nil && len(declaration.Object) <= records.MaxBytes {
		err = d.table.Check(w.key, declaration)
	}
	if err != nil {
		fault := field.Invalid(field.NewPath("metadata"), field.OmitValueType{}, "the object could not be read back once stored: "+limits.Shorten(err.Error(), 300))
		return nil, apierrors.NewInvalid(v1alpha1.SchemeGroupVersion.WithKind(d.output.Kind.Kind).GroupKind(), w.key.Name, field.ErrorList{fault})
	}
	return declaration, nil
}

// refuseTerminating covers declaring by update, which admission lets through.
func (d *Declarations) refuseTerminating(key kinds.Key) (err error) {
	d.engine.Read(func(c *model.Cluster) {
		if namespace := c.Scaling.Namespaces.Get("", key.Namespace); namespace != nil && namespace.Terminating {
			err = apierrors.NewForbidden(v1alpha1.Resource(d.output.Plural), key.Name, fmt.Errorf("namespace %s is being deleted", key.Namespace))
		}
	})
	return err
}

// preview derives an object in a draft of the model in which it is declared, and sends the caller the warnings about a new spec.
func (d *Declarations) preview(ctx context.Context, w write, object kinds.Object, newSpec bool, foreseen func(*model.Cluster)) (derived kinds.Object) {
	now := d.engine.Now()
	var warnings []string
	d.engine.Read(func(c *model.Cluster) {
		draft := d.output.Writable.Suppose(c, object)
		foreseen(draft)
		derived = d.output.Derive(draft, w.key, now)
		if newSpec {
			warnings = d.output.Writable.Warn(draft, w.key, now)
		}
	})
	for _, text := range warnings {
		warning.AddWarning(ctx, "", table.Printable(text))
	}
	if w.published != nil {
		derived.SetResourceVersion(w.published.GetResourceVersion())
	}
	d.output.Stamp(derived, w.published, now)
	return derived
}
