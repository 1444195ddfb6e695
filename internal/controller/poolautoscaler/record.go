package poolautoscaler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const maxActions = 10

var (
	actionsTotal = metrics.NewCounterVec(&metrics.CounterOpts{Name: "headroom_autoscaler_actions_total", Help: "What pool-autoscaler has done, or in a dry run would have."},
		[]string{"action", "reason"})
	registerMetrics = sync.OnceFunc(func() { legacyregistry.MustRegister(actionsTotal) })
)

type action struct{ what, reason, message string }

func stateOf(c *model.Cluster, pool string) model.ScalingState {
	return *cmp.Or(c.ScalingState(pool).Value, &model.ScalingState{})
}

func (a *autoscaler) edit(ctx context.Context, pool string, change func(*model.ScalingState) (changed bool)) error {
	return a.Engine.ScalingStates.Edit(ctx, types.NamespacedName{Name: pool}, func(state *model.ScalingState, save records.Save[model.ScalingState]) error {
		state = cmp.Or(state, &model.ScalingState{})
		if changed := change(state); changed {
			return save(state)
		}
		return nil
	})
}

// keepRecords starts a record for each pool that was found, and deletes those of the pools that were lost.
func (a *autoscaler) keepRecords(ctx context.Context, found, lost sets.Set[string]) (err error) {
	for pool := range found {
		err = errors.Join(err, a.edit(ctx, pool, func(*model.ScalingState) bool { return true }))
	}
	for pool := range lost {
		err = errors.Join(err, a.Engine.ScalingStates.Edit(ctx, types.NamespacedName{Name: pool},
			func(_ *model.ScalingState, save records.Save[model.ScalingState]) error { return save(nil) }))
	}
	return err
}

func (a *autoscaler) remember(ctx context.Context, pool, group string, change func(*model.GroupState)) error {
	return a.edit(ctx, pool, func(state *model.ScalingState) bool {
		if state.Groups == nil {
			state.Groups = map[string]model.GroupState{}
		}
		remembered := state.Groups[group]
		if remembered.Removals == nil {
			remembered.Removals = map[string]model.Removal{}
		}
		change(&remembered)
		state.Groups[group] = remembered
		return true
	})
}

// record leaves a status entry, an event, a metric and a log line. A dry run keeps coming to the same conclusion, and says it once.
func (a *autoscaler) record(ctx context.Context, pool string, did action) error {
	entry := v1alpha1.PoolAction{Time: metav1.NewTime(a.Engine.Now()), Action: did.what, Reason: did.reason, Message: did.message, DryRun: a.dryRun}
	said := func(old v1alpha1.PoolAction) bool { return a.dryRun && old.DryRun && old.Message == did.message }
	var repeated bool
	err := a.edit(ctx, pool, func(state *model.ScalingState) bool {
		repeated = slices.ContainsFunc(state.Actions, said)
		state.Actions = append(state.Actions[max(len(state.Actions)+1-maxActions, 0):], entry)
		return !repeated
	})
	if repeated {
		return err
	}
	kind, subject := corev1.EventTypeNormal, &corev1.ObjectReference{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "NodePool", Name: pool}
	if strings.HasSuffix(did.what, "Failed") || did.what == "GaveUp" {
		kind = corev1.EventTypeWarning
	}
	if published, ok := a.Engine.Store("nodepools").Peek("/nodepools/" + pool).(metav1.Object); ok {
		subject.UID = published.GetUID()
	}
	a.Events.Eventf(subject, kind, did.what, "%s%s: %s", map[bool]string{true: "Dry run: "}[a.dryRun], did.reason, did.message)
	actionsTotal.WithLabelValues(did.what, did.reason).Inc()
	klog.FromContext(ctx).Info("Scaled", "pool", pool, "action", did.what, "reason", did.reason, "message", did.message, "dryRun", a.dryRun)
	return err
}
