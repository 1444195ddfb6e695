// Package scaledown works out which nodes could be removed, all together: by Karpenter's rules for its nodes, and by Cluster Autoscaler's for the rest.
package scaledown

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// candidate is a node under judgement.
type candidate struct {
	*model.NodeVerdict
	node        *placement.Node
	pool        *world.Pool
	utilization float64
	// karpenter is nil unless Karpenter made the node, and group unless an autoscaler's group has it.
	karpenter *consolidation
	group     *pool.Group
	// rank orders the candidates, and turn is the result.
	rank float64
	turn int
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
	allowance world.Allowance
	// notable holds, by node, the pods that could block it or leave it in doubt. Most pods do neither.
	notable    map[string][]*model.Pod
	rulings    map[shape.Pod]*ruling
	spent      map[*model.Budget]spending
	left       map[*world.Pool]int32
	candidates map[*placement.Node]*candidate
	// fullness holds the messages of tooFull.
	fullness map[float64]string
	// leftInGroup is as left, and consolidations is by the name of Karpenter's NodePool.
	leftInGroup    map[*pool.Group]int32
	consolidations map[string]*consolidation
	// destinations holds the nodes that each set of node rules selects, fullest first.
	// cursors says how many of them are known to be full, for each shape.
	destinations map[string][]*candidate
	cursors      map[placement.ProbeKey]int
	// limits says what has kept each kind of pod from a new place.
	limits map[placement.ProbeKey]string
	// picky holds the namespaces with a budget that picks among a StatefulSet's pods. It is nil until it is needed.
	picky map[string]bool
}

// Plan returns the verdicts for each pool's members. promised is room that must remain, and first
// names a node to judge before the others, or is empty. It leaves the simulation unchanged.
func Plan(ctx context.Context, sim *world.Simulation, promised map[*placement.Node][]world.Demand, first string) map[string][]model.NodeVerdict {
	p := &planner{Simulation: sim, allowance: sim.NewAllowance(ctx), rulings: map[shape.Pod]*ruling{}, spent: map[*model.Budget]spending{}, left: map[*world.Pool]int32{},
		candidates: make(map[*placement.Node]*candidate, len(sim.Nodes())), destinations: map[string][]*candidate{}, cursors: map[placement.ProbeKey]int{}, limits: map[placement.ProbeKey]string{}}
	p.leftInGroup, p.consolidations, p.fullness = map[*pool.Group]int32{}, map[string]*consolidation{}, map[float64]string{}
	p.findNotable()
	verdicts := map[string][]model.NodeVerdict{}
	candidates := make([]*candidate, 0, len(sim.Nodes()))
	for _, pool := range sim.Pools {
		own, members := make([]model.NodeVerdict, len(pool.Members)), make([]candidate, len(pool.Members))
		verdicts[pool.Name], p.left[pool] = own, int32(len(pool.Members))
		for i, m := range pool.Members {
			c := &members[i]
			*c = candidate{NodeVerdict: &own[i], node: sim.Node(m.Name), pool: pool, utilization: utilization(m)}
			c.Member, c.karpenter, c.group = m, p.consolidationOf(m), pool.GroupOf(m)
			c.Blockers = p.nodeBlockers(c)
			p.leftInGroup[c.group]++
			c.rank = rankOf(c, first)
			candidates = append(candidates, c)
		}
	}
	slices.SortFunc(candidates, func(a, b *candidate) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return strings.Compare(a.Name, b.Name)
	})
	for i, c := range candidates {
		c.turn, p.candidates[c.node] = i, c
	}

	sim.Aside(func() {
		for _, c := range candidates {
			for _, demand := range promised[c.node] {
				sim.Bind(demand.Pod, c.node, demand.Count)
				c.guests = append(c.guests, slices.Repeat([]guest{{Pod: demand.Pod, pool: demand.Pool}}, int(demand.Count))...)
			}
		}
		for _, c := range candidates {
			p.judge(c)
		}
	})
	return verdicts
}

// rankOf puts nodes that are going anyway first, then the emptiest. Pods move the other way, to the nodes likeliest to stay.
func rankOf(c *candidate, first string) float64 {
	switch {
	case world.Leaving(c.Member):
		return -1
	case c.Name == first:
		return -0.5
	default:
		return c.utilization + float64(len(c.Blockers))
	}
}

func (p *planner) findNotable() {
	p.notable = map[string][]*model.Pod{}
	for class, pods := range p.Classes() {
		r := p.applyRules(class)
		if r.blocker.Reason == "" && r.doubt == "" && len(r.budgets) == 0 && class.DoNotDisrupt == "" && !p.picksOrdinals(class.Namespace) {
			continue
		}
		p.rulings[class] = new(r)
		for _, pod := range pods {
			p.notable[pod.Node] = append(p.notable[pod.Node], pod)
		}
	}
}

func (p *planner) judge(c *candidate) {
	c.Removable = new(false)
	if world.Leaving(c.Member) {
		p.empty(c, true)
		p.remove(c)
		return
	}
	doubts := p.keepMin(c)
	budgeted := p.budgeted(c)
	for _, pod := range p.notable[c.Name] {
		r := p.rule(pod.Pod)
		if blocker, blocks := p.podBlocker(c, pod, r, budgeted); blocks {
			c.Blockers = append(c.Blockers, blocker)
		} else if r.doubt != "" && (p.moves(c, pod.Pod) || p.Unread.Lacks(pod.Namespace, model.InputBudgets)) {
			doubts = append(doubts, model.Blocker{Reason: notChecked, Pod: pod, Message: r.doubt})
		}
	}
	if c.karpenter != nil {
		doubts = append(doubts, p.karpenterVerdict(c)...)
	}
	slices.SortStableFunc(c.Blockers, byPod)
	slices.SortStableFunc(doubts, byPod)
	if len(c.Blockers) > 0 || !p.empty(c, false, doubts...) {
		return
	}
	c.Removable = new(true)
	if c.karpenter != nil && c.Ready {
		c.karpenter.going = append(c.karpenter.going, c.Name)
	}
	p.remove(c)
}

// keepMin blocks a node without which its pool or its group would be too small, and returns what is in doubt.
func (p *planner) keepMin(c *candidate) (doubts []model.Blocker) {
	block := func(format string, args ...any) {
		c.Blockers = append(c.Blockers, model.Blocker{Reason: "NodeGroupMinSizeReached", Message: fmt.Sprintf(format, args...)})
	}
	switch least := ptr.Deref(c.pool.Size.Min, 0); {
	case p.left[c.pool] <= least:
		block("without it the pool would be below its min of %s; lower that", world.Count(int64(least), "node"))
	case c.group != nil && p.leftInGroup[c.group] <= ptr.Deref(c.group.Min, 0):
		block("without it the node group %s would be below its min of %s; lower that", path.Base(c.group.Name), world.Count(int64(*c.group.Min), "node"))
	}
	// Karpenter has no min.
	if c.pool.SizeUnread || c.pool.StatusLapsed() && c.karpenter == nil {
		doubts = append(doubts, model.Blocker{Reason: notChecked, Message: "the pool's min size could not be read; see its condition " + v1alpha1.ConditionSizeKnown})
	}
	return doubts
}

// budgeted counts a node's pods under each disruption budget.
func (p *planner) budgeted(c *candidate) (pods map[*model.Budget]int32) {
	for _, pod := range p.notable[c.Name] {
		for _, budget := range p.rule(pod.Pod).budgets {
			if pods == nil {
				pods = map[*model.Budget]int32{}
			}
			pods[budget]++
		}
	}
	return pods
}

// remove takes a node out of its pool and its group, and its pods out of their budgets.
func (p *planner) remove(c *candidate) {
	p.left[c.pool]--
	p.leftInGroup[c.group]--
	for budget, pods := range p.budgeted(c) {
		used := p.spent[budget]
		p.spent[budget] = spending{used.pods + pods, append(used.nodes, c.Name)}
	}
}

func byPod(a, b model.Blocker) int {
	switch { // The node's own come first.
	case a.Pod == b.Pod:
		return 0
	case a.Pod == nil:
		return -1
	case b.Pod == nil:
		return 1
	}
	return cmp.Or(cmp.Compare(a.Pod.Namespace, b.Pod.Namespace), cmp.Compare(a.Pod.Name, b.Pod.Name))
}
