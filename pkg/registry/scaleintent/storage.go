// Package scaleintent serves ScaleIntents.
package scaleintent

import (
	"k8s.io/apimachinery/pkg/runtime"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NewREST serves an engine's ScaleIntents.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewWriter(rest.Resource{
		Plural:     "scaleintents",
		Singular:   "scaleintent",
		ShortNames: []string{"intent", "intents"},
		Namespaced: true,
		New:        func() runtime.Object { return &v1alpha1.ScaleIntent{} },
		NewList:    func() runtime.Object { return &v1alpha1.ScaleIntentList{} },
		Table:      columns,
	}, rest.Rules[intent, v1alpha1.ScaleIntentSpec, v1alpha1.ScaleIntentStatus]{
		Parts:    func(i intent) (*v1alpha1.ScaleIntentSpec, *v1alpha1.ScaleIntentStatus) { return &i.Spec, &i.Status },
		Validate: strategy{e}.validate, Undeletable: undeletable,
	}, e.Intents)
}
