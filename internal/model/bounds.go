package model

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/resources"
)

// AutoscalerStatus is what is kept of Cluster Autoscaler's status ConfigMap.
type AutoscalerStatus struct {
	Groups []autoscaler.Group
	// Fault says why the ConfigMap could not be read.
	Fault string
}

// NewAutoscalerStatus compacts Cluster Autoscaler's status ConfigMap.
func NewAutoscalerStatus(configMap *corev1.ConfigMap) *AutoscalerStatus {
	groups, err := autoscaler.ParseStatus(configMap.Data["status"])
	if err != nil {
		return &AutoscalerStatus{Fault: err.Error()}
	}
	return &AutoscalerStatus{Groups: groups}
}

// KarpenterPool is what is kept of a Karpenter NodePool.
type KarpenterPool struct {
	Name string
	// Replicas is set for a pool of fixed size.
	Replicas *int32
	// MaxNodes is spec.limits.nodes.
	MaxNodes *int32
}

// NewKarpenterPool compacts a Karpenter NodePool.
func NewKarpenterPool(pool *unstructured.Unstructured) *KarpenterPool {
	return &KarpenterPool{
		Name:     pool.GetName(),
		Replicas: countAt(pool, "spec", "replicas"),
		MaxNodes: countAt(pool, "spec", "limits", "nodes"),
	}
}

// countAt reads a field that holds a number of nodes, as a number or as a quantity.
func countAt(object *unstructured.Unstructured, path ...string) *int32 {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	text := fmt.Sprint(value)
	if limits.CheckQuantity(text) != nil {
		return nil
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.Sign() < 0 {
		return nil
	}
	return new(int32(min(resources.Count("", quantity), math.MaxInt32)))
}

// SetKarpenterPool replaces one Karpenter record. Either side may be nil.
func (c *Cluster) SetKarpenterPool(before, after *KarpenterPool) {
	name := cmp.Or(after, before).Name
	setOrDelete(c.Autoscalers.karpenterPools, name, after)
	c.changes.Pools.Insert(name)
}

// KarpenterPool returns Karpenter's NodePool of that name, or nil.
func (a *Autoscalers) KarpenterPool(name string) *KarpenterPool { return a.karpenterPools[name] }

// KarpenterPools returns the names of Karpenter's NodePools.
func (a *Autoscalers) KarpenterPools() []string { return slices.Collect(maps.Keys(a.karpenterPools)) }

// SetAutoscalerStatus replaces Cluster Autoscaler's status. It may be nil.
func (c *Cluster) SetAutoscalerStatus(_, after *AutoscalerStatus) {
	c.Autoscalers.autoscalerStatus = after
	c.groupsChanged()
}

// Groups is the result of matching Cluster Autoscaler's groups to pools.
type Groups struct {
	Status    *AutoscalerStatus
	ByPool    map[string][]autoscaler.Group
	Ambiguous sets.Set[string]
}

// Unmatched reports whether Cluster Autoscaler can grow a group that belongs to no known pool.
func (g Groups) Unmatched() bool {
	if g.Status == nil {
		return false
	}
	matched := slices.Concat(slices.Collect(maps.Values(g.ByPool))...)
	return slices.ContainsFunc(g.Status.Groups, func(group autoscaler.Group) bool {
		return !slices.Contains(matched, group) && (group.Max == nil || group.Target == nil || *group.Target < *group.Max)
	})
}

// AutoscalerGroups returns Cluster Autoscaler's groups by pool. Status is nil if it does not run.
func (c *Cluster) AutoscalerGroups() Groups {
	if c.Autoscalers.groups == nil {
		c.Autoscalers.groups = &Groups{Status: c.Autoscalers.autoscalerStatus}
		if c.Autoscalers.autoscalerStatus != nil {
			pools := index[autoscaler.Clue, string]{}
			for clue := range c.Autoscalers.clues {
				pools.add(clue.Clue, clue.pool)
			}
			for name := range c.Pools.declaredPools {
				for _, clue := range autoscaler.EmptyPoolClues(name) {
					if len(c.Pools.pools[name]) == 0 {
						pools.add(clue, name)
					}
				}
			}
			c.Autoscalers.groups.ByPool, c.Autoscalers.groups.Ambiguous = autoscaler.Match(c.Autoscalers.autoscalerStatus.Groups, pools, c.settings.GroupPools)
		}
	}
	return *c.Autoscalers.groups
}

type poolClue struct {
	autoscaler.Clue
	pool string
}

// countClues adds a member's clues, or with a delta of -1 takes them away.
func (c *Cluster) countClues(m *Member, delta int) {
	for _, clue := range append(autoscaler.NodeClues(m.Name, m.Pool, m.Source, m.Labels, m.Annotations), autoscaler.PoolClue(m.Pool)) {
		key := poolClue{clue, m.Pool}
		before := c.Autoscalers.clues[key]
		c.Autoscalers.clues[key] += delta
		if c.Autoscalers.clues[key] == 0 {
			delete(c.Autoscalers.clues, key)
		}
		if (before == 0 || before+delta == 0) && c.Autoscalers.autoscalerStatus != nil {
			c.groupsChanged()
		}
	}
}

func (c *Cluster) groupsChanged() {
	c.Autoscalers.groups = nil
	c.changes.Pools.Insert(c.PoolNames().UnsortedList()...)
}

// Autoscalers is the part of the model that holds the node autoscalers' own objects.
type Autoscalers struct {
	autoscalerStatus *AutoscalerStatus
	// clues counts the nodes that give each clue.
	clues map[poolClue]int
	// groups is nil when it has to be matched again.
	groups         *Groups
	karpenterPools map[string]*KarpenterPool
	// machineGroups is by name, which is all that a node is sure to know of its owner.
	machineGroups  index[string, *MachineGroup]
	byMachineOwner index[string, *Node]
}

func newAutoscalers() Autoscalers {
	return Autoscalers{
		clues:          map[poolClue]int{},
		karpenterPools: map[string]*KarpenterPool{},
		machineGroups:  index[string, *MachineGroup]{},
		byMachineOwner: index[string, *Node]{},
	}
}
