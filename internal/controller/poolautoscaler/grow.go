package poolautoscaler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// order is some more nodes for a group.
type order struct {
	provider.Group
	nodes int32
}

func (o *order) to() int32 { return o.Target + o.nodes }

// room returns how many more nodes the order may take, up to most.
func (o *order) room(most int32) int32 {
	if o.Max == nil {
		return most
	}
	return max(min(most, *o.Max-o.to()), 0)
}

// grow orders what the plan or the pool's min calls for, and reports whether it asked the provider.
func (a *autoscaler) grow(ctx context.Context, v view) (asked bool, err error) {
	size := v.Target + v.Outside(slices.DeleteFunc(slices.Clone(v.members), world.Leaving))
	var orders []*order
	for _, group := range a.groups[v.name] {
		state := v.state.Groups[group.ID]
		if held := group.Hold.Reason != "" && !group.Hold.MayGrow; !held && state.Order == 0 && !a.Engine.Now().Before(state.BackoffUntil.Time) {
			orders = append(orders, &order{Group: group})
		}
	}
	// Pods may need one zone, so their nodes come from the groups that the plan chose.
	var total int32
	for _, o := range orders {
		o.nodes = o.room(min(v.planned(o.ID), max(*v.size.Max-size-total, 0)))
		total += o.nodes
	}
	reason, why := "PendingPods", "for "+world.Count(int64(v.plan.ScaleUp.PendingPods), "pending pod")
	if v.plan.ScaleUp.PendingPods == 0 {
		reason, why = "ExpectedPods", "for spare room or a schedule"
	}
	if short := int32(v.supply.Left(v.name, int64(max(ptr.Deref(v.size.Min, 0)-size, 0)))); short > total && spread(orders, short-total) {
		reason, why = "MinSize", fmt.Sprintf("to reach %d", *v.size.Min)
	}
	for _, o := range orders {
		if o.nodes > 0 {
			did, failed := a.place(ctx, v.name, o, action{"ScaleUp", reason, fmt.Sprintf("group %s goes from %d to %d nodes, %s", o.ID, o.Target, o.to(), why)})
			asked, err = asked || did, errors.Join(err, failed)
		}
	}
	return asked, err
}

// planned returns how many nodes the plan adds to a group.
func (v view) planned(group string) (nodes int32) {
	for _, addition := range v.plan.Additions {
		if addition.Group == group {
			nodes += addition.Nodes
		}
	}
	return nodes
}

// spread adds nodes to groups that are below their own min, and then to the smallest, which evens out zones. It reports whether any had room.
func spread(orders []*order, nodes int32) (added bool) {
	for range nodes {
		orders = slices.DeleteFunc(slices.Clone(orders), func(o *order) bool { return o.room(1) == 0 })
		if len(orders) == 0 {
			break
		}
		surplus := func(o *order) int32 { return min(o.to()-ptr.Deref(o.Min, 0), 0) }
		slices.MinFunc(orders, func(a, b *order) int {
			return cmp.Or(cmp.Compare(surplus(a), surplus(b)), cmp.Compare(a.to(), b.to()), cmp.Compare(a.ID, b.ID))
		}).nodes++
		added = true
	}
	return added
}

// place sends one order, and reports whether it tried to.
func (a *autoscaler) place(ctx context.Context, pool string, o *order, did action) (bool, error) {
	if a.dryRun {
		return false, a.record(ctx, pool, did)
	}
	done := a.turns.try(o.ID)
	if done == nil {
		return false, nil
	}
	defer done()
	if a.lowering(o.ID) {
		return false, nil
	}
	if err := a.remember(ctx, pool, o.ID, func(s *model.GroupState) { s.Order, s.Grown = o.to(), metav1.NewTime(a.Engine.Now()) }); err != nil {
		return false, err
	}
	switch err := a.call(ctx, func(ctx context.Context) error { return a.Provider.Resize(ctx, o.ID, o.Target, o.to()) }); {
	case err == nil:
	case errors.Is(err, errUnanswered):
		did.message += "; the provider did not answer in time, so the order counts as placed for now"
	case errors.Is(err, provider.ErrTargetMoved), errors.Is(err, provider.ErrHeld):
		return true, a.remember(ctx, pool, o.ID, func(s *model.GroupState) { s.Order = 0 })
	default:
		return true, a.backOff(ctx, pool, o.ID, action{"ScaleUpFailed", "ProviderError", fmt.Sprintf("group %s did not grow: %.300s", o.ID, err)})
	}
	return true, a.record(ctx, pool, did)
}

// lowering reports whether a group's target is expected to go down. An order would hide whether it does.
func (a *autoscaler) lowering(group string) (expected bool) {
	a.Engine.Read(func(c *model.Cluster) {
		for _, r := range c.Removals(group) {
			expected = expected || r.From > 0 && (!r.Accepted || a.Engine.Now().Sub(r.Time.Time) < doubtTime)
		}
	})
	return expected
}

func (a *autoscaler) backOff(ctx context.Context, pool, group string, why action) error {
	return errors.Join(a.remember(ctx, pool, group, func(s *model.GroupState) {
		// A group that has long been fine starts afresh.
		if a.Engine.Now().Sub(s.BackoffUntil.Time) > 6*a.lastBackoff {
			s.Failures = 0
		}
		s.BackoffUntil = metav1.NewTime(a.Engine.Now().Add(min(a.firstBackoff<<min(s.Failures, 16), a.lastBackoff)))
		s.Order, s.Failures = 0, s.Failures+1
	}), a.record(ctx, pool, why))
}
