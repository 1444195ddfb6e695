package model

import (
	"reflect"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Plan is the result of simulating a snapshot. It comes back into the model, a
// little later than the snapshot, so that slow work never holds up the rest. It is immutable.
type Plan struct {
	Fits  map[types.NamespacedName]*Fit
	Pools map[string]*PoolPlan
	Cloud *Cloud
}

// Fit is the answer for one ScaleIntent.
type Fit struct {
	v1alpha1.Fit
	Message string
	// Snapshot numbers the snapshot that it is from.
	Snapshot uint64
}

// PoolPlan is one pool's part of a plan.
type PoolPlan struct {
	ScaleUp   v1alpha1.ScaleUpStatus
	ScaleDown v1alpha1.ScaleDownStatus
	// Nodes is in order of name.
	Nodes []NodeVerdict
}

// NodeVerdict says whether a node could go.
type NodeVerdict struct {
	*Member
	// Removable is nil if that is not known.
	Removable *bool
	Blockers  []Blocker
}

// Blocker is one thing that keeps a node.
type Blocker struct {
	Reason, Message string
	// Pod may be nil.
	Pod *Pod
}

// NextSnapshot returns a number higher than any that it has returned.
func (c *Cluster) NextSnapshot() uint64 {
	c.snapshots++
	return c.snapshots
}

// SetPlan takes in a plan, and notes the outputs that it changes.
func (c *Cluster) SetPlan(plan *Plan, snapshot uint64) {
	for key, fit := range c.fits {
		if plan.Fits[key] == nil && fit.Snapshot < snapshot {
			c.SetFit(key, nil)
		}
	}
	for key, fit := range plan.Fits {
		// A write works out its own fit, which may be newer than the plan.
		if known := c.fits[key]; known == nil || known.Snapshot < snapshot {
			c.SetFit(key, fit)
		}
	}
	for name, after := range plan.Pools {
		if before := c.poolPlans[name]; before == nil || c.planned != plan.Cloud || before.ScaleUp != after.ScaleUp || before.ScaleDown != after.ScaleDown {
			c.changes.Pools.Insert(name)
		}
	}
	c.poolPlans, c.planned = plan.Pools, plan.Cloud
}

// SetFit replaces one ScaleIntent's fit. It may be nil.
func (c *Cluster) SetFit(key types.NamespacedName, fit *Fit) {
	if before := c.fits[key]; before == nil || fit == nil || before.Message != fit.Message || !reflect.DeepEqual(before.Fit, fit.Fit) {
		c.changes.Intents.Insert(key)
	}
	setOrDelete(c.fits, key, fit)
}

// Fit returns a ScaleIntent's latest fit, or nil.
func (c *Cluster) Fit(key types.NamespacedName) *Fit { return c.fits[key] }

// PoolPlan returns a pool's part of the latest plan, or nil.
func (c *Cluster) PoolPlan(name string) *PoolPlan { return c.poolPlans[name] }

// PlanKnowsCloud reports whether the plan has taken in every order. If not, to act on it could order twice.
func (c *Cluster) PlanKnowsCloud() bool { return c.planned == c.cloud }
