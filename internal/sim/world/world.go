// Package world takes snapshots of the model, and sets them up as simulations.
package world

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Snapshot is the model at one moment. It is immutable, so any number of simulations can share it without the model's lock.
type Snapshot struct {
	Now time.Time
	admit.Admission
	Settings model.Settings
	// Pools is in order of name.
	Pools   []*Pool
	Unbound []*model.Pod
	Supply  ipam.Supply
	// Unmatched names Cluster Autoscaler's groups that can grow, but whose pool is not known.
	Unmatched []string
	// KarpenterPools is by name. A node is its NodePool's whichever pool it is in.
	KarpenterPools map[string]*karpenter.Pool
	Cloud          *model.Cloud

	// ranges is the model's RangesVersion that Supply is from.
	ranges uint64
}

// Pool is a pool in a snapshot.
type Pool struct {
	Name string
	Spec *v1alpha1.NodePoolSpec
	// Members is in order of name.
	Members []*model.Member
	pool.Bounds
	// Size is that of the Bounds, or blank.
	Size v1alpha1.PoolSize
	// SizeUnread is set if its bounds may be in an input that was not read.
	SizeUnread bool
	// Provided is nil unless pool-autoscaler's provider has groups for the pool.
	Provided *model.CloudPool
	// marks is what the pool puts on its members.
	marks noderecord.Marks
	// young counts the members that may still be starting.
	young int
}

// Take takes a snapshot. The work is one step for each node and each pod without one.
// earlier is another snapshot of the same model, whose sums are used where they still hold, or nil.
func Take(c *model.Cluster, now time.Time, earlier *Snapshot) *Snapshot {
	s := &Snapshot{
		Now: now, Admission: admit.Admission{Catalog: c.Catalog, Scaling: c.Scaling, Unread: c.Unread()},
		Settings: c.Settings(), Unbound: c.Unbound(), Cloud: c.Cloud(), ranges: c.Network.Version(),
	}
	if earlier != nil && earlier.ranges == s.ranges {
		s.Supply = earlier.Supply
	} else {
		s.Supply = ipam.SupplyOf(c)
	}
	s.Unmatched, s.KarpenterPools = c.AutoscalerGroups().Unmatched, c.Autoscalers.KarpenterPools()
	for _, name := range sets.List(c.PoolNames()) {
		p := &Pool{Name: name, Spec: c.Pools.Spec(name), Members: c.PoolMembers(name), Provided: c.CloudPool(name)}
		p.Bounds, p.marks = pool.BoundsOf(c, name, p.Members, now), s.Settings.Marks(p.Spec)
		p.Size, p.SizeUnread = ptr.Deref(p.Bounds.Size, p.Size), p.Known.Reason == condition.ReasonUnread
		for _, m := range p.Members {
			if s.young(m) {
				p.young++
			}
		}
		s.Pools = append(s.Pools, p)
	}
	return s
}

// Pool returns the pool of that name, or nil.
func (s *Snapshot) Pool(name string) *Pool {
	if i, found := slices.BinarySearchFunc(s.Pools, name, func(p *Pool, name string) int { return cmp.Compare(p.Name, name) }); found {
		return s.Pools[i]
	}
	return nil
}

// Locate returns a node's pool and its index among the members. The pool is nil if there is no such node.
func (s *Snapshot) Locate(node string) (*Pool, int) {
	for _, p := range s.Pools {
		if i, found := slices.BinarySearchFunc(p.Members, node, func(m *model.Member, name string) int { return cmp.Compare(m.Name, name) }); found {
			return p, i
		}
	}
	return nil, 0
}

// Workload returns a target's Deployment or StatefulSet, or nil.
func (s *Snapshot) Workload(namespace string, target v1alpha1.TargetRef) *model.Workload {
	if subject := s.Subjects.Get(namespace, target.IntentName()); subject != nil {
		return subject.Workload
	}
	return nil
}

// MaxUnknown reports whether something may grow the pool, but there is no telling how far.
func (p *Pool) MaxUnknown() bool { return p.Size.Max == nil && !p.Fixed && !p.Endless }

// Elastic reports whether Karpenter launches the pool's nodes to suit the pods that wait.
func (p *Pool) Elastic() bool { return p.Karpenter != nil && p.Karpenter.Replicas == nil }

// Weight is the pool's rank among Karpenter's. The highest grows first.
func (p *Pool) Weight() int32 {
	if p.Karpenter == nil {
		return 0
	}
	return p.Karpenter.Weight
}

// stopped says why the pool's autoscaler adds nothing to it, whatever its bounds, or returns "".
func (p *Pool) stopped() string {
	if p.Karpenter == nil {
		return ""
	}
	return p.Karpenter.Stopped
}

// ordered returns how many nodes the pool has asked for that have not joined.
func (p *Pool) ordered() int64 {
	joined := int32(len(p.Members))
	if p.Provided != nil {
		joined -= p.Provided.Outside(p.Members)
		for _, g := range p.Groups {
			joined += g.Overdue
		}
	}
	if p.stopped() != "" {
		return 0
	}
	return int64(max(ptr.Deref(p.Size.Target, 0)-joined, 0))
}
