// Package scaleup plans which pools should grow, and by how much.
package scaleup

import (
	"cmp"
	"context"
	"slices"

	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/expander"
)

// Result is a plan for growth.
type Result struct {
	ByPool map[string]v1alpha1.ScaleUpStatus
	// Additions splits each pool's nodes by group, zone and instance type.
	Additions map[string][]v1alpha1.PoolAddition
	// Unplaceable holds the largest sets of pending pods that no pool can take.
	Unplaceable []v1alpha1.UnplaceablePods
	// Promised holds the room on today's nodes that the plan counts on.
	Promised map[*placement.Node][]world.Demand
}

// planner holds a plan in the making.
type planner struct {
	*world.Simulation
	Result
	demands []world.Demand
	stock   *world.Stock
	// trials pays for the search, and orders for carrying out its choice, so that a namespace which is cut short still gets some nodes.
	trials, orders world.Allowance
	// cutShort is set once some namespace has used up either.
	cutShort bool
}

// Plan works out the growth that demands call for. It leaves the simulation unchanged.
func Plan(ctx context.Context, sim *world.Simulation, demands []world.Demand) Result {
	p := &planner{
		Simulation: sim, demands: slices.Clone(demands), stock: sim.NewHopefulStock(), trials: sim.NewAllowance(ctx), orders: sim.NewAllowance(ctx),
		Result: Result{ByPool: map[string]v1alpha1.ScaleUpStatus{}, Additions: map[string][]v1alpha1.PoolAddition{}, Promised: map[*placement.Node][]world.Demand{}},
	}
	if len(demands) > 0 {
		sim.Aside(func() {
			p.useWhatThereIs()
			p.growPools()
			p.explain()
		})
	}
	for _, pool := range sim.Pools {
		status := p.ByPool[pool.Name]
		status.NodesStarting = int32(sim.Template(pool).Coming())
		p.ByPool[pool.Name] = status
	}
	return p.Result
}

// growPools lets one pool after another take all that it can.
func (p *planner) growPools() {
	for pools := slices.Clone(p.Pools); len(p.demands) > 0; {
		var options []expander.Option
		pools = slices.DeleteFunc(pools, func(pool *world.Pool) bool {
			option := p.try(pool, false)
			if option.Pods > 0 {
				options = append(options, option)
			}
			return option.Pods == 0
		})
		if len(options) == 0 {
			return
		}
		// Karpenter has no expander. It goes by weight, and then by name from the end of the alphabet.
		var first *world.Pool
		for _, pool := range pools {
			if pool.Elastic() && (first == nil || pool.Weight() >= first.Weight()) {
				first = pool
			}
		}
		options = slices.DeleteFunc(options, func(o expander.Option) bool { return p.Pool(o.Pool).Elastic() && o.Pool != first.Name })
		chosen := p.Pool(p.Settings.Expanders.Choose(options).Pool)
		p.try(chosen, true)
		pools = slices.DeleteFunc(pools, func(pool *world.Pool) bool { return pool == chosen })
	}
}

// useWhatThereIs places what fits on today's nodes, and on those that are on their way.
func (p *planner) useWhatThereIs() {
	nodes := map[string][]*placement.Node{}
	var awaiting []*world.Pool
	for _, pool := range p.Pools {
		for _, m := range pool.Members {
			nodes[pool.Name] = append(nodes[pool.Name], p.Node(m.Name))
		}
		if p.Template(pool).Coming() > 0 {
			nodes[pool.Name], awaiting = append(nodes[pool.Name], p.OpenArrivals(pool)...), append(awaiting, pool)
		}
	}
	// Large pods go first here too, or they would be left without the room that they were ordered.
	p.sort(func(d world.Demand) float64 { return float64(d.Requests.CPU)/1000 + float64(d.Requests.Memory)/(4<<30) })
	for i := range p.demands {
		d := &p.demands[i]
		finished := p.charge(p.trials, d, func(probe *placement.Probe) {
			where := nodes[d.Pool]
			if d.Pool == "" {
				where = probe.Nodes()
			}
			d.Count -= probe.PackAndTell(where, d.Count, func(n *placement.Node, count int64) {
				if p.Node(n.Name) != nil {
					promised := *d
					promised.Count = count
					p.Promised[n] = append(p.Promised[n], promised)
				}
			})
			// A node on order is taken to be in the zone that the pods need, so that it is not ordered twice.
			for before := int64(-1); d.Count != before && d.Count > 0; {
				before = d.Count
				for _, pool := range awaiting {
					if d.Count > 0 && (d.Pool == "" || d.Pool == pool.Name) {
						var ordered world.Growth
						d.Count -= p.stock.Grow(&ordered, p.Ask(d.Pod, probe).SurveyOrdered(pool), world.Offer.Arriving, d.Count)
						nodes[pool.Name] = append(nodes[pool.Name], ordered.Nodes...)
					}
				}
			}
		})
		if !finished {
			d.Count = 0 // It may have room already, so nothing is ordered for it.
		}
	}
	p.dropMet()
}

// charge does some work for a demand at its namespace's cost, and reports whether that ran to its end.
func (p *planner) charge(allowance world.Allowance, d *world.Demand, work func(*placement.Probe)) bool {
	finished := allowance.Charge(d.Namespace, func() { work(p.Probe(d.Pod)) })
	p.cutShort = p.cutShort || !finished
	return finished
}

func (p *planner) sort(size func(world.Demand) float64) {
	slices.SortFunc(p.demands, func(a, b world.Demand) int {
		// Spare room is for pods to use, so it comes last.
		return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(size(b), size(a)), cmp.Compare(a.Name, b.Name))
	})
}

func (p *planner) dropMet() {
	p.demands = slices.DeleteFunc(p.demands, func(d world.Demand) bool { return d.Count == 0 })
}
