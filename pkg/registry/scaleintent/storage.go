// Package scaleintent serves ScaleIntents.
package scaleintent

import (
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type scaleIntent = *v1alpha1.ScaleIntent

// NewREST serves an engine's ScaleIntents, each under its workload's name only.
func NewREST(e *engine.Engine) apirest.Storage {
	return NewAuthorizingREST(e, authorizerfactory.NewAlwaysDenyAuthorizer())
}

// NewAuthorizingREST also serves those of other names. access says whose bounds a user may set with them.
func NewAuthorizingREST(e *engine.Engine, access authorizer.Authorizer) apirest.Storage {
	return rest.NewWriter(rest.ResourceOf(intent.Kind), rest.Rules[scaleIntent, v1alpha1.ScaleIntentSpec, v1alpha1.ScaleIntentStatus]{
		Parts: func(i scaleIntent) (*v1alpha1.ScaleIntentSpec, *v1alpha1.ScaleIntentStatus) {
			return &i.Spec, &i.Status
		},
		Validate: strategy{e, access}.validate, Undeletable: undeletable,
	}, e.Declarations(intent.Kind.Plural))
}
