package model

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

// Autoscalers is the part of the model that holds the node autoscalers' own objects.
type Autoscalers struct {
	autoscalerStatus *AutoscalerStatus
	// clues counts the nodes that give each clue.
	clues map[poolClue]int
	// groups is nil when it has to be matched again.
	groups          *Groups
	karpenterPools  map[string]*karpenter.Pool
	karpenterClaims index[string, *karpenter.Claim]
	// machineGroups is by name, which is all that a node is sure to know of its owner.
	machineGroups  index[string, *MachineGroup]
	byMachineOwner index[string, *Node]
	// machineOwners counts the nodes that name each owner.
	machineOwners map[machineOwner]int
}

func newAutoscalers() Autoscalers {
	return Autoscalers{
		clues:           map[poolClue]int{},
		karpenterPools:  map[string]*karpenter.Pool{},
		karpenterClaims: index[string, *karpenter.Claim]{},
		machineGroups:   index[string, *MachineGroup]{},
		byMachineOwner:  index[string, *Node]{},
		machineOwners:   map[machineOwner]int{},
	}
}

// SetKarpenterPool replaces the record of one of Karpenter's NodePools. Either side may be nil.
func (c *Cluster) SetKarpenterPool(before, after *karpenter.Pool) {
	name := cmp.Or(after, before).Name
	setOrDelete(c.Autoscalers.karpenterPools, name, after)
	c.changes.Pools.Insert(name)
	if before == nil || after == nil {
		c.groupsChanged()
	}
}

// InputKarpenterClaims tells of nodes that are on their way.
const InputKarpenterClaims Input = "Karpenter's NodeClaims"

// SetKarpenterClaim replaces the record of a NodeClaim. Either side may be nil.
func (c *Cluster) SetKarpenterClaim(before, after *karpenter.Claim) {
	if before != nil {
		c.Autoscalers.karpenterClaims.remove(before.Pool, before)
		c.changes.Pools.Insert(before.Pool)
	}
	if after != nil {
		c.Autoscalers.karpenterClaims.add(after.Pool, after)
		c.changes.Pools.Insert(after.Pool)
	}
}

// KarpenterPool returns Karpenter's NodePool of that name, or nil.
func (a *Autoscalers) KarpenterPool(name string) *karpenter.Pool { return a.karpenterPools[name] }

// KarpenterPools returns a copy of Karpenter's NodePools, by name.
func (a *Autoscalers) KarpenterPools() map[string]*karpenter.Pool {
	return maps.Clone(a.karpenterPools)
}

// KarpenterClaims returns a NodePool's claims whose nodes are not in service yet, in order of name.
func (a *Autoscalers) KarpenterClaims(pool string) []*karpenter.Claim {
	return slices.SortedFunc(maps.Keys(a.karpenterClaims[pool]), func(a, b *karpenter.Claim) int { return cmp.Compare(a.Name, b.Name) })
}

// AutoscalerStatus is what is kept of Cluster Autoscaler's status ConfigMap.
type AutoscalerStatus struct {
	autoscaler.Status
	// Fault says why the ConfigMap could not be read.
	Fault string
}

// NewAutoscalerStatus compacts Cluster Autoscaler's status ConfigMap.
func NewAutoscalerStatus(configMap *corev1.ConfigMap) *AutoscalerStatus {
	status, err := autoscaler.ParseStatus(configMap.Data["status"])
	if err != nil {
		return &AutoscalerStatus{Fault: err.Error()}
	}
	if status.Time.IsZero() {
		status.Time = autoscaler.ParseTime(configMap.Annotations["cluster-autoscaler.kubernetes.io/last-updated"])
	}
	return &AutoscalerStatus{Status: status}
}

// SetAutoscalerStatus replaces Cluster Autoscaler's status. It may be nil.
func (c *Cluster) SetAutoscalerStatus(_, after *AutoscalerStatus) {
	c.groupsChanged() // For the pools of the groups that are gone.
	c.Autoscalers.autoscalerStatus = after
	c.groupsChanged()
}

// Groups says which pools the groups of Cluster Autoscaler and of Cluster API belong to.
type Groups struct {
	// Status is nil if Cluster Autoscaler does not run. The next four are about its groups.
	Status    *AutoscalerStatus
	ByPool    map[string][]autoscaler.Group
	Ambiguous sets.Set[string]
	// Unmatched names those that can grow, and may have nodes, but belong to no known pool.
	Unmatched []string
	// Inferred is set if a group with no nodes was made a pool of its own, going by its name alone.
	Inferred bool
	// Idle holds the groups of Cluster API that can add nodes to this cluster and have none yet, by name.
	Idle map[string]*MachineGroup
}

// AutoscalerGroups returns the autoscalers' groups by pool.
func (c *Cluster) AutoscalerGroups() Groups {
	if c.Autoscalers.groups == nil {
		c.Autoscalers.groups = &Groups{Status: c.Autoscalers.autoscalerStatus, Idle: c.Autoscalers.idleMachineGroups()}
		if c.Autoscalers.autoscalerStatus != nil {
			c.match(c.Autoscalers.groups)
		}
	}
	return *c.Autoscalers.groups
}

func (c *Cluster) match(g *Groups) {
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
	g.ByPool, g.Ambiguous = autoscaler.Match(g.Status.Groups, pools, c.settings.GroupPools)
	matched := sets.New(slices.Concat(slices.Collect(maps.Values(g.ByPool))...)...)
	for _, group := range g.Status.Groups {
		name, _ := autoscaler.Implied(group.Name)
		taken := len(c.Pools.pools[name]) > 0 || c.Autoscalers.karpenterPools[name] != nil
		switch {
		case matched.Has(group), group.Max != nil && *group.Max == 0:
		case group.Empty() && !taken && isPoolName(name):
			g.ByPool[name], g.Inferred = append(g.ByPool[name], group), true
		case group.Max == nil || group.Target == nil || *group.Target < *group.Max:
			g.Unmatched = append(g.Unmatched, group.Name)
		}
	}
}

func isPoolName(name string) bool {
	return name != "" && len(content.IsPathSegmentName(name)) == 0 && len(name) <= content.DNS1123SubdomainMaxLength
}

// autoscaledPools returns the pools that an autoscaler can grow, whether or not they have nodes.
func (c *Cluster) autoscaledPools() sets.Set[string] {
	groups := c.AutoscalerGroups()
	names := sets.KeySet(c.Autoscalers.karpenterPools).Union(sets.KeySet(groups.Idle))
	for name := range groups.ByPool {
		if isPoolName(name) {
			names.Insert(name)
		}
	}
	return names
}

type poolClue struct {
	autoscaler.Clue
	pool string
}

// countClues adds a member's clues, or with a delta of -1 takes them away.
func (c *Cluster) countClues(m *Member, delta int) {
	for _, clue := range append(autoscaler.NodeClues(m.Name, m.Pool, m.Source, m.Labels, m.Annotations), autoscaler.PoolClue(m.Pool)) {
		if tally(c.Autoscalers.clues, poolClue{clue, m.Pool}, delta) && c.Autoscalers.autoscalerStatus != nil {
			c.groupsChanged()
		}
	}
	owner := machineOwner{m.Annotations[platform.ClusterAPINamespace], m.Annotations[platform.ClusterAPICluster], m.Annotations[platform.ClusterAPIOwnerName]}
	if owner.cluster != "" && tally(c.Autoscalers.machineOwners, owner, delta) {
		c.groupsChanged()
	}
}

// tally changes a count, and reports whether its key has come or gone.
func tally[K comparable](counts map[K]int, key K, delta int) bool {
	before := counts[key]
	counts[key] += delta
	if counts[key] == 0 {
		delete(counts, key)
	}
	return before == 0 || before+delta == 0
}

// groupsChanged notes every pool that a new match could touch. It does not match, since the model may be midway through a change.
func (c *Cluster) groupsChanged() {
	c.Autoscalers.groups = nil
	c.changes.Pools.Insert(c.ownPoolNames().UnsortedList()...).Insert(slices.Collect(maps.Keys(c.Autoscalers.karpenterPools))...)
	c.changes.Pools.Insert(slices.Collect(maps.Values(c.settings.GroupPools))...)
	for name := range c.Autoscalers.machineGroups {
		c.changes.Pools.Insert(name)
	}
	if status := c.Autoscalers.autoscalerStatus; status != nil {
		for _, group := range status.Groups {
			name, _ := autoscaler.Implied(group.Name)
			c.changes.Pools.Insert(name)
		}
	}
}
