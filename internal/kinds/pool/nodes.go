package pool

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Members is a pool's nodes, with their verdicts from the latest plan. It stays valid when the model moves on.
type Members struct {
	pool        string
	members     []*model.Member
	verdicts    []model.NodeVerdict
	unplaceable []v1alpha1.UnplaceablePods
	// unread is empty unless the pods are.
	unread []string
}

// MembersOf returns a pool's members, or nil if there is no such pool.
func MembersOf(c *model.Cluster, name string) *Members {
	if !c.PoolKeys().Has(name) {
		return nil
	}
	m := &Members{pool: name, members: c.PoolMembers(name), unread: c.Unread().Among("", model.InputPods)}
	if plan := c.PoolPlan(name); plan != nil {
		m.verdicts, m.unplaceable = plan.Nodes, plan.Unplaceable
	}
	return m
}

// Nodes returns the pool's nodes subresource.
func (ms *Members) Nodes() *v1alpha1.NodePoolNodes {
	result := &v1alpha1.NodePoolNodes{ObjectMeta: metav1.ObjectMeta{Name: ms.pool}, Items: []v1alpha1.PoolNode{}, Unplaceable: slices.Clone(ms.unplaceable)}
	for _, m := range slices.SortedFunc(slices.Values(ms.members), func(a, b *model.Member) int { return cmp.Compare(a.Name, b.Name) }) {
		verdict := ms.verdict(m.Name)
		item := v1alpha1.PoolNode{Name: m.Name, Removable: verdict.Removable}
		if len(ms.unread) == 0 {
			item.Requested, item.Free = m.Requested.Plus(m.Allocatable.Zeroed()).ResourceList(), m.Free().ResourceList()
		}
		for _, b := range verdict.Blockers {
			blocker := v1alpha1.Blocker{Reason: b.Reason, Message: b.Message}
			if b.Pod != nil {
				blocker.Pod = b.Pod.Key()
			}
			item.Blockers = append(item.Blockers, blocker)
		}
		result.Items = append(result.Items, item)
	}
	return result
}

func (ms *Members) verdict(node string) model.NodeVerdict {
	i, found := slices.BinarySearchFunc(ms.verdicts, node, func(v model.NodeVerdict, name string) int { return cmp.Compare(v.Name, name) })
	switch {
	case len(ms.unread) > 0:
		return model.NodeVerdict{Blockers: []model.Blocker{{Reason: "NotChecked", Message: "could not read " + ms.unread[0]}}}
	case !found:
		return model.NodeVerdict{Blockers: []model.Blocker{{Reason: "NotChecked", Message: "the node is newer than the plan; ask again in a few seconds"}}}
	default:
		return ms.verdicts[i]
	}
}
