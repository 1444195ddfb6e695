// Package fit works out whether workloads reach the replicas asked of them, and what stops them.
package fit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const placementOrder = "the order of placement"

// Answer is the answer to a Question. It names no pods.
type Answer struct {
	v1alpha1.Fit
	Message string
	Pools   []v1alpha1.PoolGrowth
}

// Unknown returns an answer with no numbers.
func Unknown(q Question, message string, notChecked ...string) Answer {
	return Answer{Fit: v1alpha1.Fit{Replicas: q.Replicas, Verdict: v1alpha1.VerdictUnknown, NotChecked: notChecked}, Message: message}
}

// Alone answers for one workload, with every other as it is now, and returns the steps that it took.
// It leaves the simulation unchanged. If ctx ends, the answer means nothing.
func (w *Workload) Alone(ctx context.Context, sim *world.Simulation) (answer Answer, steps int64) {
	budget := limits.FitSteps
	sim.Aside(func() {
		var finished bool
		steps, finished = sim.Metered(ctx, int64(budget.Max), func() { answer = w.weigh(sim) })
		if !finished {
			limit := fmt.Sprintf("the limit of %d %s", budget.Max, budget.Of)
			answer = Unknown(w.Question, "placing its pods is past "+limit+"; ask for fewer replicas, or loosen its spread and affinity rules", "placement past "+limit)
		}
		if w.surge == 0 || answer.Verdict != v1alpha1.VerdictFits && answer.Verdict != v1alpha1.VerdictFitsWithGrowth {
			return
		}
		var remark string
		more, finished := sim.Metered(ctx, int64(budget.Max)-steps, func() { remark = w.surgeRemark(sim) })
		if finished {
			answer.Message += remark
		}
		steps += more
	})
	return answer, steps
}

// surgeRemark says if a rollout at full size would lack room.
func (w Workload) surgeRemark(sim *world.Simulation) string {
	w.Replicas += w.surge
	surged := w.try(sim)
	if surged.Verdict != v1alpha1.VerdictDoesNotFit || surged.ReplicasWithGrowth == nil {
		return ""
	}
	return fmt.Sprintf("; at that size a rollout has room for %d of its surge of %s",
		max(*surged.ReplicasWithGrowth-(w.Replicas-w.surge), 0), world.Count(int64(w.surge), "pod"))
}

func (w *Workload) try(sim *world.Simulation) (answer Answer) {
	sim.Try(func() bool {
		answer = newRun(sim, true, []*Workload{w}).next(w, nil).answer()
		return false
	})
	return answer
}

// run places workloads one after another.
type run struct {
	*world.Simulation
	quotas admit.Ledger
	allowances
	grows bool
	// everything is as in a Joint.
	everything bool
	workloads  []*Workload
	// spared holds their pods. It is made on demand.
	spared sets.Set[*model.Pod]
}

func newRun(sim *world.Simulation, grows bool, workloads []*Workload) *run {
	r := &run{Simulation: sim, quotas: admit.Ledger{}, allowances: allowances{sim.NewStock()}, grows: grows, workloads: workloads}
	maps.Copy(r.quotas, sim.Lifts.Credit)
	for _, w := range workloads {
		w.makeWay(sim, r.quotas)
	}
	return r
}

// outcome is what became of one workload. Its totals count the running replicas.
type outcome struct {
	*Workload
	growth
	preemption               preemption
	now, withGrowth, allowed int64
	refusal                  *admit.Refusal
	rule                     placement.Rule
	// because says rule in words.
	because string
	// oneNodeOnly names a claim that the replicas share, though only one node can mount it. It is empty if there is none.
	oneNodeOnly string
	// outranks is set if the pods fall short, but would preempt others that need their room too.
	outranks bool
	// faulty is set if no node, of today or new, could meet the pods' device claims.
	faulty bool
	// mayLower and mayRaise list what is not modelled, by which way it could move the totals. remarks cannot change the verdict.
	mayLower, mayRaise, remarks []string
}

// placer binds pods for the workloads that come after to see.
type placer func(p *placement.Probe, nodes []*placement.Node, want int64) int64

// next counts a workload, and then places it unless place is nil.
func (r *run) next(w *Workload, place placer) *outcome {
	o := &outcome{Workload: w}
	if w.unanswerable != nil {
		return o
	}
	o.allowed, o.refusal = w.claim(r.quotas)
	want := o.allowed - w.running
	probe := w.probe(r.Simulation, want)
	count := probe.Count(want)
	if count.AtLeast < want {
		o.preemption, count = r.preempt(probe, count, want)
	}
	o.now, o.mayLower = w.running+count.AtLeast, slices.Clone(w.doubts)
	if r.strands(probe, count.AtLeast) {
		o.mayLower = append(o.mayLower, "nodes without a pod range, where pods bind but cannot start")
	}

	if count.AtLeast < count.AtMost {
		o.remarks = append(o.remarks, cmp.Or(count.Unsure, placementOrder))
	}
	if count.AtLeast < want && r.grows {
		count = o.grow(r.Simulation, r.allowances, w.pod, probe, count, want, place != nil)
		o.mayLower, o.remarks = append(o.mayLower, o.growthDoubts...), append(o.remarks, o.aside...)
	}
	o.withGrowth, o.rule = max(w.running+count.AtLeast, o.now), count.LimitedBy
	o.because = cmp.Or(count.Because, o.rule.Explain())

	if o.preemption.uncertain {
		o.mayRaise = append(o.mayRaise, "preemption")
	} else if o.preemption.loose {
		o.remarks = append(o.remarks, "preemption")
	}
	o.outranks = r.everything && o.withGrowth < o.allowed && w.pod.Priority > 0 && len(probe.Preemptable()) > 0
	if w.Replicas > 1 {
		o.oneNodeOnly = probe.SharedOnOneNode()
	}
	o.faulty = probe.DeviceFault() != ""
	if o.withGrowth >= o.allowed || o.faulty {
		o.unknown = nil
	} else {
		o.mayRaise = slices.Concat(o.mayRaise, o.unknown, w.hopes)
		if count.AtMost >= want {
			o.mayRaise = append(o.mayRaise, cmp.Or(count.Unsure, placementOrder))
		}
	}
	if o.boundBy(world.ByPodRanges) && o.withGrowth < o.allowed {
		o.mayRaise = append(o.mayRaise, r.Unread.Among("", model.PluginInputs...)...)
	}
	if slices.Contains(w.pod.NotChecked, shape.OtherScheduler) {
		o.mayRaise = append(o.mayRaise, shape.OtherScheduler)
	}
	if place != nil {
		o.forgetIdlePools()
		r.settle(o.preemption, probe, want, place)
	}
	return o
}

// strands reports whether placing some pods takes nodes that will get no pod range.
func (r *run) strands(probe *placement.Probe, pods int64) bool {
	var stranded int64
	for _, name := range r.Supply.Stranded {
		room, _ := probe.Room(r.Node(name))
		stranded += room
	}
	return pods > 0 && stranded > 0 && probe.Count(pods+stranded).AtLeast < pods+stranded
}
