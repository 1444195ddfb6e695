// Package scaledown works out which nodes could be removed, all together, by Cluster Autoscaler's rules.
package scaledown

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// candidate is a node under judgement.
type candidate struct {
	*model.NodeVerdict
	node        *placement.Node
	pool        *world.Pool
	utilization float64
	turn        int
	// guests are the pods that the plan has moved here, or has promised room.
	guests []guest
}

// guest is a pod that needs a place.
type guest struct {
	shape.Pod
	// pod is nil for room that is only promised.
	pod *model.Pod
	// pool is the only one that can take it, or empty.
	pool string
}

// spending is what the nodes judged removable so far take from a disruption budget.
type spending struct {
	pods  int32
	nodes []string
}

type planner struct {
	*world.Simulation
	rulings    map[shape.Pod]*ruling
	spent      map[*model.Budget]spending
	left       map[*world.Pool]int32
	candidates map[*placement.Node]*candidate
	// destinations holds the nodes that each set of node rules selects, fullest first.
	// cursors says how many of them are known to be full, for each shape.
	destinations map[string][]*candidate
	cursors      map[shape.Pod]int
}

// Plan returns the verdicts for each pool's members. promised is room that must remain, and first
// names a node to judge before the others, or is empty. It leaves the simulation unchanged.
func Plan(sim *world.Simulation, promised map[*placement.Node][]world.Demand, first string) map[string][]model.NodeVerdict {
	p := &planner{Simulation: sim, rulings: map[shape.Pod]*ruling{}, spent: map[*model.Budget]spending{}, left: map[*world.Pool]int32{},
		candidates: map[*placement.Node]*candidate{}, destinations: map[string][]*candidate{}, cursors: map[shape.Pod]int{}}
	verdicts := map[string][]model.NodeVerdict{}
	var candidates []*candidate
	for _, pool := range sim.Pools {
		verdicts[pool.Name], p.left[pool] = make([]model.NodeVerdict, len(pool.Members)), int32(len(pool.Members))
		for i, m := range pool.Members {
			c := &candidate{NodeVerdict: &verdicts[pool.Name][i], node: sim.Node(m.Name), pool: pool, utilization: utilization(m)}
			c.Member, c.Blockers = m, p.nodeBlockers(m, pool, c.utilization)
			candidates = append(candidates, c)
		}
	}
	// Nodes that are going anyway come first, then the emptiest. Pods move the other way, to the nodes likeliest to stay.
	rank := func(c *candidate) float64 {
		if world.Leaving(c.Member) {
			return -1
		}
		if c.Name == first {
			return -0.5
		}
		return c.utilization + float64(len(c.Blockers))
	}
	slices.SortFunc(candidates, func(a, b *candidate) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name)) })
	for i, c := range candidates {
		c.turn, p.candidates[c.node] = i, c
	}

	sim.Try(func() bool {
		for _, c := range candidates {
			for _, demand := range promised[c.node] {
				sim.Bind(demand.Pod, c.node, demand.Count)
				c.guests = append(c.guests, slices.Repeat([]guest{{Pod: demand.Pod, pool: demand.Pool}}, int(demand.Count))...)
			}
		}
		for _, c := range candidates {
			p.judge(c)
		}
		return false
	})
	return verdicts
}

func (p *planner) judge(c *candidate) {
	c.Removable = new(false)
	if world.Leaving(c.Member) {
		p.left[c.pool]--
		p.empty(c, true)
		return
	}
	if least := ptr.Deref(c.pool.Size.Min, 0); p.left[c.pool] <= least {
		c.Blockers = append(c.Blockers, model.Blocker{Reason: "NodeGroupMinSizeReached",
			Message: fmt.Sprintf("without it the pool would be below its min of %s; lower that", world.Count(int64(least), "node"))})
	}
	var doubts []model.Blocker
	for _, pod := range c.Pods {
		if blocker, blocks := p.podBlocker(pod); blocks {
			c.Blockers = append(c.Blockers, blocker)
		} else if len(pod.NotChecked) > 0 && p.rule(pod.Pod).moves {
			doubts = append(doubts, model.Blocker{Reason: "NotChecked", Pod: pod,
				Message: "where it can go depends on " + condition.List(pod.NotChecked) + ", which Headroom does not model; check that by hand"})
		}
	}
	slices.SortStableFunc(c.Blockers, byPod)
	if len(c.Blockers) > 0 || !p.empty(c, false, doubts...) {
		return
	}
	c.Removable = new(true)
	p.left[c.pool]--
	for _, pod := range c.Pods {
		for _, budget := range p.rule(pod.Pod).budgets {
			used := p.spent[budget]
			p.spent[budget] = spending{used.pods + 1, slices.Compact(append(used.nodes, c.Name))}
		}
	}
}

func byPod(a, b model.Blocker) int {
	if a.Pod == nil || b.Pod == nil {
		return 0 // The node's own come first already.
	}
	return cmp.Or(cmp.Compare(a.Pod.Namespace, b.Pod.Namespace), cmp.Compare(a.Pod.Name, b.Pod.Name))
}

// empty moves a node's pods elsewhere, and reports whether it did. Unless forced,
// it moves all or none, and none if there are doubts: no other verdict may rest on an unknown one.
func (p *planner) empty(c *candidate, force bool, doubts ...model.Blocker) bool {
	movers := slices.Clone(c.guests)
	for _, pod := range c.Pods {
		if p.rule(pod.Pod).moves {
			movers = append(movers, guest{Pod: pod.Pod, pod: pod})
		}
	}
	slices.SortFunc(movers, func(a, b guest) int {
		if order := cmp.Or(cmp.Compare(b.Requests.CPU, a.Requests.CPU), cmp.Compare(b.Requests.Memory, a.Requests.Memory)); order != 0 || a.pod == nil || b.pod == nil {
			return order
		}
		return cmp.Compare(a.pod.Name, b.pod.Name)
	})
	arrivals, cursors := make([]*candidate, len(movers)), map[shape.Pod]int{}
	moved := p.Try(func() bool {
		for _, pod := range c.Pods {
			p.Bind(pod.Pod, c.node, -1)
		}
		for _, g := range c.guests {
			p.Bind(g.Pod, c.node, -1)
		}
		p.Drain(c.node)
		var stuck []model.Blocker
		for i, g := range movers {
			if arrivals[i] = p.move(g, cursors); arrivals[i] == nil && !force {
				stuck = append(stuck, p.noPlace(c, g))
			}
		}
		if stuck = slices.Compact(stuck); len(stuck) == 0 && len(doubts) > 0 {
			c.Removable, stuck = nil, doubts
		}
		c.Blockers = append(c.Blockers, stuck...)
		return len(stuck) == 0
	})
	if moved {
		maps.Copy(p.cursors, cursors)
		for i, to := range arrivals {
			if to != nil {
				to.guests = append(to.guests, movers[i])
			}
		}
	}
	return moved
}

// move binds a pod to the first node that takes it, or returns nil. It notes in cursors the nodes that it found full.
func (p *planner) move(g guest, cursors map[shape.Pod]int) *candidate {
	probe, cursor := p.Probe(g.Pod), max(p.cursors[g.Pod], cursors[g.Pod])
	defer func() { cursors[g.Pod] = cursor }()
	destinations, known := p.destinations[g.Nodes.Key]
	if !known {
		for _, n := range probe.Nodes() {
			destinations = append(destinations, p.candidates[n])
		}
		slices.SortFunc(destinations, func(a, b *candidate) int { return b.turn - a.turn })
		p.destinations[g.Nodes.Key] = destinations
	}
	for i := cursor; i < len(destinations); i++ {
		to := destinations[i]
		if room, _ := probe.Room(to.node); room == 0 && i == cursor {
			cursor++
		} else if room > 0 && (g.pool == "" || g.pool == to.Pool) && probe.Place(to.node, 1) == 1 {
			return to
		}
	}
	return nil
}

func (p *planner) noPlace(c *candidate, g guest) model.Blocker {
	blocker := model.Blocker{Reason: "NoPlaceToMovePods", Pod: g.pod}
	switch {
	case g.pod == nil:
		blocker.Message = "its room is needed for pods that are pending or expected"
	case g.pod.Node != c.Name:
		blocker.Message = "the pod would move here from " + g.pod.Node + ", and no other node can take it; keep that node instead"
	default:
		blocker.Message = "no other node can take it: " + p.limit(g.Pod).Explain() + "; add room, or loosen the pod's rules"
	}
	return blocker
}

// limit says what keeps a shape off the other nodes. It takes a pass over them, so the first answer is kept.
func (p *planner) limit(pod shape.Pod) placement.Rule {
	r := p.rule(pod)
	if r.limit == "" {
		r.limit = cmp.Or(p.Probe(pod).Count(1).LimitedBy, placement.TopologySpread)
	}
	return r.limit
}
