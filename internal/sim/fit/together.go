package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// severity orders verdicts from best to worst.
var severity = []v1alpha1.Verdict{v1alpha1.VerdictFits, v1alpha1.VerdictFitsWithGrowth, v1alpha1.VerdictUnknown, v1alpha1.VerdictDoesNotFit}

func compare(a, b v1alpha1.Verdict) int { return slices.Index(severity, a) - slices.Index(severity, b) }

// Worst returns the verdict for some answers taken together.
func Worst(answers []Answer) v1alpha1.Verdict {
	return slices.MaxFunc(answers, func(a, b Answer) int { return compare(a.Verdict, b.Verdict) }).Verdict
}

// ErrTooLarge says that some workloads have more rules than can be held in memory together.
var ErrTooLarge = errors.New("the workloads have too many different placement rules to be simulated together")

// Together answers for workloads that all scale up at once. It fails if ctx ends, or with ErrTooLarge.
//
// Their pods can interleave in too many ways to try, so three are: large pods
// first and small pods first, both spread out as the scheduler spreads them, and
// large pods first, packed tightly. If some fit and some do not, the verdict is Unknown.
func Together(ctx context.Context, sim *world.Simulation, questions []Question) ([]Answer, error) {
	var workloads []*Workload
	for _, q := range questions {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		workloads = append(workloads, Prepare(sim, q))
	}
	if len(workloads) == 1 {
		answer, _ := workloads[0].Alone(ctx, sim)
		return []Answer{answer}, ctx.Err()
	}
	var attempts [][]Answer
	var finished bool
	sim.Aside(func() {
		_, finished = sim.Metered(ctx, math.MaxInt64, func() {
			attempts = [][]Answer{
				attempt(sim, workloads, -1, (*placement.Probe).Scatter),
				attempt(sim, workloads, 1, (*placement.Probe).Scatter),
				attempt(sim, workloads, -1, (*placement.Probe).Pack),
			}
		})
	})
	if !finished {
		return nil, cmp.Or(ctx.Err(), ErrTooLarge)
	}
	byVerdict := func(a, b []Answer) int { return compare(Worst(a), Worst(b)) }
	best, worst := slices.MinFunc(attempts, byVerdict), slices.MaxFunc(attempts, byVerdict)
	for i := range worst {
		if a := &worst[i]; a.Verdict == v1alpha1.VerdictDoesNotFit && Worst(best) != v1alpha1.VerdictDoesNotFit {
			a.Verdict, a.NotChecked = v1alpha1.VerdictUnknown, append(a.NotChecked, placementOrder)
			a.Message += "; all fit if the workloads are placed in another order"
		}
	}
	return worst, nil
}

// attempt returns nil if the simulation is cut short.
func attempt(sim *world.Simulation, workloads []*Workload, direction int, place placer) []Answer {
	order := slices.DeleteFunc(slices.Clone(workloads), func(w *Workload) bool { return w.unanswerable != nil })
	slices.SortStableFunc(order, func(a, b *Workload) int {
		// Pods that need others beside them wait for those, as the scheduler would make them.
		return cmp.Or(cmp.Compare(len(a.pod.Affinity), len(b.pod.Affinity)),
			direction*cmp.Or(cmp.Compare(a.pod.Requests.CPU, b.pod.Requests.CPU), cmp.Compare(a.pod.Requests.Memory, b.pod.Requests.Memory)))
	})
	pass := func(grows bool) (outcomes map[*Workload]*outcome, short bool) {
		outcomes = map[*Workload]*outcome{}
		sim.Try(func() bool {
			r := newRun(sim, grows, workloads)
			for i := 0; i < len(order) && !sim.Exhausted(); i++ {
				o := r.next(order[i], place)
				outcomes[order[i]], short = o, short || o.now < o.allowed
			}
			return false
		})
		return outcomes, short
	}
	today, short := pass(false)
	grown := today
	if short {
		grown, _ = pass(true)
	}

	if sim.Exhausted() {
		return nil
	}
	answers := make([]Answer, len(workloads))
	for i, w := range workloads {
		o := cmp.Or(grown[w], &outcome{Workload: w})
		if today[w] != nil {
			o.now = min(today[w].now, o.withGrowth)
		}
		answers[i] = o.answer()
		answers[i].Pools = nil
	}
	return answers
}
