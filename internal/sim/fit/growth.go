package fit

import (
	"cmp"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// allowances is what the pools may still add, as a run of workloads uses it up.
type allowances struct{ stock *world.Stock }

// prospect is one pool's part in a workload's growth.
type prospect struct {
	*world.Outlook
	// most is a number of pods that its nodes to come cannot exceed.
	most int64
	// bounds is what stops it, if the workload falls short.
	bounds []world.Bound
}

// growth is what the pools do for one workload.
type growth struct {
	// prospects has the pools that grow first, first.
	prospects []*prospect
	// unknown lists what keeps the limit of growth from being known, if that could change the verdict.
	// If it could not, ceiling is a number of further pods that nothing would exceed.
	unknown []string
	ceiling int64
	// aside lists what the growth takes on trust.
	aside []string
	// growthDoubts lists why the nodes that were added may hold less than was counted.
	growthDoubts []string
	// grew is set if the workload counts on a node that is not there yet.
	grew bool
}

// tiers is the order in which offers are taken up, so that a doubt arises only where the workload needs what is in doubt.
var tiers = []func(world.Offer) bool{
	func(o world.Offer) bool { return o.Doubt == "" && o.Arriving() },
	func(o world.Offer) bool { return o.Doubt == "" },
	func(world.Offer) bool { return true },
}

// grow has the pools add nodes until want pods fit, and returns how many then do. today is how many do without.
// Unless the nodes are needed, it may leave them out of the simulation.
func (g *growth) grow(sim *world.Simulation, a allowances, pod shape.Pod, probe *placement.Probe, today placement.Count, want int64, needed bool) placement.Count {
	query, count := sim.Ask(pod, probe), today
	for _, pool := range sim.Pools {
		outlook := query.Survey(pool)
		g.prospects = append(g.prospects, &prospect{Outlook: outlook, most: a.stock.Most(outlook)})
	}
	// Pod ranges may be few, so they go to the largest nodes first.
	slices.SortStableFunc(g.prospects, func(a, b *prospect) int {
		return cmp.Or(cmp.Compare(b.Weight(), a.Weight()), cmp.Compare(b.Largest(), a.Largest()))
	})
	nodes := len(sim.Nodes())
	switch {
	case probe.Independent() && !needed && !slices.ContainsFunc(g.prospects, func(p *prospect) bool { return !p.Uniform() }):
		for prospects, tier := range g.stages(a) {
			for _, p := range prospects {
				gained := a.stock.Multiply(p.Outlook, tier, want-count.AtLeast)
				count.AtLeast, count.AtMost = count.AtLeast+gained, count.AtMost+gained
			}
		}
	case slices.ContainsFunc(g.prospects, func(p *prospect) bool { return a.stock.CanTake(p.Outlook) }):
		g.simulate(sim, a, probe, want)
		count = probe.Count(want)
	}
	g.listDoubts(sim)
	if count.AtLeast < want {
		g.explain(sim, a, query, probe, nodes, want)
	}
	return count
}

// stages yields the pools that have offers, in order, with each tier of offers, and all that again for each leave that the stock has.
func (g *growth) stages(a allowances) iter.Seq2[[]*prospect, func(world.Offer) bool] {
	return func(yield func([]*prospect, func(world.Offer) bool) bool) {
		prospects := slices.DeleteFunc(slices.Clone(g.prospects), func(p *prospect) bool { return len(p.Offers) == 0 })
		for leave := range a.stock.Leaves() {
			if leave == world.PastMax {
				slices.SortStableFunc(prospects, func(p, q *prospect) int { return a.stock.Prefer(p.Outlook, q.Outlook) })
			}
			for _, tier := range tiers {
				if !yield(prospects, tier) {
					return
				}
			}
		}
	}
}

// forgetIdlePools drops the pools that have no part in the answer, of which thousands of workloads would hold a great many.
func (g *growth) forgetIdlePools() {
	g.prospects = slices.Clone(slices.DeleteFunc(g.prospects, func(p *prospect) bool { return len(p.Offers)+len(p.bounds) == 0 }))
}

// simulate finds out by trial which new nodes help to place want pods, and leaves those in the cluster, empty.
func (g *growth) simulate(sim *world.Simulation, a allowances, probe *placement.Probe, want int64) {
	var grown world.Growth
	sim.Try(func() bool {
		placed := probe.Pack(probe.Nodes(), want)
		for prospects, tier := range g.stages(a) {
			// Under a spread, a pool in one zone can go on only after a pool in another has.
			for before := int64(-1); placed > before && placed < want; {
				before = placed
				for _, p := range prospects {
					placed += a.stock.Grow(&grown, p.Outlook, tier, want-placed)
				}
			}
		}
		return false
	})
	if len(grown.Nodes) == world.MaxNewNodes {
		g.unknown = append(g.unknown, "pools' growth past 5,000 new nodes")
	}
	for _, variant := range grown.Variants {
		sim.Open(variant)
	}
}

func (g *growth) listDoubts(sim *world.Simulation) {
	var added bool
	for _, p := range g.prospects {
		g.growthDoubts, added = append(g.growthDoubts, p.Doubts...), added || p.Added > 0
		g.grew = g.grew || p.Added+p.Started > 0
		if p.Added > 0 && p.Unverified {
			g.aside = append(g.aside, "whether the autoscaler of pool "+p.Name+" goes as far as its "+p.MaxIn)
		}
	}
	if !added {
		return
	}
	if sim.Supply.Unknown {
		g.growthDoubts = append(g.growthDoubts, unknownRanges)
	}
	g.growthDoubts = slices.Concat(g.growthDoubts, sim.Supply.Unread, sim.Unread.Among("", model.InputDaemonSets, model.InputDeclarations))
}

const unknownRanges = "pod ranges, as the cluster's is not known"

// explain finds what stops each pool short of want pods, and what is not known that could let it go on. before counts the nodes that were there already.
func (g *growth) explain(sim *world.Simulation, a allowances, query *world.Query, probe *placement.Probe, before int, want int64) {
	var hopes []string
	var most int64
	for _, p := range g.prospects {
		p.bounds, most = a.stock.Bounds(p.Outlook), resources.Add(most, p.most)
		if unknown := a.stock.Unknown(p.Outlook, p.most); unknown != "" {
			hopes = append(hopes, unknown)
			if p.SizeUnread {
				hopes = append(hopes, sim.Unread.Among("", model.SizeInputs...)...)
			}
		}
		if len(p.bounds) > 0 {
			g.unknown = append(g.unknown, p.ClaimsUnread...)
		}
	}
	if a.stock.HasRanges() {
		g.unknown = append(g.unknown, query.Elsewhere()...)
	}
	if len(hopes) == 0 {
		return
	}
	added := sets.New(sim.Nodes()[before:]...)
	for _, node := range probe.Nodes() {
		if room, _ := probe.Room(node); !added.Has(node) {
			most = resources.Add(most, room)
		}
	}
	if most >= want {
		g.unknown = append(g.unknown, hopes...)
	} else {
		g.ceiling = most
	}
}

// boundBy reports whether something of one kind stops a pool.
func (g *growth) boundBy(kind string) bool {
	return slices.ContainsFunc(g.prospects, func(p *prospect) bool {
		return slices.ContainsFunc(p.bounds, func(b world.Bound) bool { return b.By == kind })
	})
}
