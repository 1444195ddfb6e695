package answer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// ReviewTime is how long a FitReview may take. On the server that includes the wait for other reviews.
const ReviewTime = 20 * time.Second

// Complete fills in the names and namespaces of a review's workloads, and checks the review. Its error is an API status.
func Complete(review *v1alpha1.FitReview, namespace string) error {
	review.ManagedFields = nil
	for i := range review.Spec.Workloads {
		w := &review.Spec.Workloads[i]
		w.Namespace = cmp.Or(w.Namespace, namespace)
		if w.Name == "" && w.TargetRef != nil {
			w.Name = w.TargetRef.IntentName()
		}
	}
	if faults := validation.ValidateFitReview(review); len(faults) > 0 {
		return apierrors.NewInvalid(v1alpha1.SchemeGroupVersion.WithKind("FitReview").GroupKind(), limits.Excerpt(review.Name), faults)
	}
	return nil
}

// Review answers a review that Complete has passed. sees is as in a fit.Question. Its error is an API status, unless it is ErrBug.
func Review(ctx context.Context, s *Snapshot, review *v1alpha1.FitReview, sees func(namespace string) bool) (v1alpha1.FitReviewStatus, error) {
	var answers []fit.Answer
	var err error
	bug := Guard(func() {
		var questions []fit.Question
		for _, w := range review.Spec.Workloads {
			if ctx.Err() != nil {
				return
			}
			questions = append(questions, questionOf(s, w, sees))
		}
		answers, err = fit.Together(ctx, s.Simulate(), questions)
	})
	switch {
	case bug != nil:
		return v1alpha1.FitReviewStatus{}, bug
	case ctx.Err() != nil:
		return v1alpha1.FitReviewStatus{}, ReviewTimeout()
	case err != nil:
		return v1alpha1.FitReviewStatus{}, apierrors.NewRequestEntityTooLargeError(err.Error() + "; split the review up")
	}
	status := v1alpha1.FitReviewStatus{Verdict: fit.Worst(answers)}
	for i, a := range answers {
		w := review.Spec.Workloads[i]
		status.Workloads = append(status.Workloads, v1alpha1.WorkloadFit{Name: w.Name, Namespace: w.Namespace, Fit: a.Fit, Message: a.Message, Pools: a.Pools})
	}
	return status, nil
}

// ReviewTimeout returns the error for a review that has run out of time.
func ReviewTimeout() error {
	return apierrors.NewTimeoutError(fmt.Sprintf("the review took more than its %s; split it up, or try again later", ReviewTime), 0)
}

func questionOf(s *Snapshot, w v1alpha1.ReviewWorkload, sees func(string) bool) fit.Question {
	q := fit.Question{Namespace: w.Namespace, Target: ptr.Deref(w.TargetRef, v1alpha1.TargetOf(w.Name)), Replicas: ptr.Deref(w.Replicas, 1), Sees: sees}
	if w.Template != nil {
		q.Template = new(shape.NewTemplate(w.Template))
	}
	if w.Replicas == nil && q.Target.Kind != "Pod" {
		live, _, known := ask(s, kinds.Key{Namespace: q.Namespace, Name: q.Target.IntentName()})
		q.Unread = live.Unread
		if known {
			q.Replicas = live.Replicas
		}
	}
	return q
}
