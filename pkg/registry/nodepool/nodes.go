package nodepool

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type nodesREST struct{ engine *engine.Engine }

var _ rest.Getter = nodesREST{}

// NewNodesREST serves the nodes subresource.
func NewNodesREST(e *engine.Engine) rest.Storage { return nodesREST{e} }

func (nodesREST) New() runtime.Object { return &v1alpha1.NodePoolNodes{} }
func (nodesREST) Destroy()            {}

// Get gives today's members and totals, with their verdicts from the latest plan.
func (r nodesREST) Get(_ context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	var members *pool.Members
	r.engine.Read(func(c *model.Cluster) { members = pool.MembersOf(c, name) })
	if members == nil {
		return nil, apierrors.NewNotFound(v1alpha1.Resource(pool.Kind.Plural), name)
	}
	return members.Nodes(), nil
}
