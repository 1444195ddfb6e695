package model

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Cloud is what pool-autoscaler last learned from its provider. It is immutable.
type Cloud struct {
	// Pools is nil until the provider has answered once.
	Pools map[string]*CloudPool
	// Halted says why nothing is being done, or is empty.
	Halted string
}

// CloudPool is the sum of a pool's groups.
type CloudPool struct {
	// Min and Max are nil unless every group has them.
	Min, Max *int32
	// Target includes orders whose outcome is not known yet.
	Target int32
	// Instances holds the IDs of those that are not being deleted.
	Instances sets.Set[string]
	// BackedOff is set while none of the groups is to be asked for nodes.
	BackedOff bool
	Groups    []CloudGroup
}

// CloudGroup is one of the provider's groups. Its fields mean the same as a CloudPool's.
type CloudGroup struct {
	ID        string
	Min, Max  *int32
	Target    int32
	Instances sets.Set[string]
	// Template may be nil.
	Template  *Node
	BackedOff bool
	// Overdue counts the instances in Target that are no longer expected to join.
	Overdue int32
	Hold    Hold
}

// Outside counts the members that the target does not stand for: those that are going, and those that the provider did not make.
func (p *CloudPool) Outside(members []*Member) (count int32) {
	for _, m := range members {
		if !p.Instances.Has(m.ProviderID) {
			count++
		}
	}
	return count
}

// SetCloud replaces what is known from the provider.
func (c *Cluster) SetCloud(cloud *Cloud) {
	if !reflect.DeepEqual(c.cloud, cloud) {
		c.cloud, c.urgent = cloud, true
		c.changes.Pools = c.changes.Pools.Union(c.PoolNames())
	}
}

// Autoscales reports whether pool-autoscaler is on.
func (c *Cluster) Autoscales() bool { return c.settings.Controllers.Has(PoolAutoscaler) }

// Cloud returns what is known from the provider. It is nil until pool-autoscaler has asked.
func (c *Cluster) Cloud() *Cloud { return c.cloud }

// CloudPool returns a pool's groups, or nil if it has none.
func (c *Cluster) CloudPool(name string) *CloudPool {
	if c.cloud == nil {
		return nil
	}
	return c.cloud.Pools[name]
}

// ScalingState is what pool-autoscaler remembers about one pool. It is stored, so every later release must read it.
//
// Every pool with a group has one, if only a blank one. That keeps a pool with no nodes, and its UID, through a restart.
type ScalingState struct {
	Groups  map[string]GroupState `json:"groups,omitempty"`
	Actions []v1alpha1.PoolAction `json:"actions,omitempty"`
}

// GroupState is what it remembers about one group.
type GroupState struct {
	// Order is the target that was asked for. It is stored before the call, and kept until the outcome is known.
	Order int32 `json:"order,omitempty"`
	// Grown is when the group was last asked for nodes, or first found short of them.
	Grown        metav1.Time `json:"grown,omitzero"`
	Failures     int         `json:"failures,omitempty"`
	BackoffUntil metav1.Time `json:"backoffUntil,omitzero"`
	// Removals is by instance.
	Removals map[string]Removal `json:"removals,omitempty"`
}

// SetScalingState replaces what is remembered about a pool.
func (c *Cluster) SetScalingState(key types.NamespacedName, record Stored[ScalingState]) {
	setStored(c.scalingStates, key.Name, record)
	c.changes.Pools.Insert(key.Name)
}

// ScalingState returns what is remembered about a pool.
func (c *Cluster) ScalingState(pool string) Stored[ScalingState] { return c.scalingStates[pool] }

// ScaledPools returns the names of the pools that pool-autoscaler remembers. There are none while it is off.
func (c *Cluster) ScaledPools() sets.Set[string] {
	if !c.Autoscales() {
		return nil
	}
	return sets.KeySet(c.scalingStates)
}
