package poolautoscaler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/controller/removal"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
)

// maxRemovals is how many nodes are removed side by side, as in Cluster Autoscaler.
const maxRemovals = 10

// job is the removal of one node.
type job struct {
	*model.Member
	group string
	// drains is set if running pods must move. Only one such job runs at a time.
	drains bool
	// began is set if it passed the gate a first time, and err is how it ended. Both are the job's own until it has ended.
	began bool
	err   error
}

// shrink starts to remove the nodes that have been unneeded for long enough.
func (a *autoscaler) shrink(ctx context.Context, views []view) {
	now, unneeded := a.Engine.Now(), map[types.UID]time.Time{}
	maps.DeleteFunc(a.resting, func(_ types.UID, until time.Time) bool { return !now.Before(until) })
	for _, v := range views {
		var rehearsed bool
		for _, verdict := range v.plan.Nodes {
			if !ptr.Deref(verdict.Removable, false) {
				continue
			}
			i := slices.IndexFunc(v.Groups, func(g model.CloudGroup) bool { return g.Instances.Has(verdict.ProviderID) })
			if i < 0 || !a.places[verdict.UID].listed || v.Groups[i].Hold.StopsShrinking() {
				continue
			}
			group, state := v.Groups[i], v.state.Groups[v.Groups[i].ID]
			unneeded[verdict.UID] = cmp.Or(a.unneeded[verdict.UID], now)
			rested := now.Sub(unneeded[verdict.UID]) >= a.unneededTime && now.Sub(state.Grown.Time) >= a.afterAdd
			if !rested && v.spec.Replicas == nil || !a.scaleDown || state.Order > 0 || now.Sub(a.lastFailure) < a.afterFailure {
				continue
			}
			// The pods of a dead node run nowhere, so it need not wait its turn.
			j := &job{Member: verdict.Member, group: group.ID, drains: verdict.Ready && slices.ContainsFunc(verdict.Pods, (*model.Pod).MustBeEvicted)}
			if !rehearsed && a.hasRoomFor(j, group.Target-v.floors[group.ID]) {
				a.start(ctx, j)
				// A dry run tells of one node. More would push each other out of the pool's actions, and be told again and again.
				rehearsed = a.dryRun
			}
		}
	}
	a.unneeded = unneeded
}

// hasRoomFor reports whether a job may start beside the others. spare is how many nodes its group can lose.
func (a *autoscaler) hasRoomFor(j *job, spare int32) bool {
	for _, other := range a.removing {
		if other.Name == j.Name || other.drains && j.drains {
			return false
		}
		if other.group == j.group {
			spare--
		}
	}
	return spare > 0 && len(a.removing) < maxRemovals && a.resting[j.UID].IsZero()
}

func (a *autoscaler) start(ctx context.Context, j *job) {
	did := action{"ScaleDown", "Unneeded", "node " + j.Name + " of group " + j.group + " is removed"}
	report := func() { logFault(ctx, a.record(ctx, j.Pool, did), "Cannot store an action", "pool", j.Pool) }
	if a.dryRun {
		report()
		return
	}
	a.removing[j.Name] = j
	a.running.Go(func() {
		defer func() { a.removed <- j }()
		switch j.err = queue.Guard(ctx, func() error { return a.remove(ctx, j) }); {
		case ctx.Err() != nil:
		case j.err == nil:
			report()
		case errors.Is(j.err, errUnanswered):
			did.message += "; the provider did not answer in time, so it counts as deleted for now"
			report()
		case j.refused():
			klog.FromContext(ctx).V(1).Info("The node stays", "node", j.Name, "reason", j.err)
		default:
			did = action{"ScaleDownFailed", "DrainFailed", fmt.Sprintf("node %s stays: %.300s", j.Name, j.err)}
			report()
		}
	})
}

// refused reports whether the gate stopped the job before it had done anything.
func (j *job) refused() bool {
	_, refused := errors.AsType[removal.Refusal](j.err)
	return refused && !j.began
}

// finish takes note of a job that has ended.
func (a *autoscaler) finish(j *job) {
	delete(a.removing, j.Name)
	now := a.Engine.Now()
	switch {
	case j.err == nil:
	case j.refused(), errors.Is(j.err, errUnanswered):
		a.resting[j.UID] = now.Add(a.scan)
	default:
		// It rests a little longer than the others, or it might take their turn for ever.
		a.resting[j.UID] = now.Add(a.afterFailure + 2*a.scan)
		if j.Ready {
			a.lastFailure = now
		}
	}
}
