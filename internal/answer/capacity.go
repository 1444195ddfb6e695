package answer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// CapacityTime is how long a CapacityReview may take. The host gives up on a request after a minute.
const CapacityTime = 55 * time.Second

var specPath = field.NewPath("spec")

// CompleteCapacity fills in the names and namespaces of a review's workloads, and checks the review. Its error is an API status.
func CompleteCapacity(review *v1alpha1.CapacityReview) error {
	review.ManagedFields = nil
	completeWorkloads(review.Spec.Workloads, metav1.NamespaceDefault)
	faults := validation.ValidateCapacityReview(review)
	if len(faults) == 0 {
		_, faults = readObjects(asFitReview(&review.Spec))
	}
	if len(faults) > 0 {
		return invalidCapacity(review.Name, faults...)
	}
	return nil
}

func asFitReview(spec *v1alpha1.CapacityReviewSpec) *v1alpha1.FitReview {
	return &v1alpha1.FitReview{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault}, Spec: v1alpha1.FitReviewSpec{Workloads: spec.Workloads, Objects: spec.Objects}}
}

func invalidCapacity(name string, faults ...*field.Error) error {
	return apierrors.NewInvalid(v1alpha1.SchemeGroupVersion.WithKind("CapacityReview").GroupKind(), limits.Excerpt(name), limits.Brief(faults))
}

// Capacity answers a review that CompleteCapacity has passed. Its error is an API status, unless it is ErrBug.
func Capacity(ctx context.Context, s *Snapshot, review *v1alpha1.CapacityReview) (status v1alpha1.CapacityReviewStatus, err error) {
	bug := Guard(func() {
		if review.Spec.Standing != "" {
			status, err = standing(ctx, s, review.Spec.Standing)
		} else {
			status, err = whatIf(ctx, s, &review.Spec)
		}
	})
	fault, invalid := errors.AsType[*field.Error](err)
	switch {
	case bug != nil:
		return v1alpha1.CapacityReviewStatus{}, bug
	case invalid:
		return v1alpha1.CapacityReviewStatus{}, invalidCapacity(review.Name, fault)
	case err != nil && ctx.Err() != nil:
		return v1alpha1.CapacityReviewStatus{}, CapacityTimeout()
	case err != nil:
		return v1alpha1.CapacityReviewStatus{}, apierrors.NewRequestEntityTooLargeError(err.Error() + "; ask about a part of the cluster")
	}
	status.Time, status.Currency = metav1.NewTime(s.Now.Truncate(time.Second)), string(pricesOf(s, review.Spec.Prices).Currency())
	if review.Spec.Costs {
		status.Costs, err = Costs(ctx, s, review.Spec.Prices)
	}
	return status, err
}

// CapacityTimeout returns the error for a review that has run out of time.
func CapacityTimeout() error {
	return apierrors.NewTimeoutError(fmt.Sprintf("the review took more than its %s; ask about a part of the cluster, or try again later", CapacityTime), 0)
}

// StandingQuestions lists those whose answers the server keeps current.
var StandingQuestions = []v1alpha1.StandingQuestion{v1alpha1.StandingPeak, v1alpha1.StandingZoneLoss}

func standing(ctx context.Context, s *Snapshot, question v1alpha1.StandingQuestion) (v1alpha1.CapacityReviewStatus, error) {
	spec := &v1alpha1.CapacityReviewSpec{Scale: &v1alpha1.ReviewScale{ToMax: true}, SkipRemedies: true}
	if question == v1alpha1.StandingZoneLoss {
		spec.Scale, spec.Lose = nil, []v1alpha1.NodeSet{{Zone: v1alpha1.Each}}
	}
	status, err := whatIf(ctx, s, spec)
	// No one chose the question, so that it cannot be answered here is an answer.
	if fault, invalid := errors.AsType[*field.Error](err); invalid {
		return unknownCapacity(fault.Detail, fault.Detail), nil
	} else if errors.Is(err, fit.ErrTooLarge) {
		return unknownCapacity(err.Error(), "so many placement rules at once"), nil
	}
	return status, err
}

func unknownCapacity(message string, notChecked ...string) v1alpha1.CapacityReviewStatus {
	return v1alpha1.CapacityReviewStatus{Verdict: v1alpha1.VerdictUnknown, Message: message, NotChecked: notChecked}
}

func completeWorkloads(workloads []v1alpha1.ReviewWorkload, namespace string) {
	for i := range workloads {
		w := &workloads[i]
		w.Namespace = cmp.Or(w.Namespace, namespace)
		if w.Name == "" && w.TargetRef != nil {
			w.Name = w.TargetRef.IntentName()
		}
	}
}
