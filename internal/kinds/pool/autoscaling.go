package pool

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// rival returns the other autoscaler that manages a pool, or "".
func rival(c *model.Cluster, name string, namer *model.Member) string {
	switch groups := c.AutoscalerGroups(); {
	case ofKarpenter(c, name, namer):
		return "Karpenter"
	case len(groups.ByPool[name]) > 0 || groups.Ambiguous.Has(name), groups.Status != nil && (groups.Status.Fault != "" || groups.Unmatched()):
		// A group that matches no pool could be this one's.
		return "Cluster Autoscaler"
	default:
		return ""
	}
}

// Autoscaled says whether pool-autoscaler acts on a pool.
func Autoscaled(c *model.Cluster, name string, members []*model.Member) metav1.Condition {
	const kind = v1alpha1.ConditionAutoscaled
	size, _ := Size(c, name, members)
	unread := c.Unread().Except(model.InputYurtPools)
	switch other, provided := rival(c, name, namerOf(members)), c.CloudPool(name); {
	case other != "":
		return condition.False(kind, "AnotherAutoscaler", other+" manages the pool, or may, so Headroom stands down")
	case len(unread) > 0:
		stopped := condition.Unread(kind, unread)
		stopped.Message += ", so Headroom stands down"
		return stopped
	case c.Scaling.Withdrawn:
		return condition.False(kind, "Uninstalling", "Headroom is being uninstalled")
	case c.Cloud().Halted != "":
		return condition.False(kind, "Halted", c.Cloud().Halted)
	case c.ScalingState(name).Fault != "" || c.Pools.Declared(types.NamespacedName{Name: name}).Fault != "":
		return condition.False(kind, "Unreadable", "a record of the pool cannot be read; see Headroom's log")
	case size == nil || size.Max == nil:
		return condition.False(kind, "NoBounds", "set spec.maxSize to have the pool autoscaled")
	case provided == nil:
		return condition.False(kind, "NoGroup", "the provider has no group for the pool")
	case provided.BackedOff:
		return condition.True(kind, "BackingOff", "the pool could not get nodes, so it is not asked for a while; see status.actions")
	default:
		return condition.True(kind, "Autoscaled", "Headroom grows and shrinks the pool")
	}
}
