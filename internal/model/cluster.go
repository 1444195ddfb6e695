package model

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/annotation"
	"github.com/headroom-dev/headroom/internal/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/expander"
)

// Settings are the operator's flags that bear on the model.
type Settings struct {
	// PoolLabels are node labels that name a pool, ahead of every platform's.
	PoolLabels []string
	// GroupPools maps Cluster Autoscaler's group names to pools.
	GroupPools map[string]string
	Network    NetworkSettings
	// AnnotationPrefix is where workloads' annotations are read.
	AnnotationPrefix annotation.Prefix
	Expanders        expander.Chain
	// Controllers holds the names of those that are on.
	Controllers sets.Set[string]
}

// The names of the built-in controllers.
const (
	ScaleIntentController = "scale-intent-controller"
)

// Reader gives access to the model. read must be quick, and must keep nothing but records.
type Reader func(read func(*Cluster))

// Changes names the outputs that may have changed.
type Changes struct {
	Pools       sets.Set[string]
	Allocations sets.Set[string]
	Ranges      sets.Set[string]
	Intents     sets.Set[types.NamespacedName]
}

func noChanges() Changes {
	return Changes{sets.New[string](), sets.New[string](), sets.New[string](), sets.New[types.NamespacedName]()}
}

// Cluster indexes the records. It is not safe for concurrent use.
//
// Each Set method takes the record that it was last given for an object, and
// the new one. The first is nil for a new object, the second for a deleted one.
type Cluster struct {
	settings Settings
	sources  platform.Sources
	changes  Changes

	members map[string]*Member
	// pools maps a pool's name to its nodes' names.
	pools index[string, string]
	// pods maps a node's name to its pods, which can arrive before it and outlast it.
	pods          map[string][]*Pod
	unbound       sets.Set[*Pod]
	declaredPools map[string]Stored[Declaration[v1alpha1.NodePool]]

	catalog   Catalog
	fits      map[types.NamespacedName]*Fit
	poolPlans map[string]*PoolPlan
	snapshots uint64

	bounds
	network
	scaling
}

// NewCluster returns an empty cluster.
func NewCluster(settings Settings) *Cluster {
	c := &Cluster{
		settings:      settings,
		sources:       platform.NewSources(settings.PoolLabels),
		changes:       noChanges(),
		members:       map[string]*Member{},
		pools:         index[string, string]{},
		pods:          map[string][]*Pod{},
		unbound:       sets.New[*Pod](),
		declaredPools: map[string]Stored[Declaration[v1alpha1.NodePool]]{},
		fits:          map[types.NamespacedName]*Fit{},
		bounds:        newBounds(),
		network:       newNetwork(),
		scaling:       newScaling(),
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

// SetNode replaces one node's record.
func (c *Cluster) SetNode(before, after *Node) {
	name := cmp.Or(after, before).Name
	old := c.members[name]
	var member *Member
	if after != nil {
		member = c.assign(after).withPods(c.pods[name])
	}
	// Adding before removing keeps counts that stay the same from passing through zero.
	if member != nil {
		c.countClues(member, 1)
	}
	if old != nil {
		c.countClues(old, -1)
		c.pools.remove(old.Pool, name)
		c.byMachineOwner.remove(old.Annotations[platform.ClusterAPIOwnerName], old.Node)
	}
	if member != nil {
		c.pools.add(member.Pool, name)
		c.byMachineOwner.add(member.Annotations[platform.ClusterAPIOwnerName], after)
	}
	c.replaceMember(name, old, member)
}

func (c *Cluster) assign(node *Node) Member {
	pool, source := c.sources.Find(node.Labels, node.Annotations, func(name string) (string, bool) {
		set := c.MachineGroupOf(node, "MachineSet", name)
		if set == nil {
			return "", false
		}
		return cmp.Or(set.Deployment, set.Name), true
	})
	return Member{Node: node, Pool: cmp.Or(pool, v1alpha1.UnassignedPool), Source: source}
}

func (c *Cluster) replaceMember(name string, before, after *Member) {
	setOrDelete(c.members, name, after)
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
	if c.unbound.Delete(before); after != nil && after.Node == "" {
		c.unbound.Insert(after)
	}
	if before != nil && before.Node != "" {
		c.setPods(before.Node, slices.DeleteFunc(slices.Clone(c.pods[before.Node]), func(p *Pod) bool { return p == before }))
	}
	if after != nil && after.Node != "" {
		c.setPods(after.Node, slices.Concat(c.pods[after.Node], []*Pod{after}))
	}
}

func (c *Cluster) setPods(node string, pods []*Pod) {
	if c.pods[node] = pods; len(pods) == 0 {
		delete(c.pods, node)
	}
	if member := c.members[node]; member != nil {
		c.replaceMember(node, member, member.withPods(pods))
	}
}

// Member returns the node of that name, or nil.
func (c *Cluster) Member(name string) *Member { return c.members[name] }

// Members yields every node, in no order.
func (c *Cluster) Members() iter.Seq[*Member] { return maps.Values(c.members) }

// PoolMembers returns a pool's nodes, in no order.
func (c *Cluster) PoolMembers(pool string) []*Member {
	members := make([]*Member, 0, len(c.pools[pool]))
	for name := range c.pools[pool] {
		members = append(members, c.members[name])
	}
	return members
}

// Unbound returns the pods that have no node, in no order.
func (c *Cluster) Unbound() []*Pod { return c.unbound.UnsortedList() }

// PoolNames returns the names of the pools that have nodes or a declaration.
func (c *Cluster) PoolNames() sets.Set[string] {
	return sets.KeySet(c.pools).Insert(slices.Collect(maps.Keys(c.declaredPools))...)
}
