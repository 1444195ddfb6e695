// Package nodepool serves NodePools.
package nodepool

import (
	"k8s.io/apimachinery/pkg/runtime"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/rest"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NewREST serves an engine's NodePools.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewReader(rest.Resource{
		Plural:     "nodepools",
		Singular:   "nodepool",
		ShortNames: []string{"pool", "pools"},
		New:        func() runtime.Object { return &v1alpha1.NodePool{} },
		NewList:    func() runtime.Object { return &v1alpha1.NodePoolList{} },
		Table:      columns,
	}, e.Store("nodepools"))
}
