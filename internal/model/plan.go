package model

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Plan says which pools should grow and which nodes could go. It comes back into the model a little
// later than the snapshot that it is from, so that slow work never holds up the rest. It is immutable.
type Plan struct {
	Pools map[string]*PoolPlan
	Cloud *Cloud
}

// Fit is the answer for one ScaleIntent. It is immutable.
type Fit struct {
	v1alpha1.Fit
	Message string
	// Revision numbers the state of the model that it is from.
	Revision uint64
}

// PoolPlan is one pool's part of a plan.
type PoolPlan struct {
	ScaleUp   v1alpha1.ScaleUpStatus
	ScaleDown v1alpha1.ScaleDownStatus
	// Additions splits the nodes that ScaleUp needs, in order of group, zone and instance type.
	Additions []v1alpha1.PoolAddition
	// Unplaceable holds examples of the pods that no pool can take. It is the same in every pool's part.
	Unplaceable []v1alpha1.UnplaceablePods
	// SizeReason is that of the pool's SizeKnown condition, which time alone can change.
	SizeReason string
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

// SetPlan takes in a plan, and notes the outputs that it changes.
func (c *Cluster) SetPlan(plan *Plan) {
	for name := range c.poolPlans {
		if plan.Pools[name] == nil {
			c.changes.Pools.Insert(name)
		}
	}
	for name, after := range plan.Pools {
		if before := c.poolPlans[name]; before == nil || c.planned != plan.Cloud || before.ScaleUp != after.ScaleUp || before.ScaleDown != after.ScaleDown ||
			before.SizeReason != after.SizeReason || !slices.Equal(before.Additions, after.Additions) {
			c.changes.Pools.Insert(name)
		}
	}
	c.poolPlans, c.planned, c.changes.Planned = plan.Pools, plan.Cloud, true
}

// SetFit replaces one ScaleIntent's fit. It may be nil.
func (c *Cluster) SetFit(key types.NamespacedName, fit *Fit) {
	before := c.fits[key]
	if before == fit || c.Scaling.Subjects.Get(key.Namespace, key.Name) == nil {
		return
	}
	if before == nil || fit == nil || before.Message != fit.Message || !reflect.DeepEqual(before.Fit, fit.Fit) {
		c.touchSubject(c.Scaling.Subjects.Get(key.Namespace, key.Name))
	}
	setOrDelete(c.fits, key, fit)
}

// Fit returns a ScaleIntent's latest fit, or nil.
func (c *Cluster) Fit(key types.NamespacedName) *Fit { return c.fits[key] }

// PoolPlan returns a pool's part of the latest plan, or nil.
func (c *Cluster) PoolPlan(name string) *PoolPlan { return c.poolPlans[name] }

// PlanKnowsCloud reports whether the plan has taken in every order. If not, to act on it could order twice.
func (c *Cluster) PlanKnowsCloud() bool { return c.planned == c.cloud }
