// Package fit works out whether workloads reach the replicas asked of them, and what stops them.
package fit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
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

// Alone answers for one workload, with every other as it is now. It leaves the simulation unchanged.
func Alone(sim *world.Simulation, q Question) Answer {
	w := prepare(sim, q)
	answer := w.alone(sim)
	if fits := answer.Verdict == v1alpha1.VerdictFits || answer.Verdict == v1alpha1.VerdictFitsWithGrowth; !fits || w.live == nil || q.Template != nil {
		return answer
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&w.live.Surge, int(q.Replicas), true)
	if w.Replicas += int32(surge); surge > 0 && w.Replicas > q.Replicas {
		if surged := w.alone(sim); surged.Verdict == v1alpha1.VerdictDoesNotFit && surged.ReplicasWithGrowth != nil {
			answer.Message += fmt.Sprintf("; at that size a rollout has room for %d of its surge of %s",
				max(*surged.ReplicasWithGrowth-q.Replicas, 0), world.Count(int64(surge), "pod"))
		}
	}
	return answer
}

func (w *workload) alone(sim *world.Simulation) (answer Answer) {
	sim.Try(func() bool {
		r := newRun(sim, true, []*workload{w})
		answer = r.next(w, nil).answer()
		return false
	})
	return answer
}

// run places workloads one after another.
type run struct {
	*world.Simulation
	quotas *admit.Quotas
	allowances
	grows bool
}

func newRun(sim *world.Simulation, grows bool, workloads []*workload) *run {
	r := &run{sim, sim.NewQuotas(), allowances{sim.Supply.Clone(), map[*world.Pool]int64{}}, grows}
	for _, w := range workloads {
		w.makeWay(sim, r.quotas)
	}
	return r
}

// outcome is what became of one workload. Its totals count the running replicas.
type outcome struct {
	*workload
	growth
	now, withGrowth, allowed int64
	refusal                  *admit.Refusal
	rule                     placement.Rule
	// outOfRanges is set if some pool that could help has room but no pod ranges.
	outOfRanges bool
	// mayLower and mayRaise list what is not modelled, by which way it could move the totals. remarks cannot change the verdict.
	mayLower, mayRaise, remarks []string
}

// placer binds pods for the workloads that come after to see.
type placer func(p *placement.Probe, nodes []*placement.Node, want int64) int64

// next counts a workload, and then places it unless place is nil.
func (r *run) next(w *workload, place placer) *outcome {
	o := &outcome{workload: w}
	if w.admitted.Pod == nil {
		return o
	}
	o.allowed, o.refusal = w.allowance(r.quotas)
	r.quotas.Spend(w.admitted.Pod, max(o.allowed-w.running-w.pending, 0))
	want, probe := o.allowed-w.running, r.Probe(w.pod)
	count := probe.Count(want)
	o.now, o.mayLower = w.running+count.AtLeast, slices.Concat(w.pod.NotChecked, w.admitted.Doubts)
	if r.strands(probe, count.AtLeast) {
		o.mayLower = append(o.mayLower, "nodes without a pod range, where pods bind but cannot start")
	}

	if count.AtLeast < count.AtMost {
		o.remarks = append(o.remarks, placementOrder)
	}
	if count.AtLeast < want && r.grows {
		if o.growth = survey(r.Simulation, r.allowances, probe); probe.Independent() && place == nil {
			gained := o.multiply(r.allowances, want-count.AtLeast)
			count.AtLeast, count.AtMost = count.AtLeast+gained, count.AtMost+gained
		} else if slices.ContainsFunc(o.candidates, func(c *candidate) bool { return r.limit(c.Pool) > 0 }) {
			o.simulate(r.Simulation, r.allowances, probe, want)
			count = probe.Count(want)
		}
		o.mayLower = append(o.mayLower, o.doubts(r.Simulation)...)
		o.outOfRanges = slices.ContainsFunc(o.candidates, func(c *candidate) bool { return r.added[c.Pool] < c.Room() && r.limit(c.Pool) == 0 })
	}
	o.withGrowth, o.rule = max(w.running+count.AtLeast, o.now), count.LimitedBy

	if o.now < o.allowed && probe.CouldPreempt() {
		o.mayRaise = append(o.mayRaise, "preemption")
	}
	if o.withGrowth >= o.allowed {
		o.unknown = nil
	} else if count.AtMost >= want {
		o.mayRaise = append(o.mayRaise, placementOrder)
	}
	if o.mayRaise = append(o.mayRaise, o.unknown...); slices.Contains(w.pod.NotChecked, shape.OtherScheduler) {
		o.mayRaise = append(o.mayRaise, shape.OtherScheduler)
	}
	if place != nil {
		place(probe, probe.Nodes(), want)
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

func (o *outcome) verdict() v1alpha1.Verdict {
	asked := int64(o.Replicas)
	switch {
	case o.admitted.Pod == nil:
		return v1alpha1.VerdictUnknown
	case o.running >= asked:
		return v1alpha1.VerdictFits
	case o.allowed < asked, o.withGrowth < asked && len(o.mayRaise) == 0:
		return v1alpha1.VerdictDoesNotFit
	case o.withGrowth < asked, len(o.mayLower) > 0:
		return v1alpha1.VerdictUnknown
	case o.now < asked:
		return v1alpha1.VerdictFitsWithGrowth
	default:
		return v1alpha1.VerdictFits
	}
}

func (o *outcome) answer() Answer {
	a := Answer{Fit: v1alpha1.Fit{Replicas: o.Replicas, Verdict: o.verdict()}}
	if o.admitted.Pod == nil {
		a.NotChecked = []string{"the workload's pods"}
		a.Message = fmt.Sprintf("%s was not found, or has no pod to learn from; check its name, or give a template in a FitReview", o.Target)
		return a
	}
	a.NotChecked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.mayLower, o.mayRaise, o.remarks))))
	if a.ReplicasNow = new(int32(o.now)); len(o.unknown) == 0 {
		a.ReplicasWithGrowth = new(int32(o.withGrowth))
	}
	var grown, stopped []string
	for _, c := range o.candidates {
		pool := v1alpha1.PoolGrowth{Name: c.Name, Nodes: int32(c.added)}
		if c.added > 0 {
			grown = append(grown, fmt.Sprintf("pool %s adds %s", c.Name, world.Count(c.added, "node")))
		}
		if o.withGrowth < o.allowed && (c.added >= c.Room() || o.outOfRanges) {
			pool.Message = c.Ceiling(c.added)
			stopped = append(stopped, "pool "+c.Name+" "+pool.Message)
		}
		a.Pools = append(a.Pools, pool)
	}
	a.Pools = append(a.Pools, o.useless...)

	switch asked := int64(o.Replicas); {
	case o.now >= asked:
		a.Message = fmt.Sprintf("%d of %d fit on today's nodes", o.now, asked)
	case o.withGrowth >= asked:
		a.Message = fmt.Sprintf("%d of %d fit on today's nodes, and all once %s", o.now, asked, cmp.Or(condition.List(grown), "pools grow for the other workloads"))
	default:
		var because string
		a.LimitedBy, because = o.limit(stopped)
		a.Message = fmt.Sprintf("%d of %d fit: %s", o.withGrowth, asked, because)
	}
	if len(a.NotChecked) > 0 {
		a.Message += "; not checked: " + strings.Join(a.NotChecked[:min(len(a.NotChecked), 8)], "; ")
	}
	return a
}

// limit says what stops the next replica, given why each useful pool stopped growing.
func (o *outcome) limit(stopped []string) (limitedBy, because string) {
	switch pools := strings.Join(stopped[:min(len(stopped), 3)], "; "); {
	case o.withGrowth >= o.allowed:
		return o.refusal.By, o.refusal.Message
	case o.outOfRanges:
		return "PodRanges", pools
	case slices.ContainsFunc(o.candidates, func(c *candidate) bool { return c.Size.Max != nil && c.added >= c.Room() }):
		return "PoolMaxSize", pools
	case len(stopped) > 0:
		return string(o.rule), o.rule.Explain() + ", and " + pools
	case o.rule == placement.NoNodes:
		return string(o.rule), o.rule.Explain()
	default:
		return string(o.rule), o.rule.Explain() + ", and no pool's new nodes would help"
	}
}
