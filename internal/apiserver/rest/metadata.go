package rest

import (
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// refuseManyFaults answers for metadata with more faults than a refusal names. The registry,
// which reports the usual few, would take quadratic time to word them all.
func refuseManyFaults(object runtime.Object) error {
	metadata := object.(metav1.Object)
	anyName := func(string, bool) []string { return nil }
	faults := apivalidation.ValidateObjectMetaAccessor(metadata, metadata.GetNamespace() != "", anyName, field.NewPath("metadata"))
	if len(faults) <= limits.Faults.Max {
		return nil
	}
	kind := v1alpha1.SchemeGroupVersion.WithKind(reflect.TypeOf(object).Elem().Name())
	return apierrors.NewInvalid(kind.GroupKind(), metadata.GetName(), limits.Brief(faults))
}

// checkedUpdate applies refuseManyFaults to the result of an update or patch.
type checkedUpdate struct{ rest.UpdatedObjectInfo }

func (c checkedUpdate) UpdatedObject(ctx context.Context, old runtime.Object) (runtime.Object, error) {
	object, err := c.UpdatedObjectInfo.UpdatedObject(ctx, old)
	if err != nil {
		return nil, err
	}
	return object, refuseManyFaults(object)
}
