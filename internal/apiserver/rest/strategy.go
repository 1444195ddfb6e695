package rest

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/storage/names"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Rules are what is particular to writing one kind.
type Rules[P kinds.Object, Spec, Status any] struct {
	// Parts returns an object's spec and status.
	Parts func(P) (*Spec, *Status)
	// Validate sees only new objects, for which old is nil, and changes to the spec.
	// So a rule that depends on the cluster never blocks the removal of a finalizer.
	Validate func(ctx context.Context, object, old P) field.ErrorList
	// Undeletable says what to do in place of deleting a derived object.
	Undeletable func(P) string
	// InUse says why a declared object cannot be deleted now, or returns nil. It may be nil.
	InUse func(P) error
}

// strategy adapts Rules to the generic registry.
type strategy[P kinds.Object, Spec, Status any] struct {
	runtime.ObjectTyper
	names.NameGenerator
	rules      Rules[P, Spec, Status]
	namespaced bool
}

func (s strategy[_, _, _]) NamespaceScoped() bool                       { return s.namespaced }
func (strategy[_, _, _]) Canonicalize(runtime.Object)                   {}
func (strategy[_, _, _]) AllowCreateOnUpdate(context.Context) bool      { return false }
func (strategy[_, _, _]) AllowUnconditionalUpdate(context.Context) bool { return true }

func (strategy[_, _, _]) GetResetFields() map[fieldpath.APIVersion]*fieldpath.Set {
	return map[fieldpath.APIVersion]*fieldpath.Set{
		fieldpath.APIVersion(v1alpha1.SchemeGroupVersion.String()): fieldpath.NewSet(fieldpath.MakePathOrDie("status")),
	}
}

func (s strategy[P, _, Status]) PrepareForCreate(_ context.Context, object runtime.Object) {
	_, status := s.rules.Parts(object.(P))
	*status = *new(Status)
	object.(P).SetGeneration(1)
}

func (s strategy[P, _, _]) PrepareForUpdate(_ context.Context, object, old runtime.Object) {
	spec, status := s.rules.Parts(object.(P))
	oldSpec, oldStatus := s.rules.Parts(old.(P))
	*status = *oldStatus
	if !equality.Semantic.DeepEqual(spec, oldSpec) {
		object.(P).SetGeneration(old.(P).GetGeneration() + 1)
	}
}

func (s strategy[P, _, _]) Validate(ctx context.Context, object runtime.Object) field.ErrorList {
	var none P
	return limits.Brief(s.rules.Validate(ctx, object.(P), none))
}

func (s strategy[P, _, _]) ValidateUpdate(ctx context.Context, object, old runtime.Object) field.ErrorList {
	if object.(P).GetGeneration() == old.(P).GetGeneration() {
		return limits.Brief(limits.CheckTimes(object.(P)))
	}
	return limits.Brief(s.rules.Validate(ctx, object.(P), old.(P)))
}

// Warnings come from the storage, which knows what the write leads to.

func (strategy[_, _, _]) WarningsOnCreate(context.Context, runtime.Object) []string { return nil }

func (strategy[_, _, _]) WarningsOnUpdate(context.Context, runtime.Object, runtime.Object) []string {
	return nil
}
