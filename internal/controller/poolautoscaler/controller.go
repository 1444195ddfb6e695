// Package poolautoscaler is pool-autoscaler, which grows and shrinks pools as the plan says.
package poolautoscaler

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/controller/removal"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// options are the flags. Their names and defaults are Cluster Autoscaler's.
type options struct {
	dryRun, scaleDown                                        bool
	scan, provisionTime, firstBackoff, lastBackoff           time.Duration
	unneededTime, afterAdd, afterFailure, longestForEviction time.Duration
	graceSeconds, unreadyAllowed                             int
	unreadyPercent                                           float64
}

func (o *options) add(f *pflag.FlagSet) {
	f.BoolVar(&o.dryRun, "autoscaler-dry-run", false, "Report what would be done, and do nothing.")
	f.DurationVar(&o.scan, "scan-interval", 10*time.Second, "How often the provider is read. Growth does not wait for it.")
	f.DurationVar(&o.provisionTime, "max-node-provision-time", 15*time.Minute, "How long an ordered node may take to join.")
	f.DurationVar(&o.firstBackoff, "initial-node-group-backoff-duration", 5*time.Minute, "How long a group that failed is not asked for nodes. It doubles with each failure.")
	f.DurationVar(&o.lastBackoff, "max-node-group-backoff-duration", 30*time.Minute, "The longest such time.")
	f.BoolVar(&o.scaleDown, "scale-down-enabled", true, "Remove nodes that are not needed.")
	f.DurationVar(&o.unneededTime, "scale-down-unneeded-time", 10*time.Minute, "How long a node must have been removable.")
	f.DurationVar(&o.afterAdd, "scale-down-delay-after-add", 10*time.Minute, "How long after a pool grows none of its nodes is removed.")
	f.DurationVar(&o.afterFailure, "scale-down-delay-after-failure", 3*time.Minute, "How long after a removal fails no other is tried.")
	f.DurationVar(&o.longestForEviction, "max-pod-eviction-time", 2*time.Minute, "How long a refused eviction is tried again.")
	f.IntVar(&o.graceSeconds, "max-graceful-termination-sec", 600, "How long evicted pods are waited for.")
	f.Float64Var(&o.unreadyPercent, "max-total-unready-percentage", 45, "With more of the nodes unready, nothing is done.")
	f.IntVar(&o.unreadyAllowed, "ok-total-unready-count", 3, "This many unready nodes are fine, whatever the percentage.")
}

// Definition describes the controller.
func Definition(choice *cloud.Flags) controller.Definition {
	var flags options
	return builtin.Define(controller.Definition{
		Aliases: []string{"autoscaler"}, OffByDefault: true,
		AddFlags: func(f *pflag.FlagSet) { choice.Add(f); flags.add(f) },
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "patch"}},
			{APIGroups: []string{""}, Resources: []string{"pods/eviction"}, Verbs: []string{"create"}}, controller.EventsRule(),
		},
	}, func(ctx context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		opened, err := choice.Open(ctx, shared)
		if err == nil && (opened == nil || flags.scan <= 0) {
			err = errors.New("it needs --cloud-provider, and a --scan-interval above 0; beside a cloud that has no node groups, add --node-group-provider")
		}
		registerMetrics()
		return &autoscaler{Gate: removal.Gate{Context: shared, Engine: e, Provider: opened}, options: flags}, err
	})
}

// autoscaler makes all its decisions on one goroutine. Only the removals of nodes run beside that.
type autoscaler struct {
	removal.Gate
	options
	running sync.WaitGroup
	// turns lets one change at a time be made to each group, and rechecking one second look be taken.
	turns      turns
	rechecking turns
	memory
}

// memory is what the autoscaler has seen in this term. It belongs to the goroutine that decides.
type memory struct {
	// groups is by pool, as last read. It is nil if that failed.
	groups    map[string][]provider.Group
	templates map[string]template
	// known holds the versions of the pools' specs when that was.
	known map[string]int64
	// places holds what is known of each node's instance, and arrivals what each group is waiting for.
	places   map[types.UID]place
	arrivals map[string]*arrivals
	// unlocated is set if some node may be in any group.
	unlocated bool
	// unneeded holds since when each node has been removable, and resting until when it is not tried again.
	unneeded, resting map[types.UID]time.Time
	// removing holds the removals that are under way, by node. Each ends in removed.
	removing    map[string]*job
	removed     chan *job
	lastFailure time.Time
}

// view is one pool at the moment of a decision.
type view struct {
	name    string
	spec    *v1alpha1.NodePoolSpec
	size    v1alpha1.PoolSize
	members []*model.Member
	plan    *model.PoolPlan
	state   model.ScalingState
	*model.CloudPool
	// floors holds the least target that shrinking may leave each group with.
	floors map[string]int32
	supply ipam.Supply
}

// Run implements controller.Controller.
func (a *autoscaler) Run(ctx context.Context) error {
	a.memory = memory{
		templates: map[string]template{}, unneeded: map[types.UID]time.Time{}, resting: map[types.UID]time.Time{},
		removing: map[string]*job{}, removed: make(chan *job, maxRemovals),
	}
	defer a.stop(ctx)
	changed := make(chan struct{}, 1)
	a.Engine.Subscribe(ctx, func(changes model.Changes) {
		if changes.Planned && len(changed) == 0 {
			changed <- struct{}{} // Subscribers are called one at a time.
		}
	})
	tick := time.NewTicker(a.scan)
	defer tick.Stop()
	for reread := true; ctx.Err() == nil; {
		if reread {
			a.refresh(ctx)
		}
		if acted := a.decide(ctx); acted {
			a.refresh(ctx)
		}
		select {
		case <-changed:
			reread = a.unknownPools()
		case <-tick.C:
			reread = true
		case ended := <-a.removed:
			a.finish(ended)
			for len(a.removed) > 0 {
				a.finish(<-a.removed)
			}
			reread = true
		case <-ctx.Done():
		}
	}
	return nil
}

// Withdraw implements controller.Withdrawer. During an uninstall a drain stops, and Run takes its taint off.
func (a *autoscaler) Withdraw(context.Context) ([]string, error) {
	return builtin.Left(a.Engine, model.PoolAutoscaler)
}

// decide acts on the plan, and reports whether the provider must be read again.
func (a *autoscaler) decide(ctx context.Context) (acted bool) {
	if ctx.Err() != nil || !a.Term.Current() {
		clear(a.unneeded)
		return false
	}
	var views []view
	var planned bool
	a.Engine.Read(func(c *model.Cluster) {
		views, planned = a.views(c), c.PlanKnowsCloud()
		if a.unhealthy(c) != "" {
			planned = false
			clear(a.unneeded)
		}
	})
	if !planned {
		return false
	}
	for _, v := range views {
		did, err := a.giveUp(ctx, v)
		if !did && err == nil {
			did, err = a.grow(ctx, v)
		}
		acted = acted || did
		logFault(ctx, err, "Cannot scale up", "pool", v.name)
	}
	a.shrink(ctx, views)
	return acted
}

// views returns the pools that may be changed.
func (a *autoscaler) views(c *model.Cluster) (views []view) {
	var supply *ipam.Supply
	for name, groups := range a.groups {
		if c.PoolPlan(name) == nil || removal.StandDown(c, name) != "" {
			continue
		}
		members, floors := c.PoolMembers(name), map[string]int32{}
		size := pool.BoundsOf(c, name, members, a.Engine.Now()).Size
		if supply == nil && ptr.Deref(size.Min, 0) > 0 && *size.Min > c.CloudPool(name).Target {
			supply = new(ipam.SupplyOf(c))
		}
		for _, group := range groups {
			floors[group.ID] = removal.Floor(c, name, group)
		}
		views = append(views, view{name, c.Pools.Spec(name), *size, members, c.PoolPlan(name), stateOf(c, name), c.CloudPool(name), floors, ptr.Deref(supply, ipam.Supply{})})
	}
	return views
}

// logFault logs an error, unless there is none or the term is over.
func logFault(ctx context.Context, err error, message string, keysAndValues ...any) {
	if err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, message, keysAndValues...)
	}
}
