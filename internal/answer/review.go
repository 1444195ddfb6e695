package answer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// ReviewTime is how long a FitReview may take. On the server that includes the wait for other reviews.
const ReviewTime = 20 * time.Second

// Complete fills in the names and namespaces of a review's workloads, and checks the review. Its error is an API status.
func Complete(review *v1alpha1.FitReview, namespace string) error {
	review.ManagedFields = nil
	completeWorkloads(review.Spec.Workloads, namespace)
	review.Namespace = cmp.Or(review.Namespace, namespace)
	faults := validation.ValidateFitReview(review)
	if len(faults) == 0 {
		_, faults = readObjects(review)
	}
	if len(faults) > 0 {
		return apierrors.NewInvalid(v1alpha1.SchemeGroupVersion.WithKind("FitReview").GroupKind(), limits.Excerpt(review.Name), limits.Brief(faults))
	}
	return nil
}

// Review answers a review that Complete has passed. sees is as in a fit.Question. Its error is an API status, unless it is ErrBug.
func Review(ctx context.Context, s *Snapshot, review *v1alpha1.FitReview, sees func(namespace string) bool) (v1alpha1.FitReviewStatus, error) {
	status := v1alpha1.FitReviewStatus{Verdict: v1alpha1.VerdictFits}
	var answers []fit.Reviewed
	var nodes *v1alpha1.NodeReport
	var err error
	bug := Guard(func() {
		var entries []fit.Entry
		objects, _ := readObjects(review) // Complete has found no fault.
		for _, w := range review.Spec.Workloads {
			if ctx.Err() != nil {
				return
			}
			e := entryOf(s, w, sees)
			e.Doubts = append(e.Doubts, objects.doubts(s, w.Namespace)...)
			entries = append(entries, e)
		}
		sim := objects.simulate(s, review.Spec.Workloads)
		var j *fit.Joint
		if j, err = fit.NewJoint(ctx, sim, entries); err != nil {
			return
		}
		answers, err = j.Review(ctx)
		if len(entries) == 1 {
			nodes = fit.Causes(ctx, sim, entries[0].Question)
		}
		if !review.Spec.SkipRemedies && slices.ContainsFunc(answers, func(a fit.Reviewed) bool { return a.Verdict == v1alpha1.VerdictDoesNotFit }) {
			prices := pricesOf(s, review.Spec.Prices)
			status.Remedies, status.WithRemedies = remedies(ctx, sim, j, prices, "fit")
			status.Currency = string(prices.Currency())
		}
	})
	switch {
	case bug != nil:
		return v1alpha1.FitReviewStatus{}, bug
	case ctx.Err() != nil:
		return v1alpha1.FitReviewStatus{}, ReviewTimeout()
	case err != nil:
		return v1alpha1.FitReviewStatus{}, apierrors.NewRequestEntityTooLargeError(err.Error() + "; split the review up")
	}
	for i, a := range answers {
		w := review.Spec.Workloads[i]
		if len(answers) > 1 {
			a.Pools = nil // One that is apart has been answered alone.
		}
		status.Verdict = fit.Worse(status.Verdict, a.Verdict)
		status.Workloads = append(status.Workloads,
			v1alpha1.WorkloadFit{Name: w.Name, Namespace: w.Namespace, Fit: a.Fit, Message: a.Message, Pools: a.Pools, Rollout: a.Rollout, Nodes: nodes})
	}
	return status, nil
}

// ReviewTimeout returns the error for a review that has run out of time.
func ReviewTimeout() error {
	return apierrors.NewTimeoutError(fmt.Sprintf("the review took more than its %s; split it up, or try again later", ReviewTime), 0)
}
