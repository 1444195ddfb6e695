// Package nodepool serves NodePools.
package nodepool

import (
	"k8s.io/apimachinery/pkg/runtime"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NewREST serves an engine's NodePools.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewWriter(rest.Resource{
		Plural:     "nodepools",
		Singular:   "nodepool",
		ShortNames: []string{"pool", "pools"},
		New:        func() runtime.Object { return &v1alpha1.NodePool{} },
		NewList:    func() runtime.Object { return &v1alpha1.NodePoolList{} },
		Table:      columns,
	}, rest.Rules[pool, v1alpha1.NodePoolSpec, v1alpha1.NodePoolStatus]{
		Parts:       func(p pool) (*v1alpha1.NodePoolSpec, *v1alpha1.NodePoolStatus) { return &p.Spec, &p.Status },
		Validate:    strategy{e}.validate,
		Undeletable: func(pool) string { return "remove or relabel its nodes" },
	}, e.Pools)
}
