// Package nodepool serves NodePools.
package nodepool

import (
	"k8s.io/apimachinery/pkg/runtime"
	apirest "k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"

	"github.com/headroom-dev/headroom/internal/rest"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NewREST serves NodePools from backend.
func NewREST(backend storage.Interface) apirest.Storage {
	return rest.NewReader(rest.Resource{
		Plural:     "nodepools",
		Singular:   "nodepool",
		ShortNames: []string{"pool", "pools"},
		New:        func() runtime.Object { return &v1alpha1.NodePool{} },
		NewList:    func() runtime.Object { return &v1alpha1.NodePoolList{} },
		Table:      columns,
	}, backend)
}
