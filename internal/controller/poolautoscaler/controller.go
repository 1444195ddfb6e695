// Package poolautoscaler is pool-autoscaler, which grows and shrinks pools as the plan says.
package poolautoscaler

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/cloud"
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
			err = errors.New("it needs --cloud-provider, and a --scan-interval above 0")
		}
		registerMetrics()
		return &autoscaler{Context: shared, options: flags, engine: e, provider: opened}, err
	})
}

// autoscaler makes all its decisions on one goroutine. Only a drain runs beside that.
type autoscaler struct {
	controller.Context
	options
	engine   *engine.Engine
	provider provider.Provider
	running  sync.WaitGroup
	memory
}

// memory is what the autoscaler has seen in this term.
type memory struct {
	// groups is by pool, as last read. It is nil if that failed.
	groups    map[string][]provider.Group
	templates map[string]template
	// known holds the versions of the pools' specs when that was.
	known map[string]int64
	// unneeded holds since when each node has been removable, and shortSince since when each group has lacked nodes.
	unneeded   map[types.UID]time.Time
	shortSince map[string]time.Time
	// draining names the node that is being removed, if one is. drained gets the result.
	draining    string
	drained     chan error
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
	supply ipam.Supply
}

// Run implements controller.Controller.
func (a *autoscaler) Run(ctx context.Context) error {
	defer a.running.Wait()
	a.memory = memory{templates: map[string]template{}, unneeded: map[types.UID]time.Time{}, shortSince: map[string]time.Time{}, drained: make(chan error, 1)}
	changed := make(chan struct{}, 1)
	a.engine.Subscribe(ctx, func(changes model.Changes) {
		if changes.Planned && len(changed) == 0 {
			changed <- struct{}{} // Subscribers are called one at a time.
		}
	})
	tick := time.NewTicker(a.scan)
	defer tick.Stop()
	for reread := true; ; {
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
		case err := <-a.drained:
			a.draining, reread = "", true
			if err != nil {
				a.lastFailure = a.engine.Now()
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// Withdraw implements controller.Withdrawer. During an uninstall a drain stops, and Run takes its taint off.
func (a *autoscaler) Withdraw(context.Context) ([]string, error) {
	return builtin.Left(a.engine, model.PoolAutoscaler)
}

// decide acts on the plan, and reports whether it asked anything of the provider.
func (a *autoscaler) decide(ctx context.Context) (acted bool) {
	if !a.Term.Current() {
		clear(a.unneeded)
		return false
	}
	var views []view
	var planned bool
	a.engine.Read(func(c *model.Cluster) {
		planned = c.PlanKnowsCloud()
		var supply *ipam.Supply
		for name := range a.groups {
			members := c.PoolMembers(name)
			if c.PoolPlan(name) == nil || pool.Autoscaled(c, name, members).Status != metav1.ConditionTrue {
				continue
			}
			size := pool.BoundsOf(c, name, members, a.engine.Now()).Size
			if supply == nil && *cmp.Or(size.Min, new(int32)) > int32(len(members)) {
				supply = new(ipam.SupplyOf(c))
			}
			views = append(views, view{name, c.Pools.Spec(name), *size, members, c.PoolPlan(name),
				ptr.Deref(c.ScalingState(name).Value, model.ScalingState{}), c.CloudPool(name), ptr.Deref(supply, ipam.Supply{})})
		}
		if a.unhealthy(c) != "" {
			planned = false
			clear(a.unneeded)
		}
	})
	if !planned {
		return false
	}
	for _, v := range views {
		did, err := a.grow(ctx, v)
		if !did && err == nil {
			did, err = a.giveUp(ctx, v)
		}
		acted = acted || did
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot scale up", "pool", v.name)
		}
	}
	a.shrink(ctx, views)
	return acted
}
