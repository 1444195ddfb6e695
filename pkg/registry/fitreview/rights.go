package fitreview

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// mostRefusals bounds what the host is asked about the namespaces that a review's affinity names.
const mostRefusals = 20

// rights says which namespaces a review may tell about: those in which its caller may create one.
type rights struct {
	ctx    context.Context
	access authorizer.Authorizer
	// refusals holds nil for a namespace that is allowed. "" stands for all.
	refusals map[string]error
	refused  int
}

func newRights(ctx context.Context, access authorizer.Authorizer) *rights {
	return &rights{ctx: ctx, access: access, refusals: map[string]error{request.NamespaceValue(ctx): nil}}
}

// require returns the 403 for a namespace that is not allowed.
func (r *rights) require(namespace string) error {
	if refusal, asked := r.refusals[namespace]; asked {
		return refusal
	}
	if r.ask("") == nil {
		return nil
	}
	return r.ask(namespace)
}

// sees is for a fit.Question.
func (r *rights) sees(namespace string) bool {
	_, asked := r.refusals[namespace]
	return (asked || r.refused < mostRefusals) && r.require(namespace) == nil
}

func (r *rights) ask(namespace string) error {
	if refusal, asked := r.refusals[namespace]; asked {
		return refusal
	}
	user, _ := request.UserFrom(r.ctx)
	decision, _, err := r.access.Authorize(r.ctx, authorizer.AttributesRecord{User: user, Verb: "create", ResourceRequest: true,
		Namespace: namespace, APIGroup: v1alpha1.GroupName, APIVersion: v1alpha1.SchemeGroupVersion.Version, Resource: "fitreviews"})
	r.refusals[namespace] = nil
	if decision != authorizer.DecisionAllow {
		r.refused++
		r.refusals[namespace] = apierrors.NewForbidden(v1alpha1.Resource("fitreviews"), "",
			errors.Join(fmt.Errorf("user %q cannot create fitreviews in the namespace %q", user.GetName(), namespace), err))
	}
	return r.refusals[namespace]
}
