// Package scaleintent serves ScaleIntents.
package scaleintent

import (
	"k8s.io/apimachinery/pkg/runtime"
	apirest "k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"

	"github.com/headroom-dev/headroom/internal/rest"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NewREST serves ScaleIntents from backend.
func NewREST(backend storage.Interface) apirest.Storage {
	return rest.NewReader(rest.Resource{
		Plural:     "scaleintents",
		Singular:   "scaleintent",
		ShortNames: []string{"intent", "intents"},
		Namespaced: true,
		New:        func() runtime.Object { return &v1alpha1.ScaleIntent{} },
		NewList:    func() runtime.Object { return &v1alpha1.ScaleIntentList{} },
		Table:      columns,
	}, backend)
}
