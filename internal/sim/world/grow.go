package world

import (
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/resources"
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
	if v.arrival == nil || v.arrival.member == "" {
		info.Labels[corev1.LabelHostname] = info.Name
	}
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

// OpenArrivals adds a pool's nodes that are on their way, but for those that are only on order or whose zone is not known. One that has joined stands in for the real node.
func (s *Simulation) OpenArrivals(pool *Pool) (nodes []*placement.Node) {
	for _, v := range s.Template(pool).arrivals {
		if v.arrival.member != "" {
			s.Drain(s.Node(v.arrival.member))
		}
		if v.arrival.settled() {
			nodes = append(nodes, s.Open(v))
		}
	}
	return nodes
}

// Growth is a set of new nodes.
type Growth struct {
	Nodes    []*placement.Node
	Variants []*Variant
	// Ahead is what the pods that come next ask for. Where there is a choice of sizes, a node is picked to hold those too.
	Ahead resources.List
}

// Grow adds nodes of the offers that use accepts to g, zone by zone, as long as each takes some of want pods, and
// returns how many pods it placed. A new node can unblock others, which are tried again.
func (st *Stock) Grow(g *Growth, o *Outlook, use func(Offer) bool, want int64) int64 {
	var lanes [][]Offer
	laneOf, probe := map[string]int{}, o.query.probe
	for _, offer := range o.Offers {
		if !use(offer) {
			continue
		}
		if _, known := laneOf[offer.lane]; !known {
			laneOf[offer.lane], lanes = len(lanes), append(lanes, nil)
		}
		lanes[laneOf[offer.lane]] = append(lanes[laneOf[offer.lane]], offer)
	}
	var placed int64
	var others []*placement.Node
	for next, refused := len(g.Nodes), 0; placed < want && len(g.Nodes) < MaxNewNodes && refused < len(lanes); next++ {
		offer, left := st.pick(o, lanes[next%len(lanes)], want-placed, g.Ahead)
		var nodes []*placement.Node
		var took int64
		if left > 0 {
			nodes, took = st.sim.openFor(offer.Variant, min(left, int64(MaxNewNodes-len(g.Nodes))), probe, want-placed)
		}
		if took == 0 {
			refused++
			continue
		}
		st.take(o, offer, int64(len(nodes)))
		g.Nodes, g.Variants = append(g.Nodes, nodes...), append(g.Variants, slices.Repeat([]*Variant{offer.Variant}, len(nodes))...)
		placed, refused = placed+took, 0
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

// Multiply is Grow for a shape whose room on a node depends on no other node. It returns the room gained, and adds no nodes.
func (st *Stock) Multiply(o *Outlook, use func(Offer) bool, want int64) (gained int64) {
	offers := slices.DeleteFunc(slices.Clone(o.Offers), func(offer Offer) bool { return !use(offer) })
	for gained < want && !st.sim.Exhausted() {
		offer, left := st.pick(o, offers, want-gained, resources.List{})
		if left == 0 {
			break
		}
		nodes := min(left, max((want-gained)/offer.Room, 1))
		st.take(o, offer, nodes)
		gained += nodes * offer.Room
	}
	return min(gained, want)
}

// pick chooses the next node, and says how many like it there can be. As Karpenter would, it takes
// the smallest that holds all the pods, or else the one with which the pool's bounds hold the most.
func (st *Stock) pick(o *Outlook, offers []Offer, want int64, ahead resources.List) (best Offer, bestLeft int64) {
	requests := o.query.pod.Requests
	var bestRank [4]int64
	st.sim.Spend(len(offers))
	for _, offer := range offers {
		left := st.left(o.Pool, offer.Variant, st.hopeful)
		if left <= 0 {
			continue
		}
		if offer.Arriving() {
			return offer, left
		}
		// The lowest rank wins.
		rank := [4]int64{0, 0, -offer.Room, 0}
		if o.Elastic() {
			rank = [4]int64{0, -min(left*offer.Room, resources.Add(want, plenty*min(ahead.CPU, 1))), -offer.Room, offer.Capacity.CPU}
			if offer.Allocatable.Of(gpu) > 0 && requests.Of(gpu) == 0 {
				rank[0] = 1
			}
			if offer.Room >= want && offer.free.CPU-want*requests.CPU >= ahead.CPU && offer.free.Memory-want*requests.Memory >= ahead.Memory {
				rank[1], rank[2], rank[3] = math.MinInt64, offer.Capacity.CPU, offer.Capacity.Memory
			}
		}
		if bestLeft == 0 || slices.Compare(rank[:], bestRank[:]) < 0 {
			best, bestLeft, bestRank = offer, left, rank
		}
	}
	return best, bestLeft
}

// gpu makes a node too dear to be launched for pods that do not use it.
const gpu corev1.ResourceName = "nvidia.com/gpu"
