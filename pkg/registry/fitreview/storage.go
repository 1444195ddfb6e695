// Package fitreview serves FitReviews.
package fitreview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// timeBudget includes the wait for other reviews.
const timeBudget = 20 * time.Second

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
	review := object.(*v1alpha1.FitReview)
	review.ManagedFields = nil
	namespaces := sets.New[string]()
	for i := range review.Spec.Workloads {
		w := &review.Spec.Workloads[i]
		if w.Namespace = cmp.Or(w.Namespace, request.NamespaceValue(ctx)); w.Name == "" && w.TargetRef != nil {
			w.Name = w.TargetRef.IntentName()
		}
		namespaces.Insert(w.Namespace)
	}
	if faults := validation.ValidateFitReview(review); len(faults) > 0 {
		return nil, apierrors.NewInvalid(v1alpha1.SchemeGroupVersion.WithKind("FitReview").GroupKind(), review.Name, faults)
	}
	if err := s.authorize(ctx, namespaces.Delete(request.NamespaceValue(ctx))); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, timeBudget)
	defer cancel()
	var answers []fit.Answer
	var questions []fit.Question
	err := s.engine.Simulating(ctx, func() (err error) {
		var snapshot *world.Snapshot
		questions, snapshot = s.ask(review)
		answers, err = fit.Together(ctx, snapshot.Simulate(), questions)
		return err
	})
	if err != nil {
		return nil, apierrors.NewTimeoutError(fmt.Sprintf("the review took more than its %s; split it up, or try again later", timeBudget), 0)
	}
	review.Status = v1alpha1.FitReviewStatus{Verdict: fit.Worst(answers)}
	for i, a := range answers {
		w := review.Spec.Workloads[i]
		review.Status.Workloads = append(review.Status.Workloads, v1alpha1.WorkloadFit{Name: w.Name, Namespace: w.Namespace, Fit: a.Fit, Message: a.Message, Pools: a.Pools})
	}
	return review, nil
}

func (s storage) authorize(ctx context.Context, namespaces sets.Set[string]) error {
	user, _ := request.UserFrom(ctx)
	for _, namespace := range sets.List(namespaces) {
		decision, _, err := s.access.Authorize(ctx, authorizer.AttributesRecord{User: user, Verb: "create", ResourceRequest: true,
			Namespace: namespace, APIGroup: v1alpha1.GroupName, APIVersion: v1alpha1.SchemeGroupVersion.Version, Resource: "fitreviews"})
		if decision != authorizer.DecisionAllow {
			return apierrors.NewForbidden(v1alpha1.Resource("fitreviews"), "",
				errors.Join(fmt.Errorf("user %q cannot create fitreviews in the namespace %q", user.GetName(), namespace), err))
		}
	}
	return nil
}

// ask turns a review into questions about a snapshot.
func (s storage) ask(review *v1alpha1.FitReview) (questions []fit.Question, snapshot *world.Snapshot) {
	for _, w := range review.Spec.Workloads {
		q := fit.Question{Namespace: w.Namespace, Target: ptr.Deref(w.TargetRef, v1alpha1.TargetOf(w.Name)), Replicas: ptr.Deref(w.Replicas, 1)}
		if w.Template != nil {
			q.Template = new(shape.NewTemplate(w.Template))
		}
		questions = append(questions, q)
	}
	s.engine.Read(func(c *model.Cluster) {
		snapshot = world.Take(c, s.engine.Now())
		for i := range questions {
			q := &questions[i]
			if review.Spec.Workloads[i].Replicas != nil {
				continue
			}
			situation := intent.Assess(c, types.NamespacedName{Namespace: q.Namespace, Name: q.Target.IntentName()}, snapshot.Now)
			if largest, known := situation.LargestMax(); known {
				q.Replicas = largest
			}
		}
	})
	return questions, snapshot
}
