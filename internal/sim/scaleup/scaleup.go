// Package scaleup plans which pools should grow, and by how much.
package scaleup

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/expander"
)

// Result is a plan for growth.
type Result struct {
	ByPool map[string]v1alpha1.ScaleUpStatus
	// Promised holds the room on today's nodes that the plan counts on.
	Promised map[*placement.Node][]world.Demand
}

// planner holds a plan in the making.
type planner struct {
	*world.Simulation
	Result
	demands []world.Demand
	supply  ipam.Supply
	// ordered counts the nodes that each pool has asked for but that have not joined.
	ordered map[*world.Pool]int64
	// trials pays for the search, and orders for carrying out its choice, so that a namespace which is cut short still gets some nodes.
	trials, orders world.Allowance
	// cutShort is set once some namespace has used up either.
	cutShort bool
}

// Plan works out the growth that demands call for. It leaves the simulation unchanged.
func Plan(ctx context.Context, sim *world.Simulation, demands []world.Demand) Result {
	p := &planner{
		Simulation: sim, Result: Result{ByPool: map[string]v1alpha1.ScaleUpStatus{}, Promised: map[*placement.Node][]world.Demand{}},
		demands: slices.Clone(demands), supply: sim.Supply.Clone(), ordered: map[*world.Pool]int64{},
		trials: sim.NewAllowance(ctx), orders: sim.NewAllowance(ctx),
	}
	if len(demands) == 0 {
		return p.Result
	}
	sim.Aside(func() {
		p.useWhatThereIs()
		for pools := slices.Clone(sim.Pools); len(p.demands) > 0; {
			var options []expander.Option
			pools = slices.DeleteFunc(pools, func(pool *world.Pool) bool {
				option := p.try(pool, false)
				if option.Pods > 0 {
					options = append(options, option)
				}
				return option.Pods == 0
			})
			if len(options) == 0 {
				break
			}
			chosen := sim.Pool(sim.Settings.Expanders.Choose(options).Pool)
			p.try(chosen, true)
			pools = slices.DeleteFunc(pools, func(pool *world.Pool) bool { return pool == chosen })
		}
		p.explain()
	})
	return p.Result
}

// useWhatThereIs places what fits on today's nodes, and on those that are on their way.
func (p *planner) useWhatThereIs() {
	nodes := map[string][]*placement.Node{}
	for _, pool := range p.Pools {
		var starting int64
		for _, m := range pool.Members {
			nodes[pool.Name] = append(nodes[pool.Name], p.Node(m.Name))
			if p.Starting(m) {
				starting++
			}
		}
		p.ordered[pool] = pool.Ordered()
		coming, variants := starting+p.supply.Take(pool.Name, p.ordered[pool]), p.Template(pool).Variants
		for i := 0; i < int(min(coming, world.MaxNewNodes)) && len(variants) > 0; i++ {
			nodes[pool.Name] = append(nodes[pool.Name], p.Open(&variants[i%len(variants)]))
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

// room returns how many more nodes a pool may order. One whose max is not known is taken to have no limit.
func (p *planner) room(pool *world.Pool) int64 {
	if pool.Provided != nil && pool.Provided.BackedOff {
		return 0
	}
	if pool.Size.Max == nil && !pool.Fixed {
		return world.MaxNewNodes
	}
	return min(max(pool.Room()-p.ordered[pool], 0), world.MaxNewNodes)
}

// try packs the demands onto new nodes of a pool, largest first, and makes that part of the plan if keep is set.
func (p *planner) try(pool *world.Pool, keep bool) expander.Option {
	option := expander.Option{Pool: pool.Name, Priority: ptr.Deref(pool.Spec.Priority, 0)}
	limit, template := p.supply.Left(pool.Name, p.room(pool)), p.Template(pool)
	if limit == 0 || len(template.Variants) == 0 {
		return option
	}
	size := template.Variants[0].Allocatable
	p.sort(func(d world.Demand) float64 {
		return float64(d.Requests.CPU)/float64(size.CPU) + float64(d.Requests.Memory)/float64(max(size.Memory, 1))
	})
	var grown world.Growth
	var cpu, memory, cpuCapacity, memoryCapacity float64
	var status v1alpha1.ScaleUpStatus
	var doubts []string
	allowance := p.trials
	if keep {
		allowance = p.orders
	}
	p.Try(func() bool {
		for i := range p.demands {
			d := &p.demands[i]
			if d.Pool != "" && d.Pool != pool.Name {
				continue
			}
			var placed int64
			p.charge(allowance, d, func(probe *placement.Probe) {
				placed = probe.Pack(grown.Nodes, d.Count)
				placed += p.Grow(&grown, pool, limit-int64(len(grown.Nodes)), probe, d.Count-placed)
			})
			option.Pods, cpu, memory = option.Pods+placed, cpu+float64(placed)*float64(d.Requests.CPU), memory+float64(placed)*float64(d.Requests.Memory)
			if keep && placed > 0 {
				d.Count, doubts = d.Count-placed, slices.Concat(doubts, d.NotChecked, p.VolumeDoubts(d.Pod), p.DeviceDoubts(d.Pod))
				if d.Pending {
					status.PendingPods += int32(placed)
				}
			}
		}
		return keep
	})
	for _, variant := range grown.Variants {
		cpuCapacity, memoryCapacity = cpuCapacity+float64(variant.Capacity.CPU), memoryCapacity+float64(variant.Capacity.Memory)
	}
	option.Nodes, option.Waste = int64(len(grown.Nodes)), 2-cpu/max(cpuCapacity, 1)-memory/max(memoryCapacity, 1)
	if declared := pool.Spec.Template; declared != nil && declared.Price != nil {
		option.Price = new(declared.Price.AsApproximateFloat64())
	}
	if keep {
		status.NodesNeeded = int32(p.supply.Take(pool.Name, option.Nodes))
		p.ByPool[pool.Name] = p.qualify(status, pool, doubts)
		p.dropMet()
	}
	return option
}
