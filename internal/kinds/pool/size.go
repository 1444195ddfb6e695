package pool

import (
	"cmp"
	"fmt"
	"math"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const sizeKnown = v1alpha1.ConditionSizeKnown

// Size returns a pool's bounds, which may be nil, and its SizeKnown condition. The spec goes before any autoscaler.
func Size(c *model.Cluster, name string, members []*model.Member) (*v1alpha1.PoolSize, metav1.Condition) {
	found, known := autoscalerSize(c, name, namerOf(members))
	spec := c.Pools.Spec(name)
	if fault := c.Pools.Declared(types.NamespacedName{Name: name}).Fault; fault != "" {
		return nil, condition.False(sizeKnown, condition.ReasonUnread, fault)
	}
	if unread := c.Unread().Among("", model.InputDeclarations); len(unread) > 0 && found == nil {
		return nil, condition.Unread(sizeKnown, unread)
	}
	if spec.MinSize == nil && spec.MaxSize == nil && spec.Replicas == nil {
		return found, known
	}
	size := ptr.Deref(found, v1alpha1.PoolSize{})
	size.Min, size.Max = cmp.Or(spec.Replicas, spec.MinSize, size.Min, new(int32(0))), cmp.Or(spec.Replicas, spec.MaxSize, size.Max)
	if size.Max == nil {
		return &size, known
	}
	// Where a declared bound crosses an autoscaler's, the declared one holds.
	if *size.Min > *size.Max {
		size.Min = cmp.Or(spec.MinSize, spec.MaxSize)
		size.Max = size.Min
	}
	return &size, condition.True(sizeKnown, "Declared", "from the pool's spec, and from its autoscaler where that sets no bound")
}

// Fixed reports whether a pool whose max is not known has no autoscaler at all, given its SizeKnown condition.
func Fixed(c *model.Cluster, known metav1.Condition) bool {
	return known.Reason == "NoAutoscaler" || known.Reason == "NoBounds" || known.Reason == "NoNodeGroup" && !c.AutoscalerGroups().Unmatched()
}

func ofKarpenter(c *model.Cluster, name string, namer *model.Member) bool {
	return namer.Source != nil && namer.Source.Platform == platform.Karpenter || namer.Labels[platform.KarpenterPool] == name ||
		namer.Name == "" && c.Autoscalers.KarpenterPool(name) != nil
}

// ownerInputs returns the inputs that hold the pool's own object, going by its nodes. A pool with none could be anyone's.
func ownerInputs(c *model.Cluster, name string, namer *model.Member) []model.Input {
	machines := []model.Input{model.InputMachineDeployments, model.InputMachineSets, model.InputMachinePools}
	switch {
	case ofKarpenter(c, name, namer):
		return []model.Input{model.InputKarpenterPools}
	case namer.Name == "":
		return append(machines, model.InputKarpenterPools)
	case namer.Annotations[platform.ClusterAPIOwnerKind] != "" || namer.Labels[platform.ClusterAPIDeploy] != "":
		return machines
	default:
		return nil
	}
}

// autoscalerSize asks the pool's own controller first, then Cluster Autoscaler.
func autoscalerSize(c *model.Cluster, name string, namer *model.Member) (*v1alpha1.PoolSize, metav1.Condition) {
	if unread := c.Unread().Among("", ownerInputs(c, name, namer)...); len(unread) > 0 {
		return nil, condition.Unread(sizeKnown, unread)
	}
	if ofKarpenter(c, name, namer) {
		return karpenterSize(c.Autoscalers.KarpenterPool(name), name)
	}
	if c.Autoscales() && ptr.Deref(c.Cloud(), model.Cloud{}).Pools == nil && rival(c, name, namer) == "" {
		return nil, condition.False(sizeKnown, "ProviderNotRead", "the provider has not answered yet; if this lasts, see the Autoscaled condition")
	}
	if provided := c.CloudPool(name); provided != nil && rival(c, name, namer) == "" {
		size := &v1alpha1.PoolSize{Min: provided.Min, Max: provided.Max, Target: new(provided.Target)}
		if size.Max == nil {
			return size, condition.False(sizeKnown, "NoBounds", "the provider's groups have no max, so the pool counts as fixed; set spec.maxSize")
		}
		return size, condition.True(sizeKnown, "Provider", "from the provider's groups")
	}
	groups := c.AutoscalerGroups()
	machines := machineGroup(c, name, namer)
	switch {
	case machines != nil && machines.Min != nil && machines.Max != nil:
		return machineSize(machines), condition.True(sizeKnown, "ClusterAPI",
			fmt.Sprintf("from the annotations on %s %s", machines.Kind, machines.NamespacedName))
	case c.Unread().Lacks("", model.InputAutoscalerStatus):
		return nil, condition.Unread(sizeKnown, c.Unread().Among("", model.InputAutoscalerStatus))
	case groups.Ambiguous.Has(name):
		return nil, condition.False(sizeKnown, "AmbiguousNodeGroup",
			"one of Cluster Autoscaler's node groups fits this pool and another; assign it with --autoscaler-node-group=GROUP=POOL")
	case len(groups.ByPool[name]) > 0:
		return groupsSize(groups.ByPool[name])
	case machines != nil:
		return machineSize(machines), condition.False(sizeKnown, "NoBounds", fmt.Sprintf(
			"set both cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size and -max-size to whole numbers on %s %s",
			machines.Kind, machines.NamespacedName))
	case groups.Status == nil:
		return nil, condition.False(sizeKnown, "NoAutoscaler",
			"no bounds were found from Cluster Autoscaler, Karpenter or Cluster API, so the pool counts as fixed; set spec.maxSize or, if Cluster Autoscaler runs, check --autoscaler-status-configmap")
	case groups.Status.Fault != "":
		return nil, condition.False(sizeKnown, "UnreadableStatus", "check Cluster Autoscaler's status ConfigMap: "+groups.Status.Fault)
	default:
		return nil, condition.False(sizeKnown, "NoNodeGroup",
			"none of Cluster Autoscaler's node groups is named after this pool; if one is this pool's, pass --autoscaler-node-group=GROUP=POOL")
	}
}

func karpenterSize(pool *model.KarpenterPool, name string) (*v1alpha1.PoolSize, metav1.Condition) {
	switch {
	case pool == nil:
		return nil, condition.False(sizeKnown, "KarpenterPoolNotFound",
			fmt.Sprintf("Karpenter labelled these nodes, but its NodePool %s was not found; check that it exists and that Headroom may list it", name))
	case pool.Replicas != nil:
		return &v1alpha1.PoolSize{Min: pool.Replicas, Max: pool.Replicas, Target: pool.Replicas},
			condition.True(sizeKnown, "Karpenter", "fixed by spec.replicas of Karpenter's NodePool "+name)
	case pool.MaxNodes != nil:
		return &v1alpha1.PoolSize{Min: new(int32(0)), Max: pool.MaxNodes},
			condition.True(sizeKnown, "Karpenter", "from spec.limits.nodes of Karpenter's NodePool "+name)
	default:
		return &v1alpha1.PoolSize{Min: new(int32(0))}, condition.False(sizeKnown, "NoNodeLimit",
			"Karpenter picks node sizes as it goes, so only a limit in nodes gives a max; set spec.limits.nodes on its NodePool "+name)
	}
}

func machineGroup(c *model.Cluster, name string, namer *model.Member) *model.MachineGroup {
	owner := namer.Annotations[platform.ClusterAPIOwnerKind]
	if namer.Name != "" && owner == "" && namer.Labels[platform.ClusterAPIDeploy] == "" {
		return nil
	}
	if namer.Annotations[platform.ClusterAPIOwnerName] == name {
		return c.Autoscalers.MachineGroupOf(namer.Node, owner, name)
	}
	return c.Autoscalers.MachineGroupOf(namer.Node, "MachineDeployment", name)
}

func machineSize(group *model.MachineGroup) *v1alpha1.PoolSize {
	if size := (v1alpha1.PoolSize{Min: group.Min, Max: group.Max, Target: group.Replicas}); size != (v1alpha1.PoolSize{}) {
		return &size
	}
	return nil
}

// groupsSize adds groups up, since a pool has one for each zone on some clouds.
func groupsSize(groups []autoscaler.Group) (*v1alpha1.PoolSize, metav1.Condition) {
	size := &v1alpha1.PoolSize{Min: new(int32(0)), Max: new(int32(0)), Target: new(int32(0))}
	var names []string
	for _, group := range groups {
		size.Min, size.Max, size.Target = sum(size.Min, group.Min), sum(size.Max, group.Max), sum(size.Target, group.Target)
		names = append(names, group.Name)
	}
	if size.Min == nil || size.Max == nil {
		return nil, condition.False(sizeKnown, "UnreadableStatus",
			"Cluster Autoscaler's status ConfigMap gives no bounds for "+condition.List(names)+"; check its log")
	}
	return size, condition.True(sizeKnown, "ClusterAutoscaler", "from Cluster Autoscaler's status for "+condition.List(names))
}

func sum(a, b *int32) *int32 {
	if a == nil || b == nil || *b < 0 {
		return nil
	}
	return new(min(*a, math.MaxInt32-*b) + *b)
}
