package poolset

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
	apirest "k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/warning"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// released returns a copy of a set without the controller's finalizer.
func released(set poolSet) poolSet {
	set = set.DeepCopy()
	set.Finalizers = slices.DeleteFunc(set.Finalizers, func(name string) bool { return name == v1alpha1.FinalizerPoolSet })
	return set
}

// honourOrphaning drops the controller's finalizer along with the garbage collector's, which is the only sign that the copies are to stay.
func honourOrphaning(_ context.Context, object, old runtime.Object) (runtime.Object, error) {
	if before, ok := old.(poolSet); ok && before.DeletionTimestamp != nil && slices.Contains(before.Finalizers, metav1.FinalizerOrphanDependents) {
		return released(object.(poolSet)), nil
	}
	return object, nil
}

// releaseUnattended ends the deletion of a set that need not or cannot wait for the controller, so that no namespace hangs on it.
func (s *storage) releaseUnattended(ctx context.Context, name string, options *metav1.DeleteOptions) error {
	var on, active bool
	s.engine.Read(func(c *model.Cluster) {
		on, active = c.Settings().Controllers.Has(model.PoolSetController), c.Scaling.Active(request.NamespaceValue(ctx))
	})
	if on && active || options != nil && len(options.DryRun) > 0 {
		return nil
	}
	release := apirest.DefaultUpdatedObjectInfo(nil, func(_ context.Context, _, old runtime.Object) (runtime.Object, error) {
		set := old.(poolSet)
		if set.DeletionTimestamp == nil {
			return set.DeepCopy(), nil
		}
		if active && !orphans(options) && slices.Contains(set.Finalizers, v1alpha1.FinalizerPoolSet) {
			warning.AddWarning(ctx, "", fmt.Sprintf("%s is off, so the workloads and Services with the label %s=%s stay", model.PoolSetController, v1alpha1.LabelPoolSet, name))
		}
		return released(set), nil
	})
	_, _, err := s.Writer.Update(ctx, name, release, apirest.ValidateAllObjectFunc, apirest.ValidateAllObjectUpdateFunc, false, &metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func orphans(options *metav1.DeleteOptions) bool {
	return options != nil && options.PropagationPolicy != nil && *options.PropagationPolicy == metav1.DeletePropagationOrphan
}
