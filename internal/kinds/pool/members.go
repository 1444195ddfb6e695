package pool

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// rollout counts the members that carry the pool's marks, and returns the NodesUpdated condition if that applies.
func rollout(c *model.Cluster, pool *v1alpha1.NodePool, members []*model.Member) []metav1.Condition {
	const kind = v1alpha1.ConditionNodesUpdated
	var outdated int
	var frozen []string
	for _, m := range members {
		if m.Outdated || m.Frozen != "" {
			outdated++
		}
		if m.Frozen != "" {
			frozen = append(frozen, m.Name+" ("+m.Frozen+")")
		}
	}
	if outdated == 0 && noderecord.Wanted(&pool.Spec).Empty() {
		return nil
	}
	pool.Status.Nodes.Updated = new(int32(len(members) - outdated))
	progress := fmt.Sprintf("%d of %d nodes are up to date", len(members)-outdated, len(members))
	slices.Sort(frozen)
	switch ceded := c.Settings().CloudKeys(&pool.Spec); {
	case len(ceded) > 0:
		return []metav1.Condition{condition.False(kind, "CloudOwnsKey", fmt.Sprintf("%s, but for %s, which %s manages; take that out of the spec",
			progress, condition.List(ceded), model.CloudNodeController))}
	case outdated == 0:
		return []metav1.Condition{condition.True(kind, "Updated", progress)}
	case !c.Settings().Controllers.Has(model.NodePoolController):
		return []metav1.Condition{condition.False(kind, "ControllerDisabled", progress+"; add "+model.NodePoolController+" to Headroom's --controllers")}
	case len(frozen) > 0:
		return []metav1.Condition{condition.False(kind, "UnreadableRecord", progress+"; repair or remove what is corrupt on "+condition.List(frozen))}
	default:
		return []metav1.Condition{condition.False(kind, "RollingOut", progress+"; if this lasts, see the events of the other nodes")}
	}
}

// overlap returns the SelectorOverlap condition of a pool that has a selector.
func overlap(c *model.Cluster, pool *v1alpha1.NodePool, members []*model.Member) []metav1.Condition {
	const kind = v1alpha1.ConditionSelectorOverlap
	if pool.Spec.NodeSelector == nil {
		return nil
	}
	others, nodes := sets.New[string](), sets.New[string]()
	for _, m := range slices.Concat(members, c.Outbid(pool.Name)) {
		if len(m.Outbids) > 0 {
			others.Insert(m.Pool).Insert(m.Outbids...)
			nodes.Insert(m.Name)
		}
	}
	if len(nodes) == 0 {
		return []metav1.Condition{condition.False(kind, "NoOverlap", "no other pool selects its nodes")}
	}
	return []metav1.Condition{condition.True(kind, "Overlap", fmt.Sprintf("%s also selected by %s; the oldest pool has each, so narrow a selector if that is wrong",
		condition.List(sets.List(nodes)), condition.List(sets.List(others.Delete(pool.Name)))))}
}
