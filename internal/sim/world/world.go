// Package world takes snapshots of the model, and sets them up as simulations.
package world

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Snapshot is the model at one moment. It holds only immutable records, so it can be used without the model's lock.
type Snapshot struct {
	Number uint64
	Now    time.Time
	admit.Admission
	Settings  model.Settings
	Workloads map[types.NamespacedName]*model.Workload
	// Pools is in order of name.
	Pools   []*Pool
	Unbound []*model.Pod
	Supply  ipam.Supply
	// HiddenGroups is set if an autoscaler can add nodes to something that is not a pool yet.
	HiddenGroups bool
	Cloud        *model.Cloud
}

// Pool is a pool in a snapshot.
type Pool struct {
	Name string
	Spec *v1alpha1.NodePoolSpec
	// Members is in order of name once the snapshot is in a simulation.
	Members []*model.Member
	Size    v1alpha1.PoolSize
	// Fixed is set if nothing grows the pool. If it is not, and Size has no max, the ceiling is unknown.
	Fixed bool
	// Provided is nil unless pool-autoscaler's provider has groups for the pool.
	Provided *model.CloudPool
}

// Take takes a snapshot. The work is one step for each node and workload, and none for a bound pod.
func Take(c *model.Cluster, now time.Time) *Snapshot {
	s := &Snapshot{
		Number: c.NextSnapshot(), Now: now, Admission: admit.Admission{Catalog: c.Catalog, Namespaces: c.Namespaces()},
		Settings: c.Settings(), Workloads: c.Workloads(), Unbound: c.Unbound(), Supply: ipam.SupplyOf(c), Cloud: c.Cloud(),
	}
	names := c.PoolNames()
	for _, name := range sets.List(names) {
		p := &Pool{Name: name, Spec: c.PoolSpec(name), Members: c.PoolMembers(name), Provided: c.CloudPool(name)}
		size, known := pool.Size(c, name, p.Members)
		p.Size = ptr.Deref(size, p.Size)
		p.Fixed = p.Size.Max == nil && pool.Fixed(c, known)
		s.Pools = append(s.Pools, p)
	}
	s.HiddenGroups = c.AutoscalerGroups().Unmatched() || !names.HasAll(c.KarpenterPools()...)
	return s
}

// Pool returns the pool of that name, or nil.
func (s *Snapshot) Pool(name string) *Pool {
	if i, found := slices.BinarySearchFunc(s.Pools, name, func(p *Pool, name string) int { return cmp.Compare(p.Name, name) }); found {
		return s.Pools[i]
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
