package pool

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// rival says which other autoscaler manages a pool, or may. It returns "" if none does.
func rival(c *model.Cluster, name string, namer *model.Member) string {
	const clusterAutoscaler = "Cluster Autoscaler"
	switch groups := c.AutoscalerGroups(); {
	case ofKarpenter(c, name, namer) || namer.Labels[platform.KarpenterPool] != "":
		return "Karpenter"
	case groups.Status == nil:
		return ""
	case len(groups.ByPool[name]) > 0, groups.Ambiguous.Has(name):
		return clusterAutoscaler
	case groups.Status.Fault != "", groups.Status.Initializing, len(groups.Unmatched) > 0, groups.Inferred:
		// A group that is not listed yet, or that matches no pool, could be this one's.
		return clusterAutoscaler
	default:
		return ""
	}
}

// planInputs lists the inputs without which the plan is not to be acted on. Any other, if unread, puts in doubt only the pods that depend on it.
var planInputs = slices.Concat(inputs, model.PluginInputs, []model.Input{
	model.InputNamespaces, model.InputHPAs, model.InputDeployments, model.InputLimitRanges, model.InputQuotas, model.InputRuntimeClasses,
	model.InputPriorityClasses, model.InputServiceCIDRs, model.InputKubeadmConfig, model.InputKubeProxyConfig, model.InputWithdrawal,
})

// Autoscaled says whether pool-autoscaler acts on a pool.
func Autoscaled(c *model.Cluster, name string, members []*model.Member) metav1.Condition {
	// Time bears only on a rival's bounds.
	return autoscaled(c, name, namerOf(members), BoundsOf(c, name, members, time.Time{}).Size)
}

func autoscaled(c *model.Cluster, name string, namer *model.Member, size *v1alpha1.PoolSize) metav1.Condition {
	const kind = v1alpha1.ConditionAutoscaled
	unread := c.Unread().Among("", planInputs...)
	switch other, provided := rival(c, name, namer), c.CloudPool(name); {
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
	default:
		return byGroups(provided)
	}
}
