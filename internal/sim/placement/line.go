package placement

import (
	"cmp"
	"slices"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Batch is some pods of a line that have the same claims, or none yet.
type Batch struct {
	Claims shape.Claims
	Count  int64
}

// line is a StatefulSet's missing pods, in order. They have one shape, but each may have a volume that waits for it somewhere.
type line struct {
	runs []*run
	// parallel is unset if a pod that finds no node holds up all after it.
	parallel bool
	// from is the first run that the last count was not sure to place. Only from there on can a new node help.
	from int
	// content holds the kinds of pod after it that have room enough without one.
	content map[*Probe]bool
}

// run is pods in a row whose volumes ask the same.
type run struct {
	probe *Probe
	// batches are kept for the names in messages.
	batches       []Batch
	count, placed int64
}

// ProbeLine returns a probe for pods of one shape that come in order. Each pod that it places is the next of them that fits.
func (c *Cluster) ProbeLine(pod shape.Pod, batches []Batch, parallel bool) *Probe {
	p := c.Probe(pod)
	if len(batches) == 0 || len(batches) == 1 && batches[0].Claims == pod.Claims {
		return p
	}
	l, kinds := &line{parallel: parallel}, map[string]*Probe{}
	for _, batch := range batches {
		if c.Exhausted() {
			return p
		}
		pod.Claims = batch.Claims
		probe := c.Probe(pod)
		key := probe.mounts.key()
		if kinds[key] == nil {
			// It stands for all pods of its kind, each with a volume like the first one's.
			names := pod.ClaimNames()
			for i := range names {
				names[i].Anew = pod.Mounts[i].Template != nil
			}
			probe.pod.Claims, kinds[key] = shape.JoinClaims(names), probe
		}
		if len(l.runs) == 0 || l.runs[len(l.runs)-1].probe != kinds[key] {
			l.runs = append(l.runs, &run{probe: kinds[key]})
		}
		last := l.runs[len(l.runs)-1]
		last.batches, last.count = append(last.batches, batch), last.count+batch.Count
	}
	p = p.bare()
	p.line = l
	return p
}

// probeAt returns a probe for the run's pod at an index, which knows the names of that pod's claims.
func (r *run) probeAt(index int64) *Probe {
	pod := r.probe.pod
	for _, batch := range r.batches {
		if pod.Claims = batch.Claims; index < batch.Count {
			break
		}
		index -= batch.Count
	}
	return r.probe.cluster.Probe(pod)
}

// next returns the probe for the pod that comes next.
func (p *Probe) next() *Probe {
	if p.line != nil {
		for _, r := range p.line.runs[p.line.from:] {
			if r.placed < r.count {
				return r.probeAt(r.placed)
			}
		}
	}
	return p
}

// best returns the first answer that is not a rule, among those for the pods that may need a node, or else the first rule.
func (l *line) best(ask func(*Probe) (int64, Rule)) (room int64, first Rule) {
	var asked []*Probe
	for _, r := range l.runs[l.from:] {
		r.probe.cluster.Spend(1)
		if r.placed == r.count || l.content[r.probe] || slices.Contains(asked, r.probe) {
			continue
		}
		room, rule := ask(r.probe)
		if room > 0 {
			return room, rule
		}
		// Zones are few and come again and again. Local volumes are many, and come once.
		if first = cmp.Or(first, rule); len(asked) < 8 {
			asked = append(asked, r.probe)
		}
	}
	return 0, cmp.Or(first, VolumeBinding)
}

// carousel goes round the nodes that one kind of pod can use.
type carousel struct {
	nodes []*Node
	at    int
}

// place binds up to want pods, at most each to a node before it moves on, until it has gone round in vain.
func (c *carousel) place(p *Probe, want, each int64, tell func(*Node, int64)) (placed int64) {
	for misses := 0; placed < want && misses < len(c.nodes); {
		n := c.nodes[c.at]
		pods := p.Place(n, min(each, want-placed))
		if misses++; pods > 0 {
			placed, misses = placed+pods, 0
			tell(n, pods)
		}
		if pods == 0 || each == 1 {
			c.at = (c.at + 1) % len(c.nodes)
		}
	}
	return placed
}

// fewNodes is how many it is cheaper to try than to sort out.
const fewNodes = 32

// fill places the next pods on some nodes, which it tries in their order.
func (l *line) fill(c *Cluster, nodes []*Node, want, each int64, tell func(*Node, int64)) (placed int64) {
	carousels, turn := map[*Probe]*carousel{}, map[*Node]int{}
	if len(nodes) > fewNodes {
		c.Spend(len(nodes))
		for i, n := range nodes {
			turn[n] = i + 1
		}
	}
	carouselOf := func(p *Probe) *carousel {
		if carousels[p] == nil {
			usable := nodes
			if len(nodes) > fewNodes {
				usable = slices.DeleteFunc(slices.Clone(p.Nodes()), func(n *Node) bool { return turn[n] == 0 })
				slices.SortFunc(usable, func(a, b *Node) int { return turn[a] - turn[b] })
			}
			carousels[p] = &carousel{nodes: usable}
		}
		return carousels[p]
	}
	for again := true; again && !c.Exhausted(); {
		again = false
		c.Spend(len(l.runs) / 8)
		for _, r := range l.runs {
			if left := min(r.count-r.placed, want-placed); left > 0 {
				pods := carouselOf(r.probe).place(r.probe, left, each, tell)
				placed, r.placed = placed+pods, r.placed+pods
				if pods > 0 {
					c.OnUndo(func() { r.placed -= pods })
				}
				// Under a spread, a later pod can open a domain for an earlier one.
				again = again || pods > 0 && l.parallel && len(r.probe.spreads) > 0
			}
			if r.placed < r.count && !l.parallel {
				break
			}
		}
	}
	return placed
}
