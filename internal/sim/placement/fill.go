package placement

import "slices"

// Place binds up to want pods to one node, as far as every rule allows, and returns how many.
func (p *Probe) Place(n *Node, want int64) int64 {
	if p.line != nil {
		return p.line.fill(p.cluster, []*Node{n}, want, want, func(*Node, int64) {})
	}
	room, _ := p.Room(n)
	want = min(want, room)
	if p.Independent() && want > 0 {
		p.bind(n, want)
		return want
	}
	var placed int64
	for ; placed < want && !p.cluster.Exhausted() && p.Objection(n) == ""; placed++ {
		p.bind(n, 1)
	}
	return placed
}

func (p *Probe) bind(n *Node, pods int64) {
	if p.mounts != nil && p.mounts.coupled {
		p.mounts.take(n, pods)
	}
	p.cluster.bind(p.seat, p.pod, n, pods)
}

// Pack binds up to want pods, filling each node before the next, and returns how many.
func (p *Probe) Pack(nodes []*Node, want int64) int64 {
	return p.PackAndTell(nodes, want, func(*Node, int64) {})
}

// PackAndTell is Pack, and says where the pods went.
func (p *Probe) PackAndTell(nodes []*Node, want int64, tell func(n *Node, pods int64)) int64 {
	if !p.Independent() && want > 0 {
		nodes = p.WithRoom(nodes)
	}
	return p.rounds(nodes, want, want, tell)
}

// Scatter binds up to want pods, one to each node in turn and the emptiest first, much as the scheduler's default scoring does.
func (p *Probe) Scatter(nodes []*Node, want int64) int64 {
	if want <= 0 {
		return 0
	}
	nodes = p.WithRoom(nodes)
	ranks := p.cluster.ranks[:0]
	for i, n := range nodes {
		ranks = append(ranks, rank{n, float64(n.free.CPU)/float64(max(n.Allocatable.CPU, 1)) + float64(n.free.Memory)/float64(max(n.Allocatable.Memory, 1)), i})
	}
	p.cluster.ranks = ranks
	if want == 1 && len(ranks) > 0 && p.Independent() {
		return p.Place(slices.MinFunc(ranks, emptierFirst).node, 1)
	}
	slices.SortFunc(ranks, emptierFirst)
	for i, r := range ranks {
		nodes[i] = r.node
	}
	return p.rounds(nodes, want, 1, func(*Node, int64) {})
}

// rank is a node with the share of it that is free, and its place in a list.
type rank struct {
	node      *Node
	emptiness float64
	index     int
}

func emptierFirst(a, b rank) int {
	switch {
	case a.emptiness > b.emptiness:
		return -1
	case a.emptiness < b.emptiness:
		return 1
	default:
		return a.index - b.index
	}
}

// HasChoice reports whether so many nodes each have room for a pod, whatever is placed on the others.
func (p *Probe) HasChoice(nodes int64) bool {
	if !p.Independent() {
		return false
	}
	for _, n := range p.Nodes() {
		if room, _ := p.Room(n); room > 0 {
			if nodes--; nodes <= 0 {
				return true
			}
		}
	}
	return false
}

// WithRoom returns those of the nodes that could take a pod, now or once others have.
func (p *Probe) WithRoom(nodes []*Node) []*Node {
	if p.line != nil {
		return p.bare().WithRoom(nodes)
	}
	var open []*Node
	for _, n := range nodes {
		if room, _ := p.Room(n); room > 0 && p.LastingObjection(n) == "" {
			open = append(open, n)
		}
	}
	return open
}

// rounds goes over the nodes again for as long as that helps: a pod in one domain can open up another.
func (p *Probe) rounds(nodes []*Node, want, each int64, tell func(*Node, int64)) int64 {
	if p.line != nil {
		return p.line.fill(p.cluster, nodes, want, each, tell)
	}
	var placed int64
	for before := int64(-1); placed > before && placed < want; {
		before = placed
		for i := 0; i < len(nodes) && placed < want; i++ {
			if pods := p.Place(nodes[i], min(each, want-placed)); pods > 0 {
				placed += pods
				tell(nodes[i], pods)
			}
		}
		if p.Independent() && each >= want {
			break
		}
	}
	return placed
}
