// Package capacityreview serves CapacityReviews.
package capacityreview

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type storage struct{ engine *engine.Engine }

var _ interface {
	rest.Creater
	rest.Scoper
	rest.SingularNameProvider
} = storage{}

// NewREST serves CapacityReviews. Whoever may create one learns about every namespace.
func NewREST(e *engine.Engine) rest.Storage { return storage{e} }

func (storage) New() runtime.Object     { return &v1alpha1.CapacityReview{} }
func (storage) Destroy()                {}
func (storage) NamespaceScoped() bool   { return false }
func (storage) GetSingularName() string { return "capacityreview" }

func (s storage) Create(ctx context.Context, object runtime.Object, _ rest.ValidateObjectFunc, _ *metav1.CreateOptions) (runtime.Object, error) {
	review := object.(*v1alpha1.CapacityReview)
	if err := answer.CompleteCapacity(review); err != nil {
		return nil, err
	}
	if kept := s.engine.Standing(review.Spec.Standing); kept != nil {
		kept.DeepCopyInto(&review.Status)
		return review, nil
	}
	ctx, cancel := context.WithTimeout(ctx, answer.CapacityTime)
	defer cancel()
	var err error
	waited := s.engine.Reviewing(ctx, "", func(snapshot *answer.Snapshot) { review.Status, err = answer.Capacity(ctx, snapshot, review) })
	switch {
	case errors.Is(waited, engine.ErrBusy):
		return nil, apierrors.NewTooManyRequests("too many CapacityReviews are running or waiting; send fewer at once", 1)
	case waited != nil:
		return nil, answer.CapacityTimeout()
	case errors.Is(err, answer.ErrBug):
		klog.FromContext(ctx).Error(err, "Cannot answer a CapacityReview")
		return nil, apierrors.NewInternalError(fmt.Errorf("%w; please report it, with the server's log", answer.ErrBug))
	case err != nil:
		return nil, err
	default:
		return review, nil
	}
}
