// Package nodepool serves NodePools.
package nodepool

import (
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type nodePool = *v1alpha1.NodePool

// NewREST serves an engine's NodePools.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewWriter(rest.ResourceOf(pool.Kind), rest.Rules[nodePool, v1alpha1.NodePoolSpec, v1alpha1.NodePoolStatus]{
		Parts:       func(p nodePool) (*v1alpha1.NodePoolSpec, *v1alpha1.NodePoolStatus) { return &p.Spec, &p.Status },
		Validate:    strategy{e}.validate,
		Undeletable: func(nodePool) string { return "remove or relabel its nodes" },
	}, e.Declarations(pool.Kind.Plural))
}
