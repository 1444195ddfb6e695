package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

const (
	// A count that is a range is settled by trial if no more nodes than this have room, and the trial takes no more steps.
	exploreNodes = 32
	exploreSteps = 300_000
	// exploreVictims is the most pods on one node among which a trial tries every choice of victims.
	exploreVictims = 6
)

// explorer places pods one by one in every order, to see whether all orders end at the same total.
type explorer struct {
	*Probe
	nodes []*Node
	want  int64
	// victims holds the pods that may be evicted from each node. It and trial are nil if none may.
	victims map[*Node][]shape.Pod
	trial   *Trial
	// state holds, for each node, the pods placed on it and then a bit for each victim that is gone.
	// seen holds the states that have been gone through. It is nil if the order can matter to a state.
	state []byte
	seen  map[string]bool
	// total is where the orders so far have ended, and negative before the first has.
	total int64
	// last is the step at which it gives up.
	last int64
}

func (p *Probe) newExplorer(nodes []*Node, want int64) *explorer {
	e := &explorer{Probe: p, nodes: nodes, want: want, state: make([]byte, 2*len(nodes)), total: -1, last: p.cluster.taken + exploreSteps}
	if p.forgetsOrder() {
		e.seen = map[string]bool{}
	}
	return e
}

// settle narrows a range down to one number, if the bounds are wider than the truth and few nodes are in play.
func (p *Probe) settle(count Count, want int64) Count {
	if count.AtLeast == count.AtMost || count.Unsure != "" || want > math.MaxUint8 || p.cluster.Exhausted() {
		return count
	}
	// A pod that a spread has held back may be tried again before or after the next, which is an order that Place never takes.
	if p.line != nil && p.line.parallel && p.spreadsItself() {
		return count
	}
	nodes := p.WithRoom(p.Nodes())
	if len(nodes) > exploreNodes {
		return count
	}
	if e := p.newExplorer(nodes, want); e.agrees(0) {
		return count.exactly(e.total, want)
	}
	return count
}

func (c Count) exactly(total, want int64) Count {
	if total == want {
		return Count{AtLeast: want, AtMost: want}
	}
	c.AtLeast, c.AtMost = total, total
	return c
}

// Trial is the outcome of all that the scheduler could do, evictions included.
type Trial struct {
	Count
	// always and ever hold a bit for each victim on a node that every order evicts, and that some order does.
	always, ever map[*Node]byte
}

// Evicts reports whether some order evicts a pod.
func (t *Trial) Evicts() bool { return len(t.ever) > 0 }

// Fate reports whether a node's victim with an index is evicted in every order, and in any.
func (t *Trial) Fate(n *Node, index int) (always, ever bool) {
	return t.always[n]>>index&1 == 1, t.ever[n]>>index&1 == 1
}

// TryPreempting follows a count that fell short. It returns nil if the orders end at different totals, or are too many to go through.
func (p *Probe) TryPreempting(count Count, victims map[*Node][]shape.Pod, want int64) *Trial {
	// Among pods that start in parallel, one may preempt while another still has a free place.
	if count.Unsure != "" || want > math.MaxUint8 || p.line != nil && p.line.parallel {
		return nil
	}
	bare := p.bare()
	nodes := slices.DeleteFunc(slices.Clone(p.Nodes()), func(n *Node) bool {
		room, _ := bare.Room(n)
		return room == 0 && victims[n] == nil
	})
	e := p.newExplorer(nodes, want)
	e.victims, e.trial = victims, &Trial{always: map[*Node]byte{}, ever: map[*Node]byte{}}
	if !e.agrees(0) {
		return nil
	}
	if !e.trial.Evicts() {
		e.trial.Count = count
	}
	e.trial.Count = e.trial.exactly(e.total, want)
	return e.trial
}

// end notes where an order has ended.
func (e *explorer) end(placed int64) {
	first := e.total < 0
	if first {
		e.total = placed
	}
	if e.trial == nil {
		return
	}
	if first && placed < e.want {
		e.trial.Count = e.next().Count(1)
		e.trial.LimitedBy = cmp.Or(e.trial.LimitedBy, TopologySpread)
	}
	for i, n := range e.nodes {
		gone := e.state[2*i+1]
		if gone != 0 {
			e.trial.ever[n] |= gone
		}
		if first && gone != 0 {
			e.trial.always[n] = gone
		} else if e.trial.always[n] != 0 {
			e.trial.always[n] &= gone
		}
	}
}

// forgetsOrder reports whether all that the pods placed so far mean to the next is in how many are on each node.
func (p *Probe) forgetsOrder() bool {
	switch {
	case p.devices != nil && p.devices.Coupled():
		return false
	case p.line == nil:
		return p.mounts == nil || !p.mounts.coupled
	}
	first := p.line.runs[0].probe.mounts
	return !p.line.parallel && !slices.ContainsFunc(p.line.runs, func(r *run) bool { return r.probe.mounts.coupled || !first.wearsLike(r.probe.mounts) })
}

// agrees reports whether every way on from here ends at the total.
func (e *explorer) agrees(placed int64) bool {
	e.cluster.Spend(1 + len(e.state)/16)
	if e.seen[string(e.state)] {
		return true
	} else if e.seen != nil {
		e.seen[string(e.state)] = true
	}
	stuck, agreed := true, true
	goOn := func(i int, evicted byte) {
		e.with(i, evicted, func() { stuck, agreed = false, e.agrees(placed+1) })
	}
	for i := 0; i < len(e.nodes) && agreed && placed < e.want; i++ {
		goOn(i, 0)
	}
	// The scheduler preempts only for a pod that fits nowhere.
	for i, preempts := 0, stuck && placed < e.want; preempts && i < len(e.nodes) && agreed; i++ {
		if len(e.victims[e.nodes[i]]) > exploreVictims {
			return false
		}
		for _, evicted := range e.evictions(i) {
			if agreed {
				goOn(i, evicted)
			}
		}
	}
	if stuck {
		e.end(placed)
	}
	return agreed && (!stuck || placed == e.total) && e.cluster.taken < e.last && !e.cluster.Exhausted()
}

// with evicts some of a node's victims and places a pod there. If that works it calls then, which may be nil. It takes all of it back.
func (e *explorer) with(i int, evicted byte, then func()) (fits bool) {
	n := e.nodes[i]
	e.cluster.Try(func() bool {
		for bit, victim := range e.victims[n] {
			if evicted>>bit&1 == 1 {
				e.cluster.Displace(victim, n, -1)
			}
		}
		if fits = e.Place(n, 1) == 1; fits && then != nil {
			e.state[2*i]++
			e.state[2*i+1] |= evicted
			then()
			e.state[2*i]--
			e.state[2*i+1] &^= evicted
		}
		return false
	})
	return fits
}

// evictions returns the sets of victims that the scheduler could choose on a node. It takes all off, and if the
// pod then fits, puts back each that it can. The order of that depends on budgets and times of start, so any counts.
func (e *explorer) evictions(i int) (sets []byte) {
	victims := len(e.victims[e.nodes[i]])
	present := byte(1<<victims-1) &^ e.state[2*i+1]
	if present == 0 || !e.with(i, present, nil) {
		return nil
	}
	var enough [1 << exploreVictims]bool
	for set := byte(1); set <= present; set++ {
		enough[set] = set&^present == 0 && e.with(i, set, nil)
		least := enough[set]
		for bit := range victims {
			if fewer := set &^ (1 << bit); fewer != set && enough[fewer] {
				least = false
			}
		}
		if least {
			sets = append(sets, set)
		}
	}
	return sets
}
