// Package scaleintent serves ScaleIntents.
package scaleintent

import (
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type scaleIntent = *v1alpha1.ScaleIntent

// NewREST serves an engine's ScaleIntents.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewWriter(rest.ResourceOf(intent.Kind), rest.Rules[scaleIntent, v1alpha1.ScaleIntentSpec, v1alpha1.ScaleIntentStatus]{
		Parts: func(i scaleIntent) (*v1alpha1.ScaleIntentSpec, *v1alpha1.ScaleIntentStatus) {
			return &i.Spec, &i.Status
		},
		Validate: strategy{e}.validate, Undeletable: undeletable,
	}, e.Declarations(intent.Kind.Plural))
}
