// Package poolset serves PoolSets.
package poolset

import (
	"context"
	"slices"

	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type poolSet = *v1alpha1.PoolSet

// storage adds to the usual verbs the check of the caller's own rights, and the care of the controller's finalizer.
type storage struct {
	*rest.Writer
	engine *engine.Engine
	rights rights
}

var _ apirest.StandardStorage = (*storage)(nil)

// NewREST serves an engine's PoolSets. access says whether a user could do by hand what a set does.
func NewREST(e *engine.Engine, access authorizer.Authorizer) apirest.Storage {
	s := &storage{engine: e, rights: rights{access}}
	s.Writer = rest.NewWriter(rest.ResourceOf(poolset.Kind), rest.Rules[poolSet, v1alpha1.PoolSetSpec, v1alpha1.PoolSetStatus]{
		Parts:    func(set poolSet) (*v1alpha1.PoolSetSpec, *v1alpha1.PoolSetStatus) { return &set.Spec, &set.Status },
		Validate: s.validate,
		Undeletable: func(poolSet) string {
			return "repair or delete the ConfigMap that its RecordsReadable condition names"
		},
	}, e.Declarations(poolset.Kind.Plural))
	return s
}

func (s *storage) validate(_ context.Context, set, old poolSet) field.ErrorList {
	faults := validation.ValidatePoolSet(set)
	if old != nil {
		if set.Spec.TemplateRef.Kind != old.Spec.TemplateRef.Kind {
			faults = append(faults, field.Forbidden(field.NewPath("spec", "templateRef", "kind"), "cannot be changed; make another PoolSet, and then delete this one"))
		}
		return faults
	}
	var all model.Shelf[model.PoolSet]
	s.engine.Read(func(c *model.Cluster) { all = c.PoolSets.Shelf })
	if all.Get(set.Namespace, set.Name) == nil && len(slices.Collect(all.In(set.Namespace))) >= limits.NamespacePoolSets.Max {
		faults = append(faults, field.Forbidden(field.NewPath("metadata", "namespace"), limits.NamespacePoolSets.String()))
	}
	return faults
}

// Create implements rest.Creater.
func (s *storage) Create(ctx context.Context, object runtime.Object, admit apirest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	return s.Writer.Create(ctx, object, after(s.rights.toCreate, admit), options)
}

// Update implements rest.Updater.
func (s *storage) Update(ctx context.Context, name string, info apirest.UpdatedObjectInfo, admitCreate apirest.ValidateObjectFunc,
	admitUpdate apirest.ValidateObjectUpdateFunc, forceAllowCreate bool, options *metav1.UpdateOptions) (runtime.Object, bool, error) {
	return s.Writer.Update(ctx, name, apirest.WrapUpdatedObjectInfo(info, honourOrphaning), after(s.rights.toCreate, admitCreate),
		func(ctx context.Context, object, old runtime.Object) error {
			if err := s.rights.toUpdate(ctx, object.(poolSet), old.(poolSet)); err != nil || admitUpdate == nil {
				return err
			}
			return admitUpdate(ctx, object, old)
		}, forceAllowCreate, options)
}

// Delete implements rest.GracefulDeleter.
func (s *storage) Delete(ctx context.Context, name string, admit apirest.ValidateObjectFunc, options *metav1.DeleteOptions) (runtime.Object, bool, error) {
	result, deleted, err := s.Writer.Delete(ctx, name, after(s.rights.toDelete(options), admit), options)
	if err != nil || deleted {
		return result, deleted, err
	}
	return result, false, s.releaseUnattended(ctx, name, options)
}

// DeleteCollection implements rest.CollectionDeleter.
func (s *storage) DeleteCollection(ctx context.Context, admit apirest.ValidateObjectFunc, options *metav1.DeleteOptions,
	listOptions *metainternalversion.ListOptions) (runtime.Object, error) {
	result, err := s.Writer.DeleteCollection(ctx, after(s.rights.toDelete(options), admit), options, listOptions)
	if err != nil {
		return nil, err
	}
	for _, set := range result.(*v1alpha1.PoolSetList).Items {
		if err := s.releaseUnattended(ctx, set.Name, options); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// after runs admit, which may be nil, once check has passed.
func after(check func(context.Context, poolSet) error, admit apirest.ValidateObjectFunc) apirest.ValidateObjectFunc {
	return func(ctx context.Context, object runtime.Object) error {
		if err := check(ctx, object.(poolSet)); err != nil || admit == nil {
			return err
		}
		return admit(ctx, object)
	}
}
