package poolset

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// obstacle is a reason and a message for the status.
type obstacle struct{ reason, message string }

// The reasons that a pool can have.
const (
	reasonNoNodes         = "NoNodes"
	reasonUnpinnable      = "Unpinnable"
	reasonPoolEmptied     = "PoolEmptied"
	reasonPoolLost        = "PoolLost"
	reasonInvalidOverride = "InvalidOverride"
	reasonNameTaken       = "NameTaken"
	reasonWriteRefused    = "WriteRefused"
	reasonContested       = "Contested"
	reasonUnreadable      = "Unreadable"
	reasonStalled         = "Stalled"
)

var pending = &obstacle{poolset.Pending, "it is about to be written"}

// report publishes how the set stands, and asks whether it fits.
func (p *pass) report(all []*outcome) {
	all = slices.DeleteFunc(all, func(o *outcome) bool { return o.fate == fateNone })
	progress := &model.Progress{Of: p.version}
	if template := p.memo.template.Unstructured; template != nil {
		progress.TemplateGeneration = template.GetGeneration()
	}
	// counted leaves out the pools that the set is ready without.
	var counted []v1alpha1.PoolRollout
	asked := &questions{of: p.version, templateGeneration: progress.TemplateGeneration}
	for _, o := range all {
		rollout := o.rollout()
		progress.Pools = append(progress.Pools, rollout)
		if o.excused {
			continue
		}
		counted = append(counted, rollout)
		if o.workload == nil || !o.inLine {
			asked.leftOut = append(asked.leftOut, o.pool)
		}
		if o.workload != nil {
			asked.pools = append(asked.pools, answer.PoolQuestion{Pool: o.pool, Namespace: p.key.Namespace, Target: p.target(o.workload.Name),
				Replicas: o.workload.replicas, Rolling: !o.workload.rolledOut})
		}
	}
	progress.Applied = p.applied(counted, all)
	progress.Ready = ready(progress.Applied, counted)
	p.fitter.retract(p.key, p.version, progress.TemplateGeneration)
	p.engine.SetProgress(p.key, progress)
	// The model may not show yet what this pass wrote. Another pass follows.
	if p.writes == 0 {
		p.fitter.ask(p.key, asked)
	}
}

func (o *outcome) rollout() v1alpha1.PoolRollout {
	r := v1alpha1.PoolRollout{Name: o.pool, Replicas: o.wanted}
	if w := o.workload; w != nil {
		r.Workload, r.Replicas, r.ReadyReplicas, r.Updated = w.Name, w.replicas, w.ready, o.inLine && w.rolledOut
		if w.stalled != "" {
			r.Reason, r.Message = reasonStalled, limits.Shorten(w.stalled, 500)
		}
	}
	if o.service != nil {
		r.Service = o.service.Name
	}
	if o.blocked != nil {
		r.Reason, r.Message = o.blocked.reason, o.blocked.message
	}
	return r
}

func (p *pass) applied(counted []v1alpha1.PoolRollout, all []*outcome) metav1.Condition {
	missing := slices.DeleteFunc(slices.Clone(p.set.Spec.Pools), func(name string) bool {
		_, listed := slices.BinarySearchFunc(all, name, func(o *outcome, name string) int { return cmp.Compare(o.pool, name) })
		return listed
	})
	blocked := cmp.Or(p.halted, p.noService,
		among(counted, func(reason string) bool {
			return !slices.Contains([]string{"", pending.reason, reasonPoolEmptied, reasonStalled}, reason)
		}),
		among(counted, func(reason string) bool { return reason == pending.reason }))
	switch {
	case blocked != nil:
		return condition.False(v1alpha1.ConditionApplied, blocked.reason, blocked.message)
	case len(missing) > 0:
		return condition.False(v1alpha1.ConditionApplied, "PoolNotFound", "there is no pool "+condition.List(missing)+`; "kubectl get pools" lists them`)
	case len(counted) == 0:
		return condition.False(v1alpha1.ConditionApplied, "NoPools", "no pool that has nodes is chosen; poolSelector goes by the labels of NodePools, not of nodes")
	default:
		return condition.True(v1alpha1.ConditionApplied, "Applied", "each pool has its workload")
	}
}

// among returns the first pool's reason that counts, with all the pools that have it, or nil.
func among(pools []v1alpha1.PoolRollout, counts func(reason string) bool) *obstacle {
	i := slices.IndexFunc(pools, func(p v1alpha1.PoolRollout) bool { return counts(p.Reason) })
	if i < 0 {
		return nil
	}
	var alike []string
	for _, other := range pools[i+1:] {
		if other.Reason == pools[i].Reason {
			alike = append(alike, other.Name)
		}
	}
	found := &obstacle{pools[i].Reason, "pool " + pools[i].Name + ": " + pools[i].Message}
	if len(alike) > 0 {
		found.message += " (likewise " + condition.List(alike) + ")"
	}
	return found
}

func ready(applied metav1.Condition, pools []v1alpha1.PoolRollout) metav1.Condition {
	if applied.Status != metav1.ConditionTrue {
		return condition.False(v1alpha1.ConditionReady, applied.Reason, applied.Message)
	}
	behind := slices.DeleteFunc(slices.Clone(pools), func(p v1alpha1.PoolRollout) bool { return p.Updated && p.ReadyReplicas >= p.Replicas })
	if stalled := among(behind, func(reason string) bool { return reason == reasonStalled }); stalled != nil {
		return condition.False(v1alpha1.ConditionReady, stalled.reason, stalled.message)
	}
	progress := fmt.Sprintf("%d of %d pools are up to date and ready", len(pools)-len(behind), len(pools))
	if len(behind) == 0 {
		return condition.True(v1alpha1.ConditionReady, "Ready", progress)
	}
	var names []string
	for _, p := range behind {
		names = append(names, p.Name)
	}
	return condition.False(v1alpha1.ConditionReady, "RollingOut", progress+"; waiting for "+condition.List(names))
}
