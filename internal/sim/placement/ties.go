package placement

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A tie is a rule that caps the shape's own pods in each domain: anti-affinity to
// itself, or a spread constraint that counts it. With one tie, every order of
// placement ends at the same total. With several it need not, so the total is
// bounded by looking at the state in which the scheduler gets stuck:
//
//   - There, each node is full or in a domain that is at its cap.
//   - A spread's cap is its lowest count plus maxSkew, and the lowest count never
//     falls. So a floor under the final lowest count gives caps that are sure.
//   - Where the ties nest, as hosts do in zones, all ways of filling up to fixed
//     caps place the same number. Where they cross, no way of filling places fewer
//     than that number divided by one more than the number of ties.
type tie struct {
	rule Rule
	// domainOf is by slot, and holds an index into held, which has the pods now in each domain.
	domainOf []int32
	held     []int64
	// A domain's cap is floor + skew.
	floor, skew int64
	// ceiling is the most that floor can rise to, because of the domains with no slot.
	ceiling int64
}

const unlimited = math.MaxInt64 / 4

func (t *tie) room(d int32) int64 { return max(t.floor+t.skew-t.held[d], 0) }

func newTie(rule Rule, keys *topology, slots []slot, held func(domain) int64) *tie {
	t := &tie{rule: rule, skew: 1, domainOf: make([]int32, len(slots))}
	for _, s := range slots {
		keys.of(s.node)
	}
	// index is by domain plus 1, and holds an index into held plus 1.
	keys.cluster.Spend(len(keys.ids) / 16)
	keys.cluster.index = append(keys.cluster.index[:0], make([]int32, len(keys.ids)+1)...)
	index := keys.cluster.index
	for i, s := range slots {
		d := keys.of(s.node)
		if index[d+1] == 0 {
			t.held = append(t.held, held(d))
			index[d+1] = int32(len(t.held))
		}
		t.domainOf[i] = index[d+1] - 1
	}
	return t
}

// ties returns the shape's ties over some slots, those with the most domains first.
func (p *Probe) ties(slots []slot) []*tie {
	var ties []*tie
	for _, keys := range p.avoidsItself {
		ties = append(ties, newTie(PodAntiAffinity, keys, slots, func(d domain) int64 {
			if d == noDomain {
				return -unlimited
			}
			return 0
		}))
	}
	for _, s := range p.spreads {
		if s.self == 0 {
			continue
		}
		p.cluster.Spend(len(s.counts))
		idle := maps.Clone(s.counts) // The domains that hold pods but have no slot.
		t := newTie(TopologySpread, s.topology, slots, func(d domain) int64 {
			delete(idle, d)
			return int64(s.counts[d])
		})
		t.floor, t.skew = int64(s.lowest()), int64(s.MaxSkew)
		if domains := s.within.size(); domains >= int(s.MinDomains) && len(t.held)+len(idle) == domains {
			t.ceiling = unlimited
			for _, held := range idle {
				t.ceiling = min(t.ceiling, int64(held))
			}
		}
		ties = append(ties, t)
	}
	if p.mounts != nil && p.mounts.stocked {
		if t := p.mounts.supplyTie(slots); t != nil {
			ties = append(ties, t)
		}
	}
	slices.SortStableFunc(ties, func(a, b *tie) int {
		return cmp.Or(cmp.Compare(len(b.held), len(a.held)), cmp.Compare(a.ceiling, b.ceiling))
	})
	return ties
}

// within returns, for each of t's domains, the domain of outer that holds it. It is nil if they do not nest.
func (t *tie) within(outer *tie) []int32 {
	parents := slices.Repeat([]int32{-1}, len(t.held))
	for i, d := range t.domainOf {
		if parents[d] >= 0 && parents[d] != outer.domainOf[i] {
			return nil
		}
		parents[d] = outer.domainOf[i]
	}
	return parents
}

// fill fills the slots up to the ties' present caps. It returns the pods on each, their sum, and a tie that held some back.
func fill(slots []slot, ties []*tie) (pods []int64, total int64, limit Rule) {
	pods = make([]int64, len(slots))
	for i, s := range slots {
		pods[i] = s.room
	}
	for _, t := range ties {
		used := make([]int64, len(t.held))
		for i, d := range t.domainOf {
			if room := t.room(d) - used[d]; room < pods[i] {
				pods[i], limit = room, t.rule
			}
			used[d] += pods[i]
		}
	}
	for _, n := range pods {
		total += n
	}
	return pods, total, limit
}

// sums adds up the pods on the slots of each domain.
func (t *tie) sums(pods []int64) []int64 {
	sums := make([]int64, len(t.held))
	for i, d := range t.domainOf {
		sums[d] += pods[i]
	}
	return sums
}

// reach returns the lowest count once each domain has been given these pods.
func (t *tie) reach(pods []int64) int64 {
	lowest := t.ceiling
	for d, sum := range t.sums(pods) {
		lowest = min(lowest, t.held[d]+sum)
	}
	return max(lowest, t.floor)
}

func (p *Probe) countTied(slots []slot, want int64) Count {
	ties := p.ties(slots)
	p.cluster.Spend(4 * len(slots) * len(ties))
	rooms, total, _ := fill(slots, nil)
	if len(ties) == 0 || len(slots) == 0 {
		return Count{AtLeast: total, AtMost: total}
	}
	// No order does better than each tie would allow if it were the only one.
	var best []*tie
	count, nested := Count{AtMost: total}, true
	for i, t := range ties {
		alone := *t
		alone.floor = t.reach(rooms)
		_, most, _ := fill(slots, []*tie{&alone})
		best, count.AtMost, nested = append(best, &alone), min(count.AtMost, most), nested && (i == 0 || ties[i-1].within(t) != nil)
	}
	if !nested {
		count.AtLeast, count.LimitedBy = crossing(slots, ties)
		return count
	}
	_, count.AtMost, count.LimitedBy = fill(slots, best)
	if len(ties) == 1 {
		count.AtLeast = count.AtMost
		return count
	}

	inner, outer := ties[:len(ties)-1], ties[len(ties)-1]
	for {
		// The outer domain that ends lowest is not at its cap, so only what is inside it can have stopped it.
		inside, _, _ := fill(slots, inner)
		outer.floor = outer.reach(inside)
		_, count.AtLeast, count.LimitedBy = fill(slots, ties)
		p.cluster.Spend(2 * len(slots) * len(ties))
		if p.cluster.Exhausted() || count.AtLeast >= min(want, count.AtMost) || len(inner) > 1 || !inner[0].mustRise(outer, rooms, inside) {
			return count
		}
		inner[0].floor++
	}
}

// mustRise reports whether the scheduler cannot get stuck with one of t's domains still at the floor.
func (t *tie) mustRise(outer *tie, rooms, inside []int64) bool {
	parents, room, own, all := t.within(outer), t.sums(rooms), t.sums(inside), outer.sums(inside)
	for d, held := range t.held {
		// It stays behind if it is full, or if its neighbours can use up the outer domain's room.
		if behind := t.floor - held; behind >= 0 && (room[d] <= behind || all[parents[d]]-own[d]+behind >= outer.room(parents[d])) {
			return false
		}
	}
	return t.floor < t.ceiling
}

// crossing returns a sure number of pods under ties that do not nest.
func crossing(slots []slot, ties []*tie) (int64, Rule) {
	var used [][]int64
	for _, t := range ties {
		used = append(used, make([]int64, len(t.held)))
	}
	var total int64
	for i, s := range slots {
		for j, t := range ties {
			s.room = min(s.room, t.room(t.domainOf[i])-used[j][t.domainOf[i]])
		}
		for j, t := range ties {
			used[j][t.domainOf[i]] += s.room
		}
		total += s.room
	}
	ways := int64(len(ties) + 1)
	return (total + ways - 1) / ways, ties[0].rule
}
