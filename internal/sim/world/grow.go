package world

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// MaxNewNodes bounds the nodes that are simulated one by one. No cluster is supported beyond it.
const MaxNewNodes = 5000

// Open adds a node.
func (s *Simulation) Open(v *Variant) *placement.Node {
	node := s.openBare(v)
	s.ration(v, node)
	return node
}

// openBare adds a node as it is once the rationed daemons have used up their quota.
func (s *Simulation) openBare(v *Variant) *placement.Node {
	info := v.NodeInfo
	// The space keeps the name from matching a real node's.
	info.Name, info.Labels = "new "+strconv.Itoa(len(s.Nodes())), maps.Clone(info.Labels)
	info.Labels[corev1.LabelHostname] = info.Name
	node := s.AddNode(info)
	for _, pod := range v.overhead {
		s.Bind(pod, node, 1)
	}
	return node
}

// openFor adds a node and places up to want pods on it, or adds nothing. Where a rationed daemon takes the
// room that the pods need, more nodes are added, up to limit, until its quota is used up.
func (s *Simulation) openFor(v *Variant, limit int64, probe *placement.Probe, want int64) (nodes []*placement.Node, placed int64) {
	s.Try(func() bool {
		for crowded := true; crowded && int64(len(nodes)) < limit; {
			node := s.openBare(v)
			before, _ := probe.Room(node)
			s.ration(v, node)
			after, _ := probe.Room(node)
			nodes, crowded = append(nodes, node), before > 0 && after == 0
		}
		placed = probe.Place(nodes[len(nodes)-1], want)
		return placed > 0
	})
	return nodes, placed
}

// Growth is a set of new nodes.
type Growth struct {
	Nodes    []*placement.Node
	Variants []*Variant
}

// Grow adds up to limit nodes of a pool to g, as long as each takes some of want pods, and
// returns how many pods it placed. A new node can unblock others, which are tried again.
func (s *Simulation) Grow(g *Growth, pool *Pool, limit int64, probe *placement.Probe, want int64) int64 {
	variants := s.Template(pool).Variants
	var placed int64
	var others []*placement.Node
	for next, refused := len(g.Nodes), 0; placed < want && limit > 0 && refused < len(variants); next++ {
		v := &variants[next%len(variants)]
		nodes, took := s.openFor(v, limit, probe, want-placed)
		if took == 0 {
			refused++
			continue
		}
		g.Nodes, g.Variants = append(g.Nodes, nodes...), append(g.Variants, slices.Repeat([]*Variant{v}, len(nodes))...)
		placed, limit, refused = placed+took, limit-int64(len(nodes)), 0
		if !probe.Independent() {
			others = append(others, nodes...)
			if placed == took {
				others = probe.Nodes()
			}
			others = probe.WithRoom(others)
			placed += probe.Pack(others, want-placed)
		}
	}
	return placed
}

// PerNode returns how many pods a new node of the pool has room for. If that is none, it says why, reading on from the pool's name.
func (s *Simulation) PerNode(pool *Pool, probe *placement.Probe) (room int64, objection string) {
	variants := s.Template(pool).Variants
	if len(variants) == 0 {
		return 0, "has nodes of unknown size; set spec.template"
	}
	for i := range variants {
		rule := probe.Refuses(&variants[i].NodeInfo)
		if rule == "" {
			s.Try(func() bool {
				node := s.openBare(&variants[i])
				var here int64
				here, rule = probe.Room(node)
				if here > 0 {
					rule = probe.LastingObjection(node)
				}
				if rule == "" {
					room = max(room, here)
				}
				return false
			})
		}
		if objection == "" && rule != "" {
			objection = "cannot help: on a new node, " + rule.Explain()
		}
	}
	if room > 0 {
		return room, ""
	}
	return 0, objection
}

// Ceiling says why a pool that has added all the nodes it can adds no more. It reads on from the pool's name.
func (p *Pool) Ceiling(added int64) string {
	switch {
	case p.Fixed:
		return "has no autoscaler and no maxSize"
	case p.Size.Max == nil:
		return "has a max size that is not known; set spec.maxSize"
	case added < p.Room():
		return fmt.Sprintf("could add %s, but pod ranges remain for %d", Count(p.Room(), "node"), added)
	default:
		return fmt.Sprintf("stops at its max of %s", Count(int64(*p.Size.Max), "node"))
	}
}

// Count writes a number of things.
func Count(n int64, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
