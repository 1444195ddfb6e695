package model

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// SelectorSource is the source of a member that a pool's selector picked.
var SelectorSource = &platform.Source{Platform: "NodeSelector", Rank: -1}

// Membership is the part of the model that says which pool a node is in.
type Membership struct {
	sources platform.Sources
	pools   roster
	// outbid maps a pool's name to the names of the nodes that it selects but an older pool has.
	outbid        index[string, string]
	declaredPools map[string]Stored[Declaration[v1alpha1.NodePool]]
	// selectors is in order of precedence.
	selectors []poolSelector
	yurtPools map[string]*YurtPool
}

type poolSelector struct {
	labels.Selector
	pool *v1alpha1.NodePool
}

func newMembership(settings Settings) Membership {
	return Membership{
		sources: platform.NewSources(settings.PoolLabels), pools: roster{}, outbid: index[string, string]{},
		declaredPools: map[string]Stored[Declaration[v1alpha1.NodePool]]{}, yurtPools: map[string]*YurtPool{},
	}
}

// Assign works out a node's pool, and how the node stands with it. The result holds no pods.
func (c *Cluster) Assign(node *Node) Member {
	m := Member{Node: node}
	// With a pool's own labels left out, no change that Headroom makes can move a node.
	own := labels.Set(node.Record.OwnLabels(node.Labels))
	for _, s := range c.Pools.selectors {
		if !s.Matches(own) {
			continue
		}
		if m.Source == nil {
			m.Pool, m.Source = s.pool.Name, SelectorSource
		} else {
			m.Outbids = append(m.Outbids, s.pool.Name)
		}
	}
	if m.Source == nil {
		m.Pool, m.Source = c.Pools.sources.Find(own, node.Annotations, func(name string) (string, bool) {
			set := c.Autoscalers.MachineGroupOf(node, "MachineSet", name)
			if set == nil {
				return "", false
			}
			return cmp.Or(set.Deployment, set.Name), true
		})
	}
	m.Pool = cmp.Or(m.Pool, v1alpha1.UnassignedPool)

	annotated, _ := node.autonomy()
	m.Autonomous = !c.Scaling.Withdrawn && (ptr.Deref(c.Pools.Spec(m.Pool).Autonomy, false) || annotated)
	// A declaration that cannot be read has not been withdrawn.
	m.Frozen = cmp.Or(node.RecordFault, c.Pools.declaredPools[m.Pool].Fault, c.Pools.declaredPools[node.Record.Pool].Fault)
	if wanted := c.Wanted(m.Pool); !wanted.Empty() || node.Record.Format != 0 {
		marks := noderecord.Marks{Labels: node.Labels, Annotations: node.Annotations, Taints: node.Taints}
		m.Outdated = !node.Record.Apply(marks, m.Pool, wanted).Equal(marks)
	}
	return m
}

// Wanted returns what a pool's members are to carry.
func (c *Cluster) Wanted(pool string) noderecord.Marks {
	if c.Scaling.Withdrawn {
		return noderecord.Marks{}
	}
	return c.settings.Marks(c.Pools.Spec(pool))
}

// enrol adds a member to the index of the outbid, or with a delta of -1 takes it out.
func (c *Cluster) enrol(m *Member, delta int) {
	change := index[string, string].add
	if delta < 0 {
		change = index[string, string].remove
	}
	for _, loser := range m.Outbids {
		change(c.Pools.outbid, loser, m.Name)
	}
	c.changes.Pools.Insert(m.Outbids...)
}

// SetDeclaredPool replaces a NodePool's declaration.
func (c *Cluster) SetDeclaredPool(key types.NamespacedName, record Stored[Declaration[v1alpha1.NodePool]]) {
	before, fault := c.Pools.Spec(key.Name), c.Pools.declaredPools[key.Name].Fault
	setStored(c.Pools.declaredPools, key.Name, record)
	c.changes.Pools.Insert(key.Name)
	c.urgent = true
	c.groupsChanged()

	c.Pools.selectors = slices.DeleteFunc(c.Pools.selectors, func(s poolSelector) bool { return s.pool.Name == key.Name })
	after := c.Pools.Spec(key.Name)
	selector := shape.Selector(after.NodeSelector)
	if after.NodeSelector != nil {
		c.Pools.selectors = append(c.Pools.selectors, poolSelector{selector, &record.Value.Object})
		slices.SortFunc(c.Pools.selectors, func(a, b poolSelector) int {
			return cmp.Or(a.pool.CreationTimestamp.Compare(b.pool.CreationTimestamp.Time), cmp.Compare(a.pool.Name, b.pool.Name))
		})
	}

	// Only the nodes that the pool had, could win or has marked are assigned again.
	affected := c.Pools.outbid[key.Name].Clone()
	for _, m := range c.Pools.pools[key.Name] {
		affected.Insert(m.Name)
	}
	if fault != record.Fault || !equality.Semantic.DeepEqual(before.NodeSelector, after.NodeSelector) {
		for name, m := range c.members {
			if m.Record.Pool == key.Name || selector.Matches(labels.Set(m.Record.OwnLabels(m.Labels))) {
				affected.Insert(name)
			}
		}
	}
	for _, m := range c.named(affected) {
		c.SetNode(m.Node, m.Node)
	}
}

// Declared returns a NodePool's declaration.
func (p *Membership) Declared(key types.NamespacedName) Stored[Declaration[v1alpha1.NodePool]] {
	return p.declaredPools[key.Name]
}

// Spec returns what is declared about a pool, which may be nothing. The caller must not change it.
func (p *Membership) Spec(name string) *v1alpha1.NodePoolSpec {
	if declaration := p.declaredPools[name].Value; declaration != nil {
		return &declaration.Object.Spec
	}
	return undeclared
}

var undeclared = &v1alpha1.NodePoolSpec{}

// Readable reports whether every pool's declaration can be read.
func (p *Membership) Readable() bool {
	for _, record := range p.declaredPools {
		if record.Fault != "" {
			return false
		}
	}
	return true
}

// PoolNames returns the names of the pools that have nodes or a declaration, or that an autoscaler can grow.
func (c *Cluster) PoolNames() sets.Set[string] { return c.ownPoolNames().Union(c.autoscaledPools()) }

// ownPoolNames returns the names of the pools that have nodes, a declaration or a provider's group.
func (c *Cluster) ownPoolNames() sets.Set[string] {
	names := sets.KeySet(c.Pools.pools).Union(c.ScaledPools())
	for name, record := range c.Pools.declaredPools {
		if record.Value != nil {
			names.Insert(name)
		}
	}
	return names
}

// PoolKeys returns the names of all NodePools: the pools, and the declarations that cannot be read.
func (c *Cluster) PoolKeys() sets.Set[string] {
	return c.PoolNames().Union(sets.KeySet(c.Pools.declaredPools))
}

// PoolMembers returns a pool's nodes, in order of name.
func (c *Cluster) PoolMembers(pool string) []*Member { return slices.Clone(c.Pools.pools[pool]) }

// Outbid returns the nodes that a pool selects but an older pool has, in no order.
func (c *Cluster) Outbid(pool string) []*Member { return c.named(c.Pools.outbid[pool]) }

func (c *Cluster) named(names sets.Set[string]) []*Member {
	members := make([]*Member, 0, len(names))
	for name := range names {
		members = append(members, c.members[name])
	}
	return members
}

// YurtPool is what is kept of an OpenYurt NodePool.
type YurtPool struct {
	Name string
	Type v1alpha1.PoolType
}

// NewYurtPool compacts an OpenYurt NodePool.
func NewYurtPool(pool *unstructured.Unstructured) *YurtPool {
	if kind, _, _ := unstructured.NestedString(pool.Object, "spec", "type"); kind == string(v1alpha1.PoolCloud) {
		return &YurtPool{pool.GetName(), v1alpha1.PoolCloud}
	}
	return &YurtPool{pool.GetName(), v1alpha1.PoolEdge}
}

// SetYurtPool replaces one OpenYurt record.
func (c *Cluster) SetYurtPool(before, after *YurtPool) {
	setOrDelete(c.Pools.yurtPools, cmp.Or(after, before).Name, after)
	c.changes.Pools.Insert(cmp.Or(after, before).Name)
}

// YurtType returns the type of one of OpenYurt's pools.
func (p *Membership) YurtType(name string) v1alpha1.PoolType {
	return cmp.Or(p.yurtPools[name], &YurtPool{Type: v1alpha1.PoolEdge}).Type
}

// Generations returns the generation of each declared pool.
func (p *Membership) Generations() map[string]int64 {
	generations := map[string]int64{}
	for name, record := range p.declaredPools {
		if record.Value != nil {
			generations[name] = record.Value.Object.Generation
		}
	}
	return generations
}
