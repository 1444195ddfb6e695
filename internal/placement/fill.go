package placement

import (
	"cmp"
	"slices"
)

// Place binds up to want pods to one node, as far as every rule allows, and returns how many.
func (p *Probe) Place(n *Node, want int64) int64 {
	room, _ := p.Room(n)
	want = min(want, room)
	if p.Independent() && want > 0 {
		p.cluster.bind(p.group, n, want)
		return want
	}
	var placed int64
	for ; placed < want && p.Objection(n) == ""; placed++ {
		p.cluster.bind(p.group, n, 1)
	}
	return placed
}

// Pack binds up to want pods, filling each node before the next, and returns how many.
func (p *Probe) Pack(nodes []*Node, want int64) int64 {
	if !p.Independent() {
		return p.rounds(p.withRoom(nodes), want, want)
	}
	var placed int64
	for i := 0; i < len(nodes) && placed < want; i++ {
		placed += p.Place(nodes[i], want-placed)
	}
	return placed
}

// Scatter binds up to want pods, one to each node in turn and the emptiest first, much as the scheduler's default scoring does.
func (p *Probe) Scatter(nodes []*Node, want int64) int64 {
	nodes = p.withRoom(nodes)
	emptiness := func(n *Node) float64 {
		return float64(n.free.CPU)/float64(max(n.Allocatable.CPU, 1)) + float64(n.free.Memory)/float64(max(n.Allocatable.Memory, 1))
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Compare(emptiness(b), emptiness(a)) })
	return p.rounds(nodes, want, 1)
}

func (p *Probe) withRoom(nodes []*Node) []*Node {
	var open []*Node
	for _, n := range nodes {
		if room, _ := p.Room(n); room > 0 && p.lastingObjection(n) == "" {
			open = append(open, n)
		}
	}
	return open
}

// rounds goes over the nodes again for as long as that helps: a pod in one domain can open up another.
func (p *Probe) rounds(nodes []*Node, want, each int64) int64 {
	var placed int64
	for before := int64(-1); placed > before && placed < want; {
		before = placed
		for i := 0; i < len(nodes) && placed < want; i++ {
			placed += p.Place(nodes[i], min(each, want-placed))
		}
	}
	return placed
}
