package model

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/platform"
)

// Reader gives access to the model. read must be quick, and must keep nothing but records.
type Reader func(read func(*Cluster))

// Changes names the outputs that may have changed.
type Changes struct {
	Pools       sets.Set[string]
	Allocations sets.Set[string]
	Ranges      sets.Set[string]
	Intents     sets.Set[types.NamespacedName]
	Events      sets.Set[types.NamespacedName]
	PoolSets    sets.Set[types.NamespacedName]
	// Workloads holds the namespaces that have ScaleEvents, and in which something about a workload has changed.
	Workloads sets.Set[string]
	// Nodes holds those whose own record, or whose pool's spec, has changed.
	Nodes sets.Set[string]
	// RangedByOthers holds the nodes that were waiting for a pod range, and got it from another allocator.
	RangedByOthers sets.Set[string]
	// Planned is set if the pools have a new plan, if only the same one again.
	Planned bool
	// StaticPodSets holds those whose declaration or progress has changed.
	StaticPodSets sets.Set[string]
}

func noChanges() Changes {
	return Changes{
		StaticPodSets: sets.New[string](),

		Pools: sets.New[string](), Allocations: sets.New[string](), Ranges: sets.New[string](), Nodes: sets.New[string](), RangedByOthers: sets.New[string](),
		Intents: sets.New[types.NamespacedName](), Events: sets.New[types.NamespacedName](), Workloads: sets.New[string](),
		PoolSets: sets.New[types.NamespacedName](),
	}
}

// Cluster indexes the records. It is not safe for concurrent use.
//
// Each Set method takes the record that it was last given for an object, and
// the new one. The first is nil for a new object, the second for a deleted one.
type Cluster struct {
	// The parts hold records and answer for them. They change only through the Set methods here, which keep them in step.
	// The Catalog touches no output by itself, so its shelves are set directly.
	Pools       Membership
	Autoscalers Autoscalers
	Network     Network
	Scaling     Scaling
	PoolSets    PoolSets
	Catalog     Catalog

	// StaticPodSets bear on nothing else in the model.
	StaticPodSets Shelf[StaticPodSet]

	unread   Unread
	settings Settings
	changes  Changes

	members map[string]*Member
	// pods maps a node's name to its pods, which can arrive before it and outlast it.
	pods    map[string][]*Pod
	unbound sets.Set[*Pod]
	urgent  bool
	joined  []string

	fits      map[types.NamespacedName]*Fit
	findings  map[types.NamespacedName]Findings
	poolPlans map[string]*PoolPlan
	cloud     *Cloud
	// planned is the Cloud that the plan is from.
	planned       *Cloud
	scalingStates map[string]Stored[ScalingState]
	cloudHealth   CloudHealth
}

// NewCluster returns an empty cluster.
func NewCluster(settings Settings) *Cluster {
	c := &Cluster{
		settings:      settings,
		Pools:         newMembership(settings),
		changes:       noChanges(),
		members:       map[string]*Member{},
		pods:          map[string][]*Pod{},
		unbound:       sets.New[*Pod](),
		fits:          map[types.NamespacedName]*Fit{},
		findings:      map[types.NamespacedName]Findings{},
		scalingStates: map[string]Stored[ScalingState]{},
		Autoscalers:   newAutoscalers(),
		Network:       newNetwork(settings.Network),
		Scaling:       Scaling{Applied: settings.Controllers.Has(ScaleIntentController)},
	}
	c.networkChanged()
	return c
}

// Settings returns the operator's flags.
func (c *Cluster) Settings() Settings { return c.settings }

// TakeChanges returns the outputs touched since the last call.
func (c *Cluster) TakeChanges() Changes {
	changes := c.changes
	c.changes = noChanges()
	return changes
}

// TakeUrgent reports whether, since the last call, a pod became unschedulable, or a pool's declaration, the provider's groups or the unread inputs changed.
func (c *Cluster) TakeUrgent() (urgent bool) {
	urgent, c.urgent = c.urgent, false
	return urgent
}

// TakeJoined returns the nodes that have joined with no pod range since the last call.
func (c *Cluster) TakeJoined() (names []string) {
	names, c.joined = c.joined, nil
	return names
}

// SetNode replaces one node's record.
func (c *Cluster) SetNode(before, after *Node) {
	name := cmp.Or(after, before).Name
	old := c.members[name]
	var member *Member
	if after != nil {
		member = c.Assign(after).withPods(c.pods[name])
	}
	// Adding before removing keeps counts that stay the same from passing through zero.
	if member != nil {
		c.countClues(member, 1)
	}
	if old != nil {
		c.countClues(old, -1)
		c.enrol(old, -1)
		c.Autoscalers.byMachineOwner.remove(old.Annotations[platform.ClusterAPIOwnerName], old.Node)
	}
	if member != nil {
		c.enrol(member, 1)
		c.Autoscalers.byMachineOwner.add(member.Annotations[platform.ClusterAPIOwnerName], after)
	}
	c.changes.Nodes.Insert(name)
	if old == nil && member != nil && len(member.PodCIDRs) == 0 {
		c.joined = append(c.joined, name)
	}
	if old != nil && member != nil && old.UID == member.UID && len(old.PodCIDRs) == 0 && len(member.PodCIDRs) > 0 && !member.RangedByHeadroom {
		c.changes.RangedByOthers.Insert(name)
	}
	c.replaceMember(name, old, member)
}

func (c *Cluster) replaceMember(name string, before, after *Member) {
	setOrDelete(c.members, name, after)
	c.Pools.pools.replace(before, after)
	c.changes.Allocations.Insert(name)
	for _, m := range []*Member{before, after} {
		if m != nil {
			c.changes.Pools.Insert(m.Pool)
		}
	}
	c.trackAddresses(before, after)
}

// SetPod replaces one pod's record.
func (c *Cluster) SetPod(before, after *Pod) {
	c.unbound.Delete(before)
	if after != nil && after.Node == "" {
		c.unbound.Insert(after)
		c.urgent = c.urgent || after.Unschedulable && (before == nil || !before.Unschedulable) && c.Autoscales()
	}
	if before != nil && before.Node != "" {
		node, pods := before.Node, slices.DeleteFunc(slices.Clone(c.pods[before.Node]), func(p *Pod) bool { return p == before })
		c.pods[node] = pods
		if len(pods) == 0 {
			delete(c.pods, node)
		}
		if member := c.members[node]; member != nil {
			c.replaceMember(node, member, member.withPods(pods))
		}
	}
	if after != nil && after.Node != "" {
		// Appending leaves what earlier members hold as it is.
		node := after.Node
		c.pods[node] = append(c.pods[node], after)
		if member := c.members[node]; member != nil {
			c.replaceMember(node, member, member.counting(c.pods[node], []*Pod{after}))
		}
	}
}

// Member returns the node of that name, or nil.
func (c *Cluster) Member(name string) *Member { return c.members[name] }

// Members yields every node, in no order.
func (c *Cluster) Members() iter.Seq[*Member] { return maps.Values(c.members) }

// Unbound returns the pods that have no node, in no order.
func (c *Cluster) Unbound() []*Pod { return c.unbound.UnsortedList() }

// NodeNames returns the names of all nodes.
func (c *Cluster) NodeNames() sets.Set[string] { return sets.KeySet(c.members) }

// Reconsider replaces the noted changes by all that exists now.
func (c *Cluster) Reconsider() {
	c.changes = noChanges()
	c.changes.Nodes = c.NodeNames()
	c.changes.StaticPodSets = c.StaticPodSetNames()
	c.touchAll()
}

// touchAll notes that any output may have changed.
func (c *Cluster) touchAll() {
	c.changes.Pools = c.changes.Pools.Union(c.PoolKeys())
	c.changes.PoolSets = c.changes.PoolSets.Union(c.PoolSets.Keys())
	c.touchScaling()
	c.networkChanged()
}

func (c *Cluster) touchScaling() {
	c.changes.Intents, c.changes.Events = c.changes.Intents.Union(c.Scaling.Keys()), c.changes.Events.Union(c.Scaling.EventKeys())
}
