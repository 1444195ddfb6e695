package cost

import (
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// node is a member with its price.
type node struct {
	model.NodeVerdict
	price  float64
	priced bool
	// size is its CPU, memory, pods and any GPUs.
	size resources.List
	// used is from 0 to 1.
	used float64
}

func newNode(verdict model.NodeVerdict) node {
	all := verdict.Allocatable
	n := node{NodeVerdict: verdict, size: resources.List{CPU: all.CPU, Memory: all.Memory, Pods: all.Pods}}
	for _, amount := range all.Other {
		if strings.HasSuffix(string(amount.Name), "/gpu") && amount.Value > 0 {
			n.size.Other = append(n.size.Other, amount)
		}
	}
	n.used = min(n.share(n.Requested), 1)
	return n
}

// counted leaves out of requests what is not in the node's size, since pods can make up any names.
func (n node) counted(requests resources.List) resources.List {
	counted := resources.List{CPU: requests.CPU, Memory: requests.Memory, Pods: requests.Pods}
	for _, gpus := range n.size.Other {
		counted.Other = append(counted.Other, resources.Amount{Name: gpus.Name, Value: requests.Of(gpus.Name)})
	}
	return counted
}

// share is the part of the node that requests take up. As for Cluster Autoscaler, only the GPUs of a node that has some count.
func (n node) share(requests resources.List) (share float64) {
	for _, gpus := range n.size.Other {
		share = max(share, ratio(requests.Of(gpus.Name), gpus.Value))
	}
	if len(n.size.Other) > 0 {
		return share
	}
	return max(ratio(requests.CPU, n.size.CPU), ratio(requests.Memory, n.size.Memory))
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// held reports whether the node stays although it is at least half idle. A fuller one is no waste.
func (n node) held() bool {
	return n.Removable != nil && !*n.Removable && n.used <= 0.5 && !world.Leaving(n.Member)
}

// money rounds to a millionth, which hides the error of adding floats.
func money(amount float64) *resource.Quantity {
	return resource.NewScaledQuantity(int64(math.Round(amount*1e6)), resource.Micro)
}

type sum struct {
	nodes, unpriced int32
	cost            float64
}

func (s *sum) add(n node) {
	s.nodes++
	s.cost += n.price
	if !n.priced {
		s.unpriced++
	}
}

func (s sum) anyPriced() bool { return s.unpriced < s.nodes }

func (s sum) status() v1alpha1.NodeSum {
	status := v1alpha1.NodeSum{Nodes: s.nodes, Unpriced: s.unpriced}
	if s.anyPriced() {
		status.Cost = money(s.cost)
	}
	return status
}

// group adds up the nodes of a pool, a zone or the cluster.
type group struct {
	all, removable, held sum
	undecided            int32
	size, requested      resources.List
	// idleCost and idleCPU weigh each node's idle share in those two ways.
	idleCost, idleCPU float64
}

func (g *group) add(n node) {
	g.all.add(n)
	g.size, g.requested = g.size.Plus(n.size), g.requested.Plus(n.counted(n.Requested))
	g.idleCost += (1 - n.used) * n.price
	g.idleCPU += (1 - n.used) * float64(n.size.CPU)
	switch {
	case n.Removable == nil:
		g.undecided++
	case *n.Removable:
		g.removable.add(n)
	case n.held():
		g.held.add(n)
	}
}

func (g *group) use(podsRead bool) v1alpha1.NodeUse {
	use := v1alpha1.NodeUse{Allocatable: g.size.ResourceList()}
	if !podsRead {
		return use
	}
	use.Requested = g.requested.ResourceList()
	if g.all.anyPriced() {
		use.IdleCost = money(g.idleCost)
	}
	idle, whole := g.idleCPU, float64(g.size.CPU)
	if g.all.unpriced == 0 && g.all.cost > 0 {
		idle, whole = g.idleCost, g.all.cost
	}
	if whole > 0 {
		use.IdlePercent = new(int32(math.Round(min(idle/whole, 1) * 100)))
	}
	return use
}

func (g *group) status(name string, podsRead bool) v1alpha1.NodeCosts {
	return v1alpha1.NodeCosts{Name: name, NodeSum: g.all.status(), NodeUse: g.use(podsRead),
		Removable: g.removable.status(), Held: g.held.status(), Undecided: g.undecided}
}
