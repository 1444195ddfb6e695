package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Joint is workloads that must all fit, made ready for placement. It holds for as long as the simulation stays as it is.
type Joint struct {
	sim *world.Simulation
	// members has the entries first, in their order.
	members []*member
	// everything is set if the pods that are not asked about must keep their room too, so that only those which give way are preempted.
	everything bool
}

// NewJoint prepares the entries of a review.
func NewJoint(ctx context.Context, sim *world.Simulation, entries []Entry) (*Joint, error) {
	j := &Joint{sim: sim}
	for _, e := range entries {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		sim.Aside(func() { j.members = append(j.members, newMember(sim, e)) })
	}
	return j, nil
}

// NewWhole prepares a question about the whole cluster. pods are pending or on lost nodes, and need a place unless an entry stands for them.
func NewWhole(ctx context.Context, sim *world.Simulation, entries []Entry, pods []*model.Pod) (*Joint, error) {
	j, err := NewJoint(ctx, sim, entries)
	if err != nil {
		return nil, err
	}
	j.everything = true
	covered := sets.New[*model.Pod]()
	for _, m := range j.members {
		if m.entry.Apart || len(pods) == 0 {
			continue
		}
		for _, pod := range sim.Replicas(m.Namespace, m.Target) {
			if pod.Node == "" || sim.Lost(pod.Node) {
				covered.Insert(pod)
			}
		}
	}
	sim.Aside(func() {
		for _, alike := range Alike(slices.DeleteFunc(slices.Clone(pods), covered.Has)) {
			w := homeless(sim, alike)
			j.members = append(j.members, &member{Workload: w, anew: w})
		}
	})
	return j, nil
}

// setsOf returns the members that run side by side, and each that is apart by itself.
func setsOf(members []*member) (all [][]*member) {
	var together []*member
	for _, m := range members {
		if m.entry.Apart {
			all = append(all, []*member{m})
		} else {
			together = append(together, m)
		}
	}
	if len(together) > 0 {
		all = append(all, together)
	}
	return all
}

// Answer places the workloads. Unless exact is set, replicasNow may count nodes that were added for other workloads, which saves a pass.
// It fails if ctx ends, or with ErrTooLarge.
func (j *Joint) Answer(ctx context.Context, exact bool) (Result, error) {
	var result Result
	answers := map[*member]Answer{}
	for _, set := range setsOf(j.members) {
		chosen, err := j.answerAll(ctx, set, exact)
		if err != nil {
			return Result{}, err
		}
		for i, m := range set {
			answers[m] = chosen.answers[i]
		}
		if !set[0].entry.Apart {
			result.Taken = chosen.taken
		}
	}
	for _, m := range j.members {
		result.Answers = append(result.Answers, Named{m.Namespace, m.Target, answers[m]})
	}
	return result, nil
}

// Easy reports whether all fit on today's nodes in any order, as each has a choice of as many nodes as there are pods to place.
// It takes far less than an Answer where the pods are few. If it is false they may fit all the same.
func (j *Joint) Easy(ctx context.Context) (easy bool) {
	var pods int64
	for _, m := range j.members {
		if m.unanswerable != nil || m.line == nil || len(m.doubts) > 0 {
			return false
		}
		pods += int64(m.Replicas) - m.running
	}
	if pods > int64(len(j.sim.Nodes())) {
		return false
	}
	finished := j.metered(ctx, func() {
		r := j.newRun(j.members, false)
		easy = len(j.sim.Supply.Stranded) == 0 && !slices.ContainsFunc(j.members, func(m *member) bool {
			allowed, _ := m.claim(r.quotas)
			return allowed < int64(m.Replicas) || !m.probe(j.sim, allowed-m.running).HasChoice(pods)
		})
	})
	return easy && finished
}

// metered runs work until ctx ends, takes back all that it did, and reports whether it ran to its end.
func (j *Joint) metered(ctx context.Context, work func()) (finished bool) {
	j.sim.Aside(func() { _, finished = j.sim.Metered(ctx, math.MaxInt64, work) })
	return finished
}

func (j *Joint) newRun(members []*member, grows bool) *run {
	r := newRun(j.sim, grows, workloadsOf(members))
	r.everything = j.everything
	return r
}

// strategy is one way in which pods could interleave.
type strategy struct {
	order []*member
	// place is nil for a workload that is counted by itself.
	place placer
}

// strategiesOf returns the ways that are tried, since there are too many to try all: large pods first and small pods first,
// both spread out as the scheduler spreads them, and large pods first, packed tightly.
func strategiesOf(members []*member) []strategy {
	large, small := inOrder(members, -1), inOrder(members, 1)
	switch {
	case len(members) == 1 && !members[0].entry.OnEachNode:
		return []strategy{{order: large}}
	case slices.Equal(large, small):
		return []strategy{{large, (*placement.Probe).Scatter}, {large, (*placement.Probe).Pack}}
	default:
		return []strategy{{large, (*placement.Probe).Scatter}, {small, (*placement.Probe).Scatter}, {large, (*placement.Probe).Pack}}
	}
}

// pass is what one strategy made of some members.
type pass struct {
	strategy
	results map[*member]placed
	answers []Answer
	taken   []world.Taken
	over    map[world.Knob]int64
	quotas  admit.Ledger
}

// pass leaves the simulation unchanged. Its result means nothing if that is cut short.
func (j *Joint) pass(members []*member, s strategy, grows bool) *pass {
	p := &pass{strategy: s}
	j.sim.Try(func() bool {
		r := j.newRun(members, grows)
		p.results, p.quotas = r.placeAll(s.order, s.place), r.quotas
		p.taken = r.stock.Taken()
		if j.sim.Lifts.Overdraw {
			p.over = r.stock.Overdraft()
		}
		return false
	})
	if !j.sim.Exhausted() {
		p.word(members)
	}
	return p
}

func (p *pass) word(members []*member) {
	p.answers = make([]Answer, len(members))
	for i, m := range members {
		switch result := p.results[m]; {
		case m.unanswerable != nil:
			p.answers[i] = *m.unanswerable
		case m.entry.OnEachNode:
			p.answers[i] = daemonAnswer(result.outcome, result.crowding)
		default:
			p.answers[i] = result.answer()
		}
	}
}

func (p *pass) verdict() v1alpha1.Verdict { return worst(p.answers) }

// answerAll places workloads side by side, and returns the worst pass. If some passes fit and some do not, the verdict is Unknown.
func (j *Joint) answerAll(ctx context.Context, members []*member, exact bool) (chosen *pass, _ error) {
	if len(members) == 1 && !members[0].entry.OnEachNode && !j.everything {
		answer, _ := members[0].Alone(ctx, j.sim)
		return &pass{answers: []Answer{answer}}, ctx.Err()
	}
	best := v1alpha1.VerdictDoesNotFit
	finished := j.metered(ctx, func() {
		for _, s := range strategiesOf(members) {
			p := j.pass(members, s, true)
			if j.sim.Exhausted() {
				return
			}
			if chosen == nil || Compare(p.verdict(), chosen.verdict()) > 0 {
				chosen = p
			}
			best = slices.MinFunc([]v1alpha1.Verdict{best, p.verdict()}, Compare)
		}
		if chosen.verdict() != v1alpha1.VerdictFits && len(members) > 1 && (exact || !Passes(chosen.verdict())) {
			j.countToday(members, chosen)
		}
	})
	if !finished {
		return nil, cmp.Or(ctx.Err(), ErrTooLarge)
	}
	for i := range chosen.answers {
		a := &chosen.answers[i]
		if a.Verdict == v1alpha1.VerdictDoesNotFit && best != v1alpha1.VerdictDoesNotFit {
			a.Verdict, a.NotChecked = v1alpha1.VerdictUnknown, append(a.NotChecked, placementOrder)
			a.Message += "; all fit if the workloads are placed in another order"
		}
		a.Pools = nil
	}
	if !j.weighAll(ctx, members, chosen.answers) {
		return nil, cmp.Or(ctx.Err(), ErrTooLarge)
	}
	return chosen, nil
}

// countToday puts in a pass's answers how many replicas fit if no pool grows.
func (j *Joint) countToday(members []*member, grown *pass) {
	if !slices.ContainsFunc(grown.order, func(m *member) bool { return grown.results[m].grew }) {
		return
	}
	today := j.pass(members, grown.strategy, false)
	if j.sim.Exhausted() {
		return
	}
	for _, m := range grown.order {
		if o := grown.results[m].outcome; !m.entry.OnEachNode {
			o.now = min(today.results[m].now, o.withGrowth)
		}
	}
	grown.word(members)
}
