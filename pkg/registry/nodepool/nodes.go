package nodepool

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/engine"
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
	var exists bool
	var members []*model.Member
	var verdicts []model.NodeVerdict
	r.engine.Read(func(c *model.Cluster) {
		if exists, members = c.PoolNames().Has(name), c.PoolMembers(name); c.PoolPlan(name) != nil {
			verdicts = c.PoolPlan(name).Nodes
		}
	})
	if !exists {
		return nil, apierrors.NewNotFound(v1alpha1.Resource("nodepools"), name)
	}
	slices.SortFunc(members, func(a, b *model.Member) int { return cmp.Compare(a.Name, b.Name) })
	result := &v1alpha1.NodePoolNodes{ObjectMeta: metav1.ObjectMeta{Name: name}, Items: []v1alpha1.PoolNode{}}
	for _, m := range members {
		item := v1alpha1.PoolNode{Name: m.Name, Requested: m.Requested.Plus(m.Allocatable.Zeroed()).ResourceList(), Free: m.Free().ResourceList()}
		verdict := model.NodeVerdict{Blockers: []model.Blocker{{Reason: "NotChecked", Message: "the node is newer than the plan; ask again in a few seconds"}}}
		if i, found := slices.BinarySearchFunc(verdicts, m.Name, func(v model.NodeVerdict, name string) int { return cmp.Compare(v.Name, name) }); found {
			verdict = verdicts[i]
		}
		item.Removable = verdict.Removable
		for _, b := range verdict.Blockers {
			blocker := v1alpha1.Blocker{Reason: b.Reason, Message: b.Message}
			if b.Pod != nil {
				blocker.Pod = b.Pod.Key()
			}
			item.Blockers = append(item.Blockers, blocker)
		}
		result.Items = append(result.Items, item)
	}
	return result, nil
}
