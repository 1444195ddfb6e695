package placement

import (
	"math"
	"slices"
)

const (
	// A count that is a range is settled by trial if no more nodes than this have room, and the trial takes no more steps.
	exploreNodes = 32
	exploreSteps = 300_000
)

// explorer places pods one by one in every order, to see whether all orders end at the same total.
type explorer struct {
	*Probe
	nodes []*Node
	want  int64
	// on counts the pods placed on each node, and seen holds the states that have been gone through. That is nil if the order can matter to the state.
	on   [exploreNodes]uint8
	seen map[[exploreNodes]uint8]bool
	// total is where the orders so far have ended, and negative before the first has.
	total int64
	// last is the step at which it gives up.
	last int64
}

// settle narrows a range down to one number, if the bounds are wider than the truth and few nodes are in play.
func (p *Probe) settle(count Count, want int64) Count {
	if count.AtLeast == count.AtMost || count.Unsure != "" || want > math.MaxUint8 || p.cluster.Exhausted() {
		return count
	}
	e := &explorer{Probe: p, nodes: p.WithRoom(p.Nodes()), want: want, total: -1, last: p.cluster.taken + exploreSteps}
	if len(e.nodes) > exploreNodes {
		return count
	}
	if p.forgetsOrder() {
		e.seen = map[[exploreNodes]uint8]bool{}
	}
	switch {
	case !e.agrees(0):
		return count
	case e.total == want:
		return Count{AtLeast: want, AtMost: want}
	}
	count.AtLeast, count.AtMost = e.total, e.total
	return count
}

// forgetsOrder reports whether all that the pods placed so far mean to the next is in how many are on each node.
func (p *Probe) forgetsOrder() bool {
	if p.devices != nil && p.devices.Coupled() {
		return false
	} else if p.line == nil {
		return p.mounts == nil || !p.mounts.coupled
	}
	first := p.line.runs[0].probe.mounts
	return !p.line.parallel && !slices.ContainsFunc(p.line.runs, func(r *run) bool { return r.probe.mounts.coupled || !first.wearsLike(r.probe.mounts) })
}

// agrees reports whether every way on from here ends at the total.
func (e *explorer) agrees(placed int64) bool {
	if e.seen[e.on] {
		return true
	} else if e.seen != nil {
		e.seen[e.on] = true
	}
	stuck, agreed := true, true
	for i := 0; i < len(e.nodes) && agreed && placed < e.want; i++ {
		e.cluster.Try(func() bool {
			if e.Place(e.nodes[i], 1) == 1 {
				e.on[i]++
				stuck, agreed = false, e.agrees(placed+1)
				e.on[i]--
			}
			return false
		})
	}
	if stuck && e.total < 0 {
		e.total = placed
	}
	return agreed && (!stuck || placed == e.total) && e.cluster.taken < e.last && !e.cluster.Exhausted()
}
