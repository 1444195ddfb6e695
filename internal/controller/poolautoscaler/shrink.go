package poolautoscaler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// shrink starts the removal of one node that has been unneeded for long enough, unless one is under way.
func (a *autoscaler) shrink(ctx context.Context, views []view) {
	now, unneeded := a.engine.Now(), map[types.UID]time.Time{}
	for _, v := range views {
		var started bool
		for _, verdict := range v.plan.Nodes {
			if !ptr.Deref(verdict.Removable, false) {
				continue
			}
			i := slices.IndexFunc(a.groups[v.name], func(g provider.Group) bool {
				return g.Target > ptr.Deref(g.Min, 0) && slices.Contains(g.Instances, provider.Instance{ID: verdict.ProviderID})
			})
			if i < 0 {
				continue
			}
			group := a.groups[v.name][i]
			unneeded[verdict.UID] = cmp.Or(a.unneeded[verdict.UID], now)
			rested := now.Sub(unneeded[verdict.UID]) >= a.unneededTime && now.Sub(v.state.Groups[group.ID].Grown.Time) >= a.afterAdd
			if (rested || v.spec.Replicas != nil) && !started && a.scaleDown && a.draining == "" && now.Sub(a.lastFailure) >= a.afterFailure {
				started = true
				a.start(ctx, verdict.Member, group.ID)
			}
		}
	}
	a.unneeded = unneeded
}

func (a *autoscaler) start(ctx context.Context, m *model.Member, group string) {
	report := func(what action) {
		if err := a.record(ctx, m.Pool, what); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot store an action", "pool", m.Pool)
		}
	}
	removal := action{"ScaleDown", "Unneeded", "node " + m.Name + " of group " + group + " is removed"}
	if a.dryRun {
		report(removal)
		return
	}
	a.draining = m.Name
	a.running.Go(func() {
		err := queue.Guard(ctx, func() error { return a.remove(ctx, m, group) })
		if err == nil {
			report(removal)
		} else if ctx.Err() == nil {
			report(action{"ScaleDownFailed", "DrainFailed", fmt.Sprintf("node %s stays: %.300s", m.Name, err)})
		}
		a.drained <- err
	})
}
