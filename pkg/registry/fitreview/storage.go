// Package fitreview serves FitReviews.
package fitreview

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type storage struct {
	engine *engine.Engine
	access authorizer.Authorizer
}

var _ interface {
	rest.Creater
	rest.Scoper
	rest.SingularNameProvider
} = storage{}

// NewREST serves FitReviews. access decides on the other namespaces that a review names.
func NewREST(e *engine.Engine, access authorizer.Authorizer) rest.Storage { return storage{e, access} }

func (storage) New() runtime.Object     { return &v1alpha1.FitReview{} }
func (storage) Destroy()                {}
func (storage) NamespaceScoped() bool   { return true }
func (storage) GetSingularName() string { return "fitreview" }

func (s storage) Create(ctx context.Context, object runtime.Object, _ rest.ValidateObjectFunc, _ *metav1.CreateOptions) (runtime.Object, error) {
	review, namespace := object.(*v1alpha1.FitReview), request.NamespaceValue(ctx)
	if err := answer.Complete(review, namespace); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answer.ReviewTime)
	defer cancel()
	caller := newRights(ctx, s.access)
	for _, w := range review.Spec.Workloads {
		if err := caller.require(w.Namespace); err != nil {
			return nil, err
		}
	}

	var err error
	waited := s.engine.Reviewing(ctx, namespace, func(snapshot *answer.Snapshot) {
		review.Status, err = answer.Review(ctx, snapshot, review, caller.sees)
	})
	switch {
	case errors.Is(waited, engine.ErrBusy):
		return nil, apierrors.NewTooManyRequests(waited.Error()+"; send fewer at once", 1)
	case waited != nil:
		return nil, answer.ReviewTimeout()
	case errors.Is(err, answer.ErrBug):
		klog.FromContext(ctx).Error(err, "Cannot answer a FitReview")
		return nil, apierrors.NewInternalError(fmt.Errorf("%w; please report it, with the server's log", answer.ErrBug))
	case err != nil:
		return nil, err
	default:
		return review, nil
	}
}
