package apiserver

import (
	"context"

	"k8s.io/apiserver/pkg/admission"

	"github.com/headroom-dev/headroom/internal/apiserver/replica"
)

type admitter interface {
	admission.MutationInterface
	admission.ValidationInterface
}

// exceptReviews keeps reviews out of admission, as the host does with its own
// reviews. They store nothing, and may be about a namespace that does not exist.
type exceptReviews struct{ admitter }

func (e exceptReviews) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if replica.IsReview(a.GetResource().Resource) {
		return nil
	}
	return e.admitter.Admit(ctx, a, o)
}

func (e exceptReviews) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if replica.IsReview(a.GetResource().Resource) {
		return nil
	}
	return e.admitter.Validate(ctx, a, o)
}
