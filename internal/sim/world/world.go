// Package world takes snapshots of the model, and sets them up as simulations.
package world

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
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
	// HiddenGroups is set if an autoscaler can add nodes to something that is not a pool yet.
	HiddenGroups bool
	Cloud        *model.Cloud

	// ranges is the model's RangesVersion that Supply is from.
	ranges uint64
}

// Pool is a pool in a snapshot.
type Pool struct {
	Name string
	Spec *v1alpha1.NodePoolSpec
	// Members is in order of name.
	Members []*model.Member
	Size    v1alpha1.PoolSize
	// Fixed is set if nothing grows the pool. If it is not, and Size has no max, the ceiling is unknown.
	Fixed bool
	// SizeUnread is set if its bounds may be in an input that was not read.
	SizeUnread bool
	// Provided is nil unless pool-autoscaler's provider has groups for the pool.
	Provided *model.CloudPool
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
	names := c.PoolNames()
	for _, name := range sets.List(names) {
		p := &Pool{Name: name, Spec: c.Pools.Spec(name), Members: c.PoolMembers(name), Provided: c.CloudPool(name)}
		slices.SortFunc(p.Members, func(a, b *model.Member) int { return strings.Compare(a.Name, b.Name) })
		size, known := pool.Size(c, name, p.Members)
		p.Size = ptr.Deref(size, p.Size)
		p.Fixed, p.SizeUnread = p.Size.Max == nil && pool.Fixed(c, known), known.Reason == condition.ReasonUnread
		s.Pools = append(s.Pools, p)
	}
	s.HiddenGroups = c.AutoscalerGroups().Unmatched() || !names.HasAll(c.Autoscalers.KarpenterPools()...)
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

// Room returns how many nodes the pool is known to be allowed to add.
func (p *Pool) Room() int64 { return max(int64(ptr.Deref(p.Size.Max, 0))-int64(len(p.Members)), 0) }

// Ordered returns how many nodes the pool has asked for that have not joined.
func (p *Pool) Ordered() int64 {
	joined := int32(len(p.Members))
	if p.Provided != nil {
		joined -= p.Provided.Outside(p.Members)
	}
	return int64(max(ptr.Deref(p.Size.Target, 0)-joined, 0))
}
