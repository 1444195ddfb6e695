package fit

import (
	"cmp"
	"slices"

	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// allowances is what the pools may still add, as a run of workloads uses it up.
type allowances struct {
	supply ipam.Supply
	added  map[*world.Pool]int64
}

func (a allowances) limit(pool *world.Pool) int64 {
	return a.supply.Left(pool.Name, pool.Room()-a.added[pool])
}

func (a allowances) take(pool *world.Pool, nodes int64) {
	a.added[pool] += a.supply.Take(pool.Name, nodes)
}

// candidate is a pool whose new nodes have room for the workload.
type candidate struct {
	*world.Pool
	perNode, added int64
}

// growth is what the pools do for one workload.
type growth struct {
	candidates []*candidate
	// useless says of each other pool why it cannot help.
	useless []v1alpha1.PoolGrowth
	// unknown lists what keeps the limit of growth from being known.
	unknown []string
}

func survey(sim *world.Simulation, a allowances, probe *placement.Probe) growth {
	var g growth
	for _, pool := range sim.Pools {
		perNode, objection := sim.PerNode(pool, probe)
		if perNode > 0 {
			g.candidates = append(g.candidates, &candidate{Pool: pool, perNode: perNode})
		} else {
			g.useless = append(g.useless, v1alpha1.PoolGrowth{Name: pool.Name, Message: objection})
		}
		template, open := sim.Template(pool), pool.Size.Max == nil && !pool.Fixed
		suits := len(template.Variants) == 0 || probe.Refuses(&template.Variants[0].NodeInfo) == ""
		switch {
		case a.supply.Left(pool.Name, 1) == 0 || !open && a.limit(pool) == 0:
		case open && perNode > 0:
			g.unknown = append(g.unknown, "the max size of pool "+pool.Name)
		case suits && (len(template.Variants) == 0 || template.Varies):
			g.unknown = append(g.unknown, "the node size of pool "+pool.Name)
		}
	}
	if sim.HiddenGroups && a.supply.Left("", 1) > 0 {
		g.unknown = append(g.unknown, "autoscaler groups that match no pool")
	}
	if a.supply.Left("", 1) > 0 {
		g.unknown = append(g.unknown, sim.Unread.Among("", model.SizeInputs...)...)
	}
	// Pod ranges may be few, so they go to the largest nodes first.
	slices.SortStableFunc(g.candidates, func(a, b *candidate) int { return cmp.Compare(b.perNode, a.perNode) })
	return g
}

// uniform reports whether each candidate's new nodes all have the room of its first.
func (g *growth) uniform(sim *world.Simulation) bool {
	return !slices.ContainsFunc(g.candidates, func(c *candidate) bool { return !sim.Template(c.Pool).Uniform() })
}

// multiply serves a shape whose room on a node depends on no other node. It returns the room gained, and adds no nodes.
func (g *growth) multiply(a allowances, want int64) int64 {
	var gained int64
	for _, c := range g.candidates {
		if gained < want {
			c.added = min(a.limit(c.Pool), (want-gained+c.perNode-1)/c.perNode)
			a.take(c.Pool, c.added)
			gained += c.added * c.perNode
		}
	}
	return min(gained, want)
}

// simulate finds out by trial which new nodes help to place want pods, and leaves those in the cluster, empty.
func (g *growth) simulate(sim *world.Simulation, a allowances, probe *placement.Probe, want int64) {
	var grown world.Growth
	sim.Try(func() bool {
		placed := probe.Pack(probe.Nodes(), want)
		// Under a spread, a pool in one zone can go on only after a pool in another has.
		for before := int64(-1); placed > before && placed < want; {
			before = placed
			for _, c := range g.candidates {
				count := len(grown.Nodes)
				placed += sim.Grow(&grown, c.Pool, min(a.limit(c.Pool), int64(world.MaxNewNodes-count)), probe, want-placed)
				c.added += int64(len(grown.Nodes) - count)
				a.take(c.Pool, int64(len(grown.Nodes)-count))
			}
		}
		return false
	})
	if len(grown.Nodes) == world.MaxNewNodes {
		g.unknown = append(g.unknown, "more than 5,000 new nodes")
	}
	for _, variant := range grown.Variants {
		sim.Open(variant)
	}
}

// doubts lists why the nodes that were added may hold less than was counted.
func (g *growth) doubts(sim *world.Simulation) []string {
	var doubts []string
	for _, c := range g.candidates {
		if c.added > 0 && sim.Template(c.Pool).Estimate {
			doubts = append(doubts, "the reserve on nodes of pool "+c.Name+", whose size is an estimate")
		}
	}
	if !slices.ContainsFunc(g.candidates, func(c *candidate) bool { return c.added > 0 }) {
		return doubts
	}
	if sim.Supply.Unknown {
		doubts = append(doubts, unknownRanges)
	}
	return slices.Concat(doubts, sim.Supply.Unread, sim.Unread.Among("", model.InputDaemonSets, model.InputDeclarations))
}

const unknownRanges = "pod ranges, as the cluster's is not known"
