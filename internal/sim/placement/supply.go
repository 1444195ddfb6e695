package placement

import (
	"cmp"
	"fmt"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
)

// serve takes from the stock what up to most pods on a node need for their claims that have no volume.
// It returns for how many pods that was enough, and what stops the next. The caller must give the draws back.
func (m *mounts) serve(n *Node, most int64) (pods int64, draws []draw, stop objection) {
	c := m.cluster
	for pods < most && !c.Exhausted() {
		// One pod's draws are repeated for as long as all their bins last.
		first, repeats := len(draws), most-pods-1
		for _, k := range m.waiting {
			if !k.own && (pods > 0 || c.pinned(k)) {
				continue
			}
			d, rule := c.source(k, n)
			if rule != "" {
				giveBack(draws[first:])
				return pods, draws[:first], objection{rule: rule, claim: k}
			}
			if d.bin != nil {
				d.bin.left -= d.amount
			}
			if !k.own {
				repeats = 0
			}
			if d.bin != nil || !k.own {
				draws = append(draws, d)
			}
		}
		round := draws[first:]
		c.Spend(len(round) * len(round))
		for _, d := range round {
			if d.bin != nil {
				repeats = min(repeats, max(d.bin.left, 0)/drawnFrom(d.bin, round))
			}
		}
		for i, d := range round {
			if d.bin != nil {
				d.bin.left -= repeats * d.amount
				round[i].amount += repeats * d.amount
			}
		}
		pods += 1 + repeats
	}
	return pods, draws, objection{}
}

func drawnFrom(b *bin, draws []draw) (sum int64) {
	for _, d := range draws {
		if d.bin == b {
			sum = resources.Add(sum, d.amount)
		}
	}
	return sum
}

func giveBack(draws []draw) {
	for _, d := range draws {
		if d.bin != nil {
			d.bin.left += d.amount
		}
	}
}

func (c *Cluster) pinned(k *claim) bool {
	_, pinned := c.storage.pins[k.Named]
	return pinned
}

// take gives some pods on a node their volumes. A claim that replicas share stays where its volume is from then on.
func (m *mounts) take(n *Node, pods int64) {
	_, draws, _ := m.serve(n, pods)
	c := m.cluster
	if len(draws) > 0 {
		c.OnUndo(func() { giveBack(draws) })
	}
	for _, d := range draws {
		if !d.own {
			c.pin(d.claim, d.reachAt(c, n))
		}
	}
}

func (d draw) reachAt(c *Cluster, n *Node) *reach {
	if d.bin != nil && d.bin.offer != nil {
		return d.bin.reach
	}
	return c.reachOf(c.madeAt(d.claim, n))
}

func (c *Cluster) pin(k *claim, where *reach) {
	s := &c.storage
	if s.pins == nil {
		s.pins = map[model.Named]*reach{}
	}
	s.pins[k.Named] = where
	c.OnUndo(func() { delete(s.pins, k.Named) })
}

// supplyTie returns a tie for the nodes that draw on the same bins, or nil if there is enough for all of them.
// Where their bins only overlap, some order of placement may get no more than the node with the least can.
func (m *mounts) supplyTie(slots []slot) *tie {
	c := m.cluster
	// Slots that share a bin are merged into the first of them.
	parents, firstAt := make([]int, len(slots)), map[*bin]int{}
	root := func(i int) int {
		for parents[i] != i {
			parents[i] = parents[parents[i]]
			i = parents[i]
		}
		return i
	}
	type supply struct {
		bins string
		pods int64
	}
	supplies, t := make([]supply, len(slots)), &tie{skew: 1, domainOf: make([]int32, len(slots))}
	for i, s := range slots {
		pods, draws, stop := m.serve(s.node, unlimitedPods)
		giveBack(draws)
		parents[i], supplies[i].pods, t.rule = i, pods, cmp.Or(t.rule, stop.rule)
		for _, d := range draws {
			if d.bin == nil {
				continue
			}
			supplies[i].bins += fmt.Sprintf("%p", d.bin)
			if first, seen := firstAt[d.bin]; seen {
				parents[root(i)] = root(first)
			} else {
				firstAt[d.bin] = i
			}
		}
		c.Spend(matchSteps * (1 + len(draws)))
	}
	domains, binds := map[int]int32{}, false
	var rooms []int64
	var distinct []map[supply]bool
	for i, s := range slots {
		if _, known := domains[root(i)]; !known {
			domains[root(i)], rooms, distinct = int32(len(rooms)), append(rooms, 0), append(distinct, map[supply]bool{})
		}
		d := domains[root(i)]
		t.domainOf[i], rooms[d], distinct[d][supplies[i]] = d, rooms[d]+s.room, true
	}
	for d, supplies := range distinct {
		pods, sum := int64(unlimitedPods), int64(0)
		for supply := range supplies {
			pods, sum = min(pods, supply.pods), sum+supply.pods
		}
		c.storage.guessed = c.storage.guessed || len(supplies) > 1
		if c.storage.hopeful {
			pods = sum
		}
		t.held, binds = append(t.held, t.skew-pods), binds || pods < rooms[d]
	}
	if !binds {
		return nil
	}
	return t
}

// unlimitedPods is more than any question asks for.
const unlimitedPods = 1 << 31
