package poolautoscaler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// grow orders what the plan or the pool's min calls for, and reports whether it asked the provider.
func (a *autoscaler) grow(ctx context.Context, v view) (bool, error) {
	size := v.Target + v.Outside(slices.DeleteFunc(slices.Clone(v.members), world.Leaving))
	nodes, reason, why := v.plan.ScaleUp.NodesNeeded, "PendingPods", "for "+world.Count(int64(v.plan.ScaleUp.PendingPods), "pending pod")
	if v.plan.ScaleUp.PendingPods == 0 {
		reason, why = "ExpectedPods", "for spare room or a schedule"
	}
	if short := int32(v.supply.Left(v.name, int64(max(ptr.Deref(v.size.Min, 0)-size, 0)))); short > nodes {
		nodes, reason, why = short, "MinSize", fmt.Sprintf("to reach %d", *v.size.Min)
	}
	open := slices.DeleteFunc(slices.Clone(a.groups[v.name]), func(g provider.Group) bool {
		state := v.state.Groups[g.ID]
		return g.Target >= ptr.Deref(g.Max, g.Target+1) || a.inDoubt(g, state) || a.engine.Now().Before(state.BackoffUntil.Time)
	})
	nodes = min(nodes, *v.size.Max-size)
	if nodes <= 0 || len(open) == 0 {
		return false, nil
	}
	// The smallest group goes first, which evens out zones.
	slices.SortFunc(open, func(a, b provider.Group) int { return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.ID, b.ID)) })
	group, share := open[0], (nodes+int32(len(open))-1)/int32(len(open))
	if reason != "MinSize" {
		// Pods may need one zone, so their nodes come from the groups that the plan chose.
		i := slices.IndexFunc(open, func(g provider.Group) bool { return v.planned(g.ID) > 0 })
		if i < 0 {
			return false, nil
		}
		group, share = open[i], min(v.planned(open[i].ID), nodes)
	}
	to := group.Target + share
	to = min(to, ptr.Deref(group.Max, to))
	message := fmt.Sprintf("group %s goes from %d to %d nodes, %s", group.ID, group.Target, to, why)
	if a.dryRun {
		return false, a.record(ctx, v.name, action{"ScaleUp", reason, message})
	}

	// Stored first, so that neither a timeout nor a new leader has the nodes ordered again.
	if err := a.remember(ctx, v.name, group.ID, func(s *model.GroupState) { s.Order, s.Grown = to, metav1.NewTime(a.engine.Now()) }); err != nil {
		return false, err
	}
	err := a.call(ctx, func(ctx context.Context) error { return a.provider.Resize(ctx, group.ID, group.Target, to) })
	switch {
	case errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil:
		return true, a.record(ctx, v.name, action{"ScaleUp", reason, message + "; the provider did not answer in time, so the order counts as placed for now"})
	case err != nil && !errors.Is(err, provider.ErrTargetMoved):
		return true, a.backOff(ctx, v.name, group.ID, action{"ScaleUpFailed", "ProviderError", fmt.Sprintf("group %s did not grow: %.300s", group.ID, err)})
	}
	delete(a.shortSince, group.ID)
	settled := a.remember(ctx, v.name, group.ID, func(s *model.GroupState) { s.Order = 0 })
	if err != nil {
		return true, settled
	}
	return true, errors.Join(settled, a.record(ctx, v.name, action{"ScaleUp", reason, message}))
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

// call changes something at the provider, which the fence on the host's client does not cover.
func (a *autoscaler) call(ctx context.Context, change func(context.Context) error) error {
	if !a.Term.Current() {
		return fmt.Errorf("%w: Headroom's view of the cluster is not current", provider.ErrTargetMoved)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return change(ctx)
}

func (a *autoscaler) backOff(ctx context.Context, pool, group string, why action) error {
	return errors.Join(a.remember(ctx, pool, group, func(s *model.GroupState) {
		// A group that has long been fine starts afresh.
		if a.engine.Now().Sub(s.BackoffUntil.Time) > 6*a.lastBackoff {
			s.Failures = 0
		}
		s.BackoffUntil = metav1.NewTime(a.engine.Now().Add(min(a.firstBackoff<<min(s.Failures, 16), a.lastBackoff)))
		s.Order, s.Failures = 0, s.Failures+1
	}), a.record(ctx, pool, why))
}

// giveUp takes back orders that have failed or taken too long, and reports whether it did anything.
func (a *autoscaler) giveUp(ctx context.Context, v view) (bool, error) {
	joined := sets.New[string]()
	for _, m := range v.members {
		joined.Insert(m.ProviderID)
		// A node that matches no instance may be one whose ID is only spelled differently.
		if m.Ready && !world.Leaving(m) && !v.Instances.Has(m.ProviderID) {
			return false, nil
		}
	}
	for _, group := range a.groups[v.name] {
		if state := v.state.Groups[group.ID]; state.Order > 0 && !a.inDoubt(group, state) {
			if state.Order <= group.Target {
				return true, a.remember(ctx, v.name, group.ID, func(s *model.GroupState) { s.Order = 0 })
			}
			return true, a.backOff(ctx, v.name, group.ID, action{"ScaleUpFailed", "ProviderError", "group " + group.ID + " never took the order"})
		}
		staying := slices.DeleteFunc(slices.Clone(group.Instances), func(i provider.Instance) bool { return i.Deleting })
		absent := slices.DeleteFunc(slices.Clone(staying), func(i provider.Instance) bool { return joined.Has(i.ID) })
		if len(absent) == 0 && len(staying) >= int(group.Target) {
			delete(a.shortSince, group.ID)
			continue
		}
		a.shortSince[group.ID] = cmp.Or(a.shortSince[group.ID], a.engine.Now())
		why, unfilled := "they did not join within "+a.provisionTime.String(), max(group.Target-int32(len(staying)), 0)
		if a.engine.Now().Sub(a.shortSince[group.ID]) < a.provisionTime {
			absent, unfilled = slices.DeleteFunc(absent, func(i provider.Instance) bool { return i.Error == "" }), 0
			if len(absent) == 0 {
				continue
			}
			why = absent[0].Error
		}
		given := action{"GaveUp", "NeverArrived", fmt.Sprintf("on %s of group %s: %.300s", world.Count(int64(len(absent))+int64(unfilled), "node"), group.ID, why)}
		if a.dryRun {
			return false, a.record(ctx, v.name, given)
		}
		delete(a.shortSince, group.ID)
		return true, errors.Join(a.backOff(ctx, v.name, group.ID, given), a.call(ctx, func(ctx context.Context) (err error) {
			if unfilled > 0 {
				err = a.provider.Resize(ctx, group.ID, group.Target, group.Target-unfilled)
			}
			for _, instance := range absent {
				err = errors.Join(err, a.provider.DeleteInstance(ctx, group.ID, instance.ID, nil))
			}
			return err
		}))
	}
	return false, nil
}
