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

var severity = []v1alpha1.Verdict{v1alpha1.VerdictFits, v1alpha1.VerdictFitsWithGrowth, v1alpha1.VerdictUnknown, v1alpha1.VerdictDoesNotFit}

// Compare orders verdicts from best to worst.
func Compare(a, b v1alpha1.Verdict) int { return slices.Index(severity, a) - slices.Index(severity, b) }

// Worse returns the verdict for two taken together.
func Worse(a, b v1alpha1.Verdict) v1alpha1.Verdict {
	return slices.MaxFunc([]v1alpha1.Verdict{a, b}, Compare)
}

func worst(answers []Answer) v1alpha1.Verdict {
	return slices.MaxFunc(answers, func(a, b Answer) int { return Compare(a.Verdict, b.Verdict) }).Verdict
}

// ErrTooLarge says that some workloads have more rules than can be held in memory together.
var ErrTooLarge = errors.New("the workloads have too many different placement rules to be simulated together")

// Together answers for workloads that all scale up at once. It fails if ctx ends, or with ErrTooLarge.
func Together(ctx context.Context, sim *world.Simulation, entries []Entry) ([]Reviewed, error) {
	reviewed, byMember := make([]Reviewed, len(entries)), map[*member]*Reviewed{}
	var members []*member
	for i, e := range entries {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var m *member
		sim.Aside(func() { m = newMember(sim, e) })
		if !e.Apart {
			members, byMember[m] = append(members, m), &reviewed[i]
			continue
		}
		answers, err := answerAll(ctx, sim, []*member{m})
		if err != nil {
			return nil, err
		}
		reviewed[i].Answer = answers[0]
	}
	if len(members) == 0 {
		return reviewed, nil
	}
	answers, err := answerAll(ctx, sim, members)
	if err != nil {
		return nil, err
	}
	for i, m := range members {
		byMember[m].Answer = answers[i]
	}
	flagRollouts(ctx, sim, members, byMember)
	return reviewed, ctx.Err()
}

// answerAll places workloads side by side.
//
// Their pods can interleave in too many ways to try, so three are: large pods
// first and small pods first, both spread out as the scheduler spreads them, and
// large pods first, packed tightly. If some fit and some do not, the verdict is Unknown.
func answerAll(ctx context.Context, sim *world.Simulation, members []*member) ([]Answer, error) {
	if len(members) == 1 && !members[0].entry.OnEachNode {
		answer, _ := members[0].Alone(ctx, sim)
		return []Answer{answer}, ctx.Err()
	}
	var attempts [][]Answer
	var finished bool
	sim.Aside(func() {
		_, finished = sim.Metered(ctx, math.MaxInt64, func() {
			attempts = [][]Answer{
				attempt(sim, members, -1, (*placement.Probe).Scatter),
				attempt(sim, members, 1, (*placement.Probe).Scatter),
				attempt(sim, members, -1, (*placement.Probe).Pack),
			}
		})
	})
	if !finished {
		return nil, cmp.Or(ctx.Err(), ErrTooLarge)
	}
	byVerdict := func(a, b []Answer) int { return Compare(worst(a), worst(b)) }
	best, answers := worst(slices.MinFunc(attempts, byVerdict)), slices.MaxFunc(attempts, byVerdict)
	for i := range answers {
		if a := &answers[i]; a.Verdict == v1alpha1.VerdictDoesNotFit && best != v1alpha1.VerdictDoesNotFit {
			a.Verdict, a.NotChecked = v1alpha1.VerdictUnknown, append(a.NotChecked, placementOrder)
			a.Message += "; all fit if the workloads are placed in another order"
		}
	}
	if !weighAll(ctx, sim, members, answers) {
		return nil, cmp.Or(ctx.Err(), ErrTooLarge)
	}
	return answers, nil
}

func workloadsOf(members []*member) []*Workload {
	workloads := make([]*Workload, len(members))
	for i, m := range members {
		workloads[i] = m.Workload
	}
	return workloads
}

// inOrder returns the members that can be placed, with small pods first or, if direction is -1, large ones.
func inOrder(members []*member, direction int) []*member {
	order := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.unanswerable != nil })
	first := map[bool]int{true: -1}
	slices.SortStableFunc(order, func(a, b *member) int {
		// Daemons have no other node to go to. Pods that need others beside them wait for those, as the scheduler would make them.
		return cmp.Or(first[a.entry.OnEachNode]-first[b.entry.OnEachNode], cmp.Compare(len(a.pod.Affinity), len(b.pod.Affinity)),
			direction*cmp.Or(cmp.Compare(a.pod.Requests.CPU, b.pod.Requests.CPU), cmp.Compare(a.pod.Requests.Memory, b.pod.Requests.Memory)))
	})
	return order
}

// placed is what became of a member in one run.
type placed struct {
	*outcome
	crowding crowding
}

// placeAll also reports whether new nodes could be of use.
func (r *run) placeAll(order []*member, place placer) (results map[*member]placed, short bool) {
	results = map[*member]placed{}
	for i := 0; i < len(order) && !r.Exhausted(); i++ {
		var p placed
		if m := order[i]; m.entry.OnEachNode {
			p.outcome, p.crowding = r.nextDaemon(m.Workload, place)
		} else {
			p.outcome = r.next(m.Workload, place)
			short = short || p.now < p.allowed
		}
		results[order[i]] = p
	}
	return results, short
}

// attempt returns nil if the simulation is cut short.
func attempt(sim *world.Simulation, members []*member, direction int, place placer) []Answer {
	order := inOrder(members, direction)
	pass := func(grows bool) (results map[*member]placed, short bool) {
		sim.Try(func() bool {
			results, short = newRun(sim, grows, workloadsOf(members)).placeAll(order, place)
			return false
		})
		return results, short
	}
	today, short := pass(false)
	grown := today
	if short {
		grown, _ = pass(true)
	}

	if sim.Exhausted() {
		return nil
	}
	answers := make([]Answer, len(members))
	for i, m := range members {
		switch o := grown[m].outcome; {
		case m.unanswerable != nil:
			answers[i] = *m.unanswerable
		case m.entry.OnEachNode:
			answers[i] = daemonAnswer(o, grown[m].crowding)
		default:
			o.now = min(today[m].now, o.withGrowth)
			answers[i] = o.answer()
		}
		answers[i].Pools = nil
	}
	return answers
}
