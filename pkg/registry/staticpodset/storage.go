// Package staticpodset serves StaticPodSets.
package staticpodset

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/staticpodset"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type staticPodSet = *v1alpha1.StaticPodSet

// NewREST serves an engine's StaticPodSets.
func NewREST(e *engine.Engine) apirest.Storage {
	return storage{rest.NewWriter(rest.ResourceOf(staticpodset.Kind), rest.Rules[staticPodSet, v1alpha1.StaticPodSetSpec, v1alpha1.StaticPodSetStatus]{
		Parts: func(s staticPodSet) (*v1alpha1.StaticPodSetSpec, *v1alpha1.StaticPodSetStatus) {
			return &s.Spec, &s.Status
		},
		Validate: func(_ context.Context, set, old staticPodSet) field.ErrorList {
			faults := validation.ValidateStaticPodSet(set)
			if old != nil {
				faults = append(faults, validation.ValidateStaticPodSetUpdate(set, old)...)
			}
			return faults
		},
		Undeletable: func(staticPodSet) string {
			return "repair or delete the ConfigMap that its RecordsReadable condition names"
		},
	}, e.Declarations(staticpodset.Kind.Plural))}
}

type storage struct{ *rest.Writer }

// Categories implements rest.CategoriesProvider. In the category, the kind would make "kubectl get headroom" fail for all but administrators.
func (storage) Categories() []string { return nil }
