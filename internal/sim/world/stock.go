package world

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/resources"
)

// plenty stands for a number of nodes or pods that nothing bounds. Its square is an int64 too.
const plenty = math.MaxInt32

// Stock is what the pools may still add, as growth uses it up: within each pool's max, each group's, Karpenter's limits and the pod ranges.
type Stock struct {
	sim    *Simulation
	supply ipam.Supply
	// hopeful is set if a pool whose max is not known counts as having none. Otherwise it adds nothing.
	hopeful bool
	// The rest holds what has been taken. pools has the nodes and the capacity of each.
	pools    map[poolResource]int64
	groups   map[*pool.Group]int64
	arrivals map[*arrival]int64
	taken    []Taken
	// leave says which bounds do not hold, and unranged counts the nodes that were taken past the pod ranges.
	leave    Leave
	unranged int64
}

type poolResource struct {
	pool string
	name corev1.ResourceName
}

// NewStock returns all that the pools are known to be allowed to add.
func (s *Simulation) NewStock() *Stock {
	st := &Stock{sim: s, supply: s.supply.Clone(), pools: map[poolResource]int64{}, groups: map[*pool.Group]int64{}, arrivals: map[*arrival]int64{}}
	for _, m := range s.freed.ranges {
		st.supply.Release(m.PodCIDRs)
	}
	st.supply.Grant(s.Lifts.Extra[Knob{}])
	if s.Lifts.Overdraw {
		st.leave = PastFixed
	}
	return st
}

// NewHopefulStock takes a pool whose max is not known to have none.
func (s *Simulation) NewHopefulStock() *Stock {
	st := s.NewStock()
	st.hopeful = true
	return st
}

// Clone returns a stock that can be drawn on without changing st.
func (st *Stock) Clone() *Stock {
	clone := *st
	clone.supply, clone.taken = st.supply.Clone(), slices.Clip(st.taken)
	clone.pools, clone.groups, clone.arrivals = maps.Clone(st.pools), maps.Clone(st.groups), maps.Clone(st.arrivals)
	return &clone
}

// HasRanges reports whether a node of no particular pool could get a pod range.
func (st *Stock) HasRanges() bool { return st.supply.Left("", 1) > 0 }

func (st *Stock) added(p *Pool) int64 { return st.pools[poolResource{p.Name, karpenter.Nodes}] }

// room returns how many more nodes a pool's max allows.
func (st *Stock) room(p *Pool, hopeful bool) int64 { return max(st.balance(p, hopeful), 0) }

// balance is room, but negative if the max is overdrawn.
func (st *Stock) balance(p *Pool, hopeful bool) int64 {
	switch {
	case p.stopped() != "":
		return 0
	case p.Size.Max != nil:
		nodes := int64(len(p.Members)) - st.sim.freed.pools[poolResource{p.Name, karpenter.Nodes}] + st.sim.Template(p).awaited
		return int64(*p.Size.Max) + st.liftOfPool(p) - nodes - st.added(p)
	case p.Endless, hopeful && !p.Fixed:
		return plenty
	default:
		return st.liftOfPool(p) - st.added(p)
	}
}

// CanGrow reports whether a pool's max and the pod ranges allow another node.
func (st *Stock) CanGrow(p *Pool) bool { return st.supply.Left(p.Name, st.room(p, st.hopeful)) > 0 }

// CanTake reports whether there can be another node of one of an outlook's offers.
func (st *Stock) CanTake(o *Outlook) bool {
	return slices.ContainsFunc(o.Offers, func(offer Offer) bool { return st.left(o.Pool, offer.Variant, st.hopeful) > 0 })
}

// unused returns what is left of one of Karpenter's limits, which is negative if that is overdrawn.
func (st *Stock) unused(p *Pool, name corev1.ResourceName) int64 {
	key := poolResource{p.Name, name}
	return resources.Add(p.Karpenter.Limits[name], st.liftOfLimit(p, name)) - resources.Add(p.Used[name]-st.sim.freed.pools[key], st.pools[key])
}

// withinLimits returns how many of something Karpenter's limits hold, and the limit that allows the fewest. Each is a node, or else a pod.
func (st *Stock) withinLimits(p *Pool, each resources.List, isNode bool) (count int64, tightest corev1.ResourceName) {
	count = plenty
	if !p.Elastic() {
		return count, ""
	}
	for name := range p.Karpenter.Limits {
		unused, size := st.unused(p, name), each.Of(name)
		if name == karpenter.Nodes && isNode {
			size = 1
		}
		holds := int64(plenty)
		// Every machine has some of these, whatever its pods ask for.
		if unused < 0 || unused == 0 && slices.Contains([]corev1.ResourceName{karpenter.Nodes, corev1.ResourceCPU, corev1.ResourceMemory}, name) {
			holds = 0
		} else if size > 0 {
			holds = unused / size
		}
		if holds < count || holds == count && name < tightest {
			count, tightest = holds, name
		}
	}
	return count, tightest
}

func (st *Stock) groupRoom(p *Pool, g *pool.Group) int64 { return max(st.groupBalance(p, g), 0) }

func (st *Stock) groupBalance(p *Pool, g *pool.Group) int64 {
	if g == nil || g.Max == nil {
		return plenty
	}
	return g.Spare() + st.sim.freed.groups[g] + st.liftOfGroup(p, g) - st.groups[g]
}

// left returns how many more nodes of a variant there can be.
func (st *Stock) left(p *Pool, v *Variant, hopeful bool) int64 {
	if v.arrival != nil {
		return v.arrival.nodes - st.arrivals[v.arrival]
	}
	if st.overdraws(p) {
		return plenty
	}
	limited, _ := st.withinLimits(p, v.Capacity, true)
	nodes := min(st.room(p, hopeful), st.groupRoom(p, v.Group), limited)
	if st.leave >= PastRanges {
		return nodes
	}
	return st.supply.Left(p.Name, nodes)
}

// take draws nodes, and notes them in the outlook.
func (st *Stock) take(o *Outlook, offer Offer, nodes int64) {
	o.gained = resources.Add(o.gained, nodes*offer.Room)
	if offer.Doubt != "" && !slices.Contains(o.Doubts, offer.Doubt) {
		o.Doubts = append(o.Doubts, offer.Doubt)
	}
	if offer.arrival != nil && offer.arrival.member != "" {
		o.Started += nodes
	} else {
		o.Added += nodes
	}
	if offer.arrival != nil {
		st.arrivals[offer.arrival] += nodes
		return
	}
	st.unranged += nodes - st.supply.Take(o.Name, nodes)
	st.taken = append(st.taken, Taken{o.Pool, offer.Variant, nodes})
	st.groups[offer.Group] += nodes
	st.pools[poolResource{o.Name, karpenter.Nodes}] += nodes
	for name := range o.Used {
		key := poolResource{o.Name, name}
		st.pools[key] = resources.Add(st.pools[key], resources.Times(offer.Capacity.Of(name), nodes))
	}
}

// Most returns a number of pods that a pool's nodes to come cannot exceed, however all that is not known turns out.
func (st *Stock) Most(o *Outlook) int64 {
	if len(o.Offers)+len(o.maybe) == 0 && !o.otherSizes {
		return 0
	}
	type bound struct{ nodes, room int64 }
	byLot, largest := map[any]bound{}, int64(0)
	offers := slices.Concat(o.Offers, o.maybe)
	for _, offer := range offers {
		var lot any = offer.Group
		if offer.arrival != nil {
			lot = offer.arrival
		} else {
			largest = max(largest, offer.Room)
		}
		if nodes := st.left(o.Pool, offer.Variant, true); nodes > 0 {
			byLot[lot] = bound{max(byLot[lot].nodes, nodes), max(byLot[lot].room, offer.Room)}
		}
	}
	var arriving, added int64
	for lot, b := range byLot {
		if _, arrives := lot.(*arrival); arrives {
			arriving = resources.Add(arriving, b.nodes*b.room)
		} else {
			added = resources.Add(added, b.nodes*b.room)
		}
	}
	nodes := st.supply.Left(o.Name, st.room(o.Pool, true))
	added = min(added, nodes*largest, st.atBestYield(o.Pool, offers))
	if o.otherSizes && (nodes > 0 || st.sim.Template(o.Pool).unsized > 0) {
		added, _ = st.withinLimits(o.Pool, o.query.pod.Requests, false)
		if nodes == 0 {
			added = plenty // A machine that is not launched yet is counted already.
		}
	}
	return min(resources.Add(arriving, added), plenty)
}

// atBestYield returns the pods that Karpenter's limits hold if all of each went to the size that makes the most of it.
func (st *Stock) atBestYield(p *Pool, offers []Offer) int64 {
	most := float64(plenty)
	for name := range p.Used {
		var best float64
		for _, offer := range offers {
			if offer.arrival == nil {
				best = max(best, float64(offer.Room)/float64(offer.Capacity.Of(name)))
			}
		}
		if p.Elastic() && !math.IsInf(best, 0) && !math.IsNaN(best) {
			most = min(most, best*float64(max(st.unused(p, name), 0))+1e-6)
		}
	}
	return int64(most)
}
