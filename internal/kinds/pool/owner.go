package pool

import (
	"fmt"
	"math"
	"path"
	"time"

	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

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

func unknownBounds(reason, message string) Bounds {
	return Bounds{Known: condition.False(sizeKnown, reason, message)}
}

func fixedBounds(size *v1alpha1.PoolSize, reason, message string) Bounds {
	return Bounds{Size: size, Known: condition.False(sizeKnown, reason, message), Fixed: size == nil || size.Max == nil}
}

// ownersBounds asks the pool's own controller first, then Cluster Autoscaler.
func ownersBounds(c *model.Cluster, name string, members []*model.Member, now time.Time) Bounds {
	namer := namerOf(members)
	if unread := c.Unread().Among("", ownerInputs(c, name, namer)...); len(unread) > 0 {
		return Bounds{Known: condition.Unread(sizeKnown, unread)}
	}
	if ofKarpenter(c, name, namer) {
		return karpenterBounds(c, name, members)
	}
	if c.Autoscales() && ptr.Deref(c.Cloud(), model.Cloud{}).Pools == nil && rival(c, name, namer) == "" {
		return unknownBounds("ProviderNotRead", "the provider has not answered yet; if this lasts, see the Autoscaled condition")
	}
	if provided := c.CloudPool(name); provided != nil && rival(c, name, namer) == "" {
		return providerBounds(provided, members)
	}
	groups, machines := c.AutoscalerGroups(), machineGroup(c, name, namer)
	status := groups.Status
	switch {
	case machines != nil && machines.Min != nil && machines.Max != nil:
		return machineBounds(machines, groups, name, now)
	case c.Unread().Lacks("", model.InputAutoscalerStatus):
		return Bounds{Known: condition.Unread(sizeKnown, c.Unread().Among("", model.InputAutoscalerStatus))}
	case stale(status, now) && (len(groups.ByPool[name]) > 0 || status.Initializing):
		return unknownBounds(reasonStale, "Cluster Autoscaler last wrote its status at "+status.Time.Format(time.RFC3339)+
			"; check that it runs, or delete its ConfigMap if it is gone for good")
	case status != nil && status.Initializing:
		return unknownBounds(reasonInitializing, "Cluster Autoscaler is starting, and lists no node groups yet; if this lasts, check its log")
	case groups.Ambiguous.Has(name):
		return unknownBounds("AmbiguousNodeGroup",
			"one of Cluster Autoscaler's node groups fits this pool and another; assign it with --autoscaler-node-group=GROUP=POOL")
	case len(groups.ByPool[name]) > 0:
		return groupsBounds(status, groups.ByPool[name], members)
	case machines != nil:
		return fixedBounds(machineSize(machines), "NoBounds", fmt.Sprintf(
			"set both cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size and -max-size to whole numbers on %s %s",
			machines.Kind, machines.NamespacedName)).setIn(machines)
	case status == nil:
		return fixedBounds(nil, "NoAutoscaler",
			"no bounds were found from Cluster Autoscaler, Karpenter or Cluster API, so the pool counts as fixed; set spec.maxSize or, if Cluster Autoscaler runs, check --autoscaler-status-configmap")
	case status.Fault != "":
		return unknownBounds("UnreadableStatus", "check Cluster Autoscaler's status ConfigMap: "+status.Fault)
	default:
		b := unknownBounds("NoNodeGroup",
			"none of Cluster Autoscaler's node groups is named after this pool; if one is this pool's, pass --autoscaler-node-group=GROUP=POOL")
		b.Fixed = len(groups.Unmatched) == 0 || namer.Labels[platform.KarpenterPool] != ""
		return b
	}
}

// The reasons of SizeKnown while Cluster Autoscaler's status is not current.
const (
	reasonStale        = "StaleStatus"
	reasonInitializing = "AutoscalerInitializing"
)

// StatusLapsed reports whether the bounds are not known because Cluster Autoscaler's status is not current.
func (b *Bounds) StatusLapsed() bool {
	return b.Known.Reason == reasonStale || b.Known.Reason == reasonInitializing
}

func stale(status *model.AutoscalerStatus, now time.Time) bool {
	return status != nil && !status.Time.IsZero() && now.Sub(status.Time) >= autoscaler.StatusLife
}

func providerBounds(provided *model.CloudPool, members []*model.Member) Bounds {
	size := &v1alpha1.PoolSize{Min: provided.Min, Max: provided.Max, Target: new(provided.Target)}
	b := Bounds{Size: size, Known: condition.True(sizeKnown, "Provider", "from the provider's groups")}
	if size.Max == nil {
		b = fixedBounds(size, "NoBounds", "the provider's groups have no max, so the pool counts as fixed; set spec.maxSize")
	}
	var names []string
	for _, g := range provided.Groups {
		group := Group{Name: g.ID, Min: g.Min, Max: g.Max, Target: new(g.Target), Template: g.Template, instances: g.Instances}
		// One group whose instances are spelled unlike any node's ID is still all of the pool.
		group.whole = len(provided.Groups) == 1
		for _, m := range members {
			if g.Instances.Has(m.ProviderID) {
				group.Joined++
			}
		}
		if g.BackedOff {
			group.Trouble = "is backing off after a failure"
		}
		if g.Hold.StopsGrowth() {
			group.Trouble = "has its group " + g.ID + " left alone: " + g.Hold.Message
		}
		if g.Hold.StopsShrinking() {
			group.Kept = g.Hold.Message
		}
		group.Overdue = g.Overdue
		b.Groups, names = append(b.Groups, group), append(names, g.ID)
	}
	b.Owner, b.MaxIn = "the provider", "the provider's group "+condition.List(names)
	return b
}

func machineGroup(c *model.Cluster, name string, namer *model.Member) *model.MachineGroup {
	owner := namer.Annotations[platform.ClusterAPIOwnerKind]
	switch idle := c.AutoscalerGroups().Idle[name]; {
	case namer.Name == "" && idle != nil:
		return idle
	case namer.Name != "" && owner == "" && namer.Labels[platform.ClusterAPIDeploy] == "":
		return nil
	case namer.Annotations[platform.ClusterAPIOwnerName] == name:
		return c.Autoscalers.MachineGroupOf(namer.Node, owner, name)
	default:
		return c.Autoscalers.MachineGroupOf(namer.Node, "MachineDeployment", name)
	}
}

func machineSize(group *model.MachineGroup) *v1alpha1.PoolSize {
	if size := (v1alpha1.PoolSize{Min: group.Min, Max: group.Max, Target: group.Replicas}); size != (v1alpha1.PoolSize{}) {
		return &size
	}
	return nil
}

func (b Bounds) setIn(machines *model.MachineGroup) Bounds {
	b.Owner, b.MaxIn = "Cluster API", fmt.Sprintf("the max-size annotation of %s %s", machines.Kind, machines.NamespacedName)
	return b
}

// machineBounds takes the bounds from the annotations. Cluster Autoscaler is what acts on those, so its troubles hold too.
func machineBounds(machines *model.MachineGroup, groups model.Groups, name string, now time.Time) Bounds {
	group := Group{Name: machines.Kind + "/" + machines.Namespace + "/" + machines.Name, Min: machines.Min, Template: machines.Template, whole: true}
	for _, theirs := range groups.ByPool[name] {
		group.Trouble = troubleOf(groups.Status, theirs)
		if stale(groups.Status, now) {
			group.Trouble = "relies on a Cluster Autoscaler that last wrote its status at " + groups.Status.Time.Format(time.RFC3339)
		}
	}
	known := condition.True(sizeKnown, "ClusterAPI", fmt.Sprintf("from the annotations on %s %s", machines.Kind, machines.NamespacedName))
	return Bounds{Size: machineSize(machines), Known: known, Groups: []Group{group}}.setIn(machines)
}

// groupsBounds adds groups up, since a pool has one for each zone on some clouds.
func groupsBounds(status *model.AutoscalerStatus, groups []autoscaler.Group, members []*model.Member) Bounds {
	size := &v1alpha1.PoolSize{Min: new(int32(0)), Max: new(int32(0)), Target: new(int32(0))}
	var names []string
	for _, group := range groups {
		size.Min, size.Max, size.Target = sum(size.Min, group.Min), sum(size.Max, group.Max), sum(size.Target, group.Target)
		names = append(names, path.Base(group.Name))
	}
	if size.Min == nil || size.Max == nil {
		return unknownBounds("UnreadableStatus", "Cluster Autoscaler's status ConfigMap gives no bounds for "+condition.List(names)+"; check its log")
	}
	return Bounds{
		Size: size, Known: condition.True(sizeKnown, "ClusterAutoscaler", "from Cluster Autoscaler's status for "+condition.List(names)),
		Owner: "Cluster Autoscaler", MaxIn: "Cluster Autoscaler's node group " + condition.List(names), Groups: locate(status, groups, members),
	}
}

func sum(a, b *int32) *int32 {
	if a == nil || b == nil || *b < 0 {
		return nil
	}
	return new(min(*a, math.MaxInt32-*b) + *b)
}
