package world

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/sim/admit"
)

// Knob is a bound on growth that someone could raise: a pool's max, that of one of its several groups, or one of
// Karpenter's limits. The zero value stands for the pod ranges.
type Knob struct {
	Pool     *Pool
	Group    *pool.Group
	Resource corev1.ResourceName
}

// Step returns the least by which anyone would raise the bound: a node, a core, or a MiB.
func (k Knob) Step() int64 {
	switch k.Resource {
	case corev1.ResourceCPU:
		return 1000
	case corev1.ResourceMemory, corev1.ResourceEphemeralStorage:
		return 1 << 20
	default:
		return 1
	}
}

// CompareKnobs orders knobs by pool, with the pod ranges last: they follow from the rest.
func CompareKnobs(a, b Knob) int {
	key := func(k Knob) []string {
		if k.Pool == nil {
			return []string{"ranges"}
		}
		return []string{"pools", k.Pool.Name, cmp.Or(k.Group, &pool.Group{}).Name, string(k.Resource)}
	}
	return slices.Compare(key(a), key(b))
}

// Lifts supposes that some bounds are higher than they are. The zero value changes nothing.
type Lifts struct {
	// Extra is what each bound gains: nodes, or an amount of a resource.
	Extra map[Knob]int64
	// Credit is the ledger with which the quotas start.
	Credit admit.Ledger
	// Overdraw lets growth go past the bounds where nothing else helps. Stock.Overdraft then says how far.
	Overdraw bool
}

// Leave says which bounds a stock may go past. Each includes those before it.
type Leave int

// The leaves, from the least change to the greatest.
const (
	WithinBounds Leave = iota
	PastRanges
	PastMax
	// PastFixed adds nodes to pools that nothing grows.
	PastFixed
)

// Leaves puts the stock under each leave that it has in turn, and keeps the last.
func (st *Stock) Leaves() iter.Seq[Leave] {
	return func(yield func(Leave) bool) {
		last := st.leave
		defer func() { st.leave = last }()
		for st.leave = WithinBounds; st.leave <= last && yield(st.leave); {
			st.leave++
		}
	}
}

// overdraws reports whether the stock may go past a pool's bounds now. A max that is not known cannot be raised by a number.
func (st *Stock) overdraws(p *Pool) bool {
	return p.stopped() == "" && !p.MaxUnknown() && (st.leave == PastFixed || st.leave == PastMax && !p.Fixed)
}

// Split reports whether each of the pool's groups has a knob of its own.
func (p *Pool) Split() bool { return len(p.Groups) > 1 }

// liftOfPool returns the nodes by which a pool's max is lifted. An autoscaler's max for a pool is the sum of its groups'.
func (st *Stock) liftOfPool(p *Pool) int64 {
	extra := st.sim.Lifts.Extra
	lift := extra[Knob{Pool: p}]
	for i := 0; len(extra) > 0 && p.Split() && !p.MaxDeclared() && i < len(p.Groups); i++ {
		lift += extra[Knob{Pool: p, Group: &p.Groups[i]}]
	}
	return lift
}

func (st *Stock) liftOfGroup(p *Pool, g *pool.Group) int64 {
	if !p.Split() {
		g = nil
	}
	return st.sim.Lifts.Extra[Knob{Pool: p, Group: g}]
}

func (st *Stock) liftOfLimit(p *Pool, name corev1.ResourceName) int64 {
	if name == karpenter.Nodes {
		name = ""
	}
	return st.sim.Lifts.Extra[Knob{Pool: p, Resource: name}]
}

// Overdraft returns by how much growth has gone past each bound, in whole steps.
func (st *Stock) Overdraft() map[Knob]int64 {
	over := map[Knob]int64{}
	owe := func(k Knob, amount int64) {
		if step := k.Step(); amount > 0 {
			over[k] = max(over[k], (amount+step-1)/step*step)
		}
	}
	owe(Knob{}, st.unranged)
	for _, p := range st.sim.Pools {
		if st.added(p) == 0 {
			continue
		}
		var byGroups int64
		for i := range p.Groups {
			g := &p.Groups[i]
			switch short := max(-st.groupBalance(p, g), 0); {
			case st.groups[g] == 0:
			case p.Split():
				owe(Knob{Pool: p, Group: g}, short)
				byGroups += short
			default:
				owe(Knob{Pool: p}, short)
			}
		}
		if p.MaxDeclared() {
			byGroups = 0
		}
		owe(Knob{Pool: p}, -st.balance(p, false)-byGroups)
		for name := range p.Used {
			switch {
			case !p.Elastic():
			case name == karpenter.Nodes:
				owe(Knob{Pool: p}, -st.unused(p, name))
			default:
				owe(Knob{Pool: p, Resource: name}, -st.unused(p, name))
			}
		}
	}
	return over
}

// Taken is some new nodes that are alike.
type Taken struct {
	Pool *Pool
	*Variant
	Nodes int64
}

// Taken returns the nodes that were drawn, in order, but for those that were on their way already.
func (st *Stock) Taken() []Taken { return st.taken }

// Prefer orders two outlooks by how well their pools lend themselves to growth past their bounds, the best first: one that nothing
// grows or whose GPUs the pods would waste comes last, and one that must be raised anyway first.
func (st *Stock) Prefer(a, b *Outlook) int {
	rank := func(o *Outlook) []bool {
		wastes := o.query.pod.Requests.Of(gpu) == 0 && !slices.ContainsFunc(o.Offers, func(offer Offer) bool { return offer.Allocatable.Of(gpu) == 0 })
		return []bool{o.Fixed, wastes, st.balance(o.Pool, false) >= 0 && st.liftOfPool(o.Pool) == 0}
	}
	order := map[bool]int{true: 1}
	return slices.CompareFunc(rank(a), rank(b), func(a, b bool) int { return order[a] - order[b] })
}

// Unranged returns how many nodes, joined or on order, will get no pod range.
func (s *Simulation) Unranged() int64 {
	nodes := int64(len(s.Supply.Stranded))
	for _, t := range s.templates {
		nodes += t.unranged
	}
	return nodes
}
