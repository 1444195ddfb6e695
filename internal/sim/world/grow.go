package world

import (
	"fmt"
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// MaxNewNodes bounds the nodes that are simulated one by one. No cluster is supported beyond it.
const MaxNewNodes = 5000

// Open adds a node.
func (s *Simulation) Open(v *Variant) *placement.Node {
	s.opened++
	info := v.NodeInfo
	// The space keeps the name from matching a real node's.
	info.Name, info.Labels = "new "+strconv.Itoa(s.opened), maps.Clone(info.Labels)
	info.Labels[corev1.LabelHostname] = info.Name
	node := s.AddNode(info)
	for _, pod := range v.Overhead {
		s.Bind(pod, node, 1)
	}
	return node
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
		var node *placement.Node
		var took int64
		if refused++; !s.Try(func() bool {
			node = s.Open(v)
			took = probe.Place(node, want-placed)
			return took > 0
		}) {
			continue
		}
		g.Nodes, g.Variants = append(g.Nodes, node), append(g.Variants, v)
		placed, limit, refused = placed+took, limit-1, 0
		if !probe.Independent() {
			if others = append(others, node); placed == took {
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
				node := s.Open(&variants[i])
				var here int64
				if here, rule = probe.Room(node); here > 0 {
					if rule = probe.LastingObjection(node); rule == "" {
						room = max(room, here)
					}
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
