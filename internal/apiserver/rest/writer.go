package rest

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/apiserver/pkg/util/dryrun"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/headroom-dev/headroom/internal/apiserver/scheme"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Writer serves every verb.
type Writer struct {
	*Reader
	undeletable func(runtime.Object) string
	inUse       func(runtime.Object) error
	deleted     func(kinds.Key) types.UID
}

var _ interface {
	rest.StandardStorage
	rest.ResetFieldsStrategy
} = (*Writer)(nil)

// NewWriter serves a resource from an engine's declarations.
func NewWriter[P kinds.Object, Spec, Status any](resource Resource, rules Rules[P, Spec, Status], backend *engine.Declarations) *Writer {
	w := &Writer{Reader: NewReader(resource, backend), deleted: backend.Deleted, undeletable: func(o runtime.Object) string { return rules.Undeletable(o.(P)) }}
	if rules.InUse != nil {
		w.inUse = func(o runtime.Object) error { return rules.InUse(o.(P)) }
	}
	s := strategy[P, Spec, Status]{scheme.Scheme, names.SimpleNameGenerator, rules, resource.Namespaced}
	w.store.CreateStrategy, w.store.UpdateStrategy, w.store.DeleteStrategy, w.store.ResetFieldsStrategy = s, s, s, s
	w.store.SingularQualifiedResource = v1alpha1.Resource(resource.Singular)
	w.store.ObjectNameFunc = func(o runtime.Object) (string, error) { return o.(P).GetName(), nil }
	w.store.EnableGarbageCollection = true
	return w
}

// passDryRun moves a dry run from a copy of a request's options into its context.
func passDryRun(ctx context.Context, option *[]string) context.Context {
	if !dryrun.IsDryRun(*option) {
		return ctx
	}
	*option = nil
	return engine.DryRun(ctx)
}

// GetResetFields implements rest.ResetFieldsStrategy.
func (w *Writer) GetResetFields() map[fieldpath.APIVersion]*fieldpath.Set {
	return w.store.GetResetFields()
}

// Create implements rest.Creater.
func (w *Writer) Create(ctx context.Context, object runtime.Object, validate rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	if err := refuseManyFaults(object); err != nil {
		return nil, err
	}
	options = options.DeepCopy()
	return w.store.Create(passDryRun(ctx, &options.DryRun), object, validate, options)
}

// Update implements rest.Updater, and through it patch and apply.
func (w *Writer) Update(ctx context.Context, name string, info rest.UpdatedObjectInfo, validateCreate rest.ValidateObjectFunc,
	validateUpdate rest.ValidateObjectUpdateFunc, forceAllowCreate bool, options *metav1.UpdateOptions) (runtime.Object, bool, error) {
	options = options.DeepCopy()
	return w.store.Update(passDryRun(ctx, &options.DryRun), name, checkedUpdate{info}, validateCreate, validateUpdate, forceAllowCreate, options)
}

// deletable refuses an object that is derived or in use. The registry calls it under the object's
// lock, also where a deletion starts as an update that adds a finalizer.
func (w *Writer) deletable(validate rest.ValidateObjectFunc, refusal func(runtime.Object) error) rest.ValidateObjectFunc {
	return func(ctx context.Context, object runtime.Object) error {
		if !declared.Is(object.(metav1.Object)) {
			return refusal(object)
		}
		if w.inUse != nil {
			if err := w.inUse(object); err != nil {
				return apierrors.NewForbidden(w.store.DefaultQualifiedResource, object.(metav1.Object).GetName(), err)
			}
		}
		return validate(ctx, object)
	}
}

// Delete implements rest.GracefulDeleter.
//
// To delete a declaration again succeeds, and names the UID that is gone. After a 404, kubectl would wait for ever for the derived object to go.
func (w *Writer) Delete(ctx context.Context, name string, validate rest.ValidateObjectFunc, options *metav1.DeleteOptions) (runtime.Object, bool, error) {
	options = options.DeepCopy()
	var gone types.UID
	result, deleted, err := w.store.Delete(passDryRun(ctx, &options.DryRun), name, w.deletable(validate, func(object runtime.Object) error {
		gone = w.deleted(kinds.KeyOf(object.(metav1.Object)))
		refusal := apierrors.NewMethodNotSupported(w.store.DefaultQualifiedResource, "delete")
		refusal.ErrStatus.Message = fmt.Sprintf("%s %q is derived, so there is no declaration to delete: %s", w.resource.Singular, name, w.undeletable(object))
		return refusal
	}), options)
	if gone == "" || !apierrors.IsMethodNotSupported(err) {
		return result, deleted, err
	}
	warning.AddWarning(ctx, "", table.Printable(fmt.Sprintf("the declaration of %s %q was deleted already; what is left is derived, and stays", w.resource.Singular, name)))
	details := &metav1.StatusDetails{Name: name, Group: v1alpha1.GroupName, Kind: w.resource.Plural, UID: gone}
	return &metav1.Status{Status: metav1.StatusSuccess, Details: details}, true, nil
}

// DeleteCollection implements rest.CollectionDeleter. It skips derived objects.
func (w *Writer) DeleteCollection(ctx context.Context, validate rest.ValidateObjectFunc, options *metav1.DeleteOptions,
	listOptions *metainternalversion.ListOptions) (runtime.Object, error) {
	options, listOptions = options.DeepCopy(), listOptions.DeepCopy()
	selector := labels.SelectorFromValidatedSet(labels.Set{v1alpha1.LabelDeclared: "true"})
	if listOptions.LabelSelector != nil {
		requirements, _ := listOptions.LabelSelector.Requirements()
		selector = selector.Add(requirements...)
	}
	listOptions.LabelSelector = selector
	return w.store.DeleteCollection(passDryRun(ctx, &options.DryRun), w.deletable(validate, func(object runtime.Object) error {
		return apierrors.NewNotFound(w.store.DefaultQualifiedResource, object.(metav1.Object).GetName())
	}), options, listOptions)
}
