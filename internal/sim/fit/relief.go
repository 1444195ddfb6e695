package fit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Relief is the least that must be lifted for a Joint's workloads to get as far as any lift would take them.
type Relief struct {
	Quotas []admit.Need
	Extra  map[world.Knob]int64
	// Taken holds the nodes that are then added, for each order of placement that was tried.
	Taken [][]world.Taken
	// Result is the answer with all that lifted. A workload that still does not fit is held by a rule, and by no bound.
	Result Result
}

// mostRounds bounds how often the bounds are lifted further. With more room in one pool, pods may choose otherwise and crowd out others.
const mostRounds = 12

// ErrNoRelief says that the search for the least change did not settle.
var ErrNoRelief = errors.New("each higher bound moves the shortfall to another pool")

// search looks for a Relief. It keeps the lifts that it has settled on in the simulation.
type search struct {
	*Joint
	ctx context.Context
	// goals holds how many replicas each member reaches in every pass, once no bound is in the way.
	goals map[*member]int64
	// err is set once a pass was cut short. No later one is made.
	err error
}

// Relieve follows the chain from the quotas through the pools' bounds to the pod ranges. Each lift is proved by a
// simulation with all of them, and by one with that lift a step smaller. It fails if ctx ends, or with ErrTooLarge or ErrNoRelief.
func (j *Joint) Relieve(ctx context.Context) (*Relief, error) {
	defer func() { j.sim.Lifts = world.Lifts{} }()
	s, relief := &search{Joint: j, ctx: ctx}, &Relief{Extra: map[world.Knob]int64{}}
	j.sim.Lifts.Extra = relief.Extra
	relief.Quotas, j.sim.Lifts.Credit = s.quotaNeeds()
	if len(relief.Quotas) > 0 {
		// A pool whose max is not known may take the pods that the quotas now admit, so no other is asked to.
		if relief.Result, s.err = j.Answer(ctx, false); s.err != nil || !slices.ContainsFunc(relief.Result.Answers, lacksRoom) {
			return relief, s.err
		}
	}
	passes := s.overdraw(relief.Extra)
	if generous := maps.Clone(relief.Extra); s.err == nil && s.trim(relief.Extra) {
		trimmed := s.passes(j.members, nil)
		if slices.ContainsFunc(trimmed, s.fallsShort) {
			maps.Copy(relief.Extra, generous)
		} else {
			passes = trimmed
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	maps.DeleteFunc(relief.Extra, func(_ world.Knob, extra int64) bool { return extra == 0 })
	for _, p := range passes {
		relief.Taken = append(relief.Taken, p.taken)
	}
	relief.Result, s.err = j.Answer(ctx, false)
	return relief, s.err
}

// lacksRoom reports whether a workload falls short in some order of placement.
func lacksRoom(a Named) bool {
	return a.Verdict == v1alpha1.VerdictDoesNotFit || a.Verdict == v1alpha1.VerdictUnknown && slices.Contains(a.NotChecked, placementOrder)
}

// quotaNeeds needs no placement, since a quota counts a pod whether or not it has a node.
func (s *search) quotaNeeds() ([]admit.Need, admit.Ledger) {
	s.sim.Lifts.Credit = admit.Unlimited()
	var ledgers []admit.Ledger
	for _, set := range setsOf(s.members) {
		s.metered(s.ctx, func() {
			r := s.newRun(set, false)
			for _, m := range inOrder(set, -1) {
				m.claim(r.quotas)
			}
			ledgers = append(ledgers, r.quotas)
		})
	}
	return admit.Needs(ledgers)
}

// passes tries every strategy on some members, or those up to the first pass for which enough holds. enough may be nil.
func (s *search) passes(members []*member, enough func(*pass) bool) (all []*pass) {
	for _, set := range setsOf(members) {
		for _, strategy := range strategiesOf(set) {
			var p *pass
			if s.err == nil && !s.metered(s.ctx, func() { p = s.pass(set, strategy, true) }) {
				s.err = cmp.Or(s.ctx.Err(), ErrTooLarge)
			}
			if s.err != nil {
				return nil
			}
			if all = append(all, p); enough != nil && enough(p) {
				return all
			}
		}
	}
	return all
}

// overdraw adds to extra until growth stays within it, and returns the passes that show that.
func (s *search) overdraw(extra map[world.Knob]int64) []*pass {
	s.sim.Lifts.Overdraw = true
	defer func() { s.sim.Lifts.Overdraw = false }()
	for range mostRounds {
		passes, over := s.passes(s.members, nil), map[world.Knob]int64{}
		s.goals = map[*member]int64{}
		for _, p := range passes {
			for knob, amount := range p.over {
				over[knob] = max(over[knob], amount)
			}
			for m, result := range p.results {
				if goal, known := s.goals[m]; !known || result.withGrowth < goal {
					s.goals[m] = result.withGrowth
				}
			}
		}
		if len(over) == 0 {
			return passes
		}
		for knob, amount := range over {
			extra[knob] += amount
		}
	}
	s.err = ErrNoRelief
	return nil
}

func (s *search) fallsShort(p *pass) bool {
	return slices.ContainsFunc(p.order, func(m *member) bool { return p.results[m].withGrowth < s.goals[m] })
}

// trim makes each lift as small as it can be, and reports whether any was too large.
func (s *search) trim(extra map[world.Knob]int64) (trimmed bool) {
	users := s.usersOfPools()
	for _, knob := range slices.SortedFunc(maps.Keys(extra), world.CompareKnobs) {
		members := s.members
		if users != nil && knob.Pool != nil {
			members = users[knob.Pool]
		}
		step := knob.Step()
		suffices := func(steps int64) bool {
			extra[knob] = steps * step
			return !slices.ContainsFunc(s.passes(members, s.fallsShort), s.fallsShort)
		}
		// Most lifts are right already, so the search starts just below, and takes ever longer strides.
		enough, tooFew := extra[knob]/step, int64(-1)
		for stride := int64(1); enough-tooFew > 1 && s.err == nil; stride *= 4 {
			if try := max(enough-stride, (enough+tooFew)/2); suffices(try) {
				enough, trimmed = try, true
			} else {
				tooFew = try
			}
			stride = min(stride, enough)
		}
		extra[knob] = enough * step
	}
	return trimmed
}

// fewMembers is how many are placed all together for every trial.
const fewMembers = 64

// usersOfPools returns, for each pool, the members that could bear on its growth: those that can run there, those that
// compete with them for another pool, and so on. It returns nil if the members are few.
func (s *search) usersOfPools() map[*world.Pool][]*member {
	if len(s.members) <= fewMembers {
		return nil
	}
	leaders, reach := map[*world.Pool]*world.Pool{}, map[string][]*world.Pool{}
	leader := func(p *world.Pool) *world.Pool {
		for leaders[p] != nil {
			p = leaders[p]
		}
		return p
	}
	placeable := inOrder(s.members, -1)
	s.metered(s.ctx, func() {
		for _, m := range placeable {
			pools, known := reach[m.pod.Nodes.Key]
			if !known {
				query := s.sim.Ask(m.pod, s.sim.Probe(m.pod))
				pools = slices.DeleteFunc(slices.Clone(s.sim.Pools), func(p *world.Pool) bool { return !query.Reaches(p) })
				reach[m.pod.Nodes.Key] = pools
			}
			for _, p := range pools {
				if a, b := leader(pools[0]), leader(p); a != b {
					leaders[b] = a
				}
			}
		}
	})
	byLeader, users := map[*world.Pool][]*member{}, map[*world.Pool][]*member{}
	for _, m := range s.members {
		if m.unanswerable == nil && len(reach[m.pod.Nodes.Key]) > 0 {
			first := leader(reach[m.pod.Nodes.Key][0])
			byLeader[first] = append(byLeader[first], m)
		}
	}
	for _, p := range s.sim.Pools {
		users[p] = byLeader[leader(p)]
	}
	return users
}
