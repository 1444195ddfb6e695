package ipam

import (
	"slices"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Supply says how many more nodes can get a pod range. The zero value sets no limit.
type Supply struct {
	// Stocks is in the order in which a pool draws on them.
	Stocks []Stock
	// Unknown is set if nodes get ranges from one that is not known.
	Unknown bool
	// Stranded names the nodes that wait for a range which will not come.
	Stranded []string
}

// Stock is the blocks left in one range.
type Stock struct {
	// Pools is empty if any pool can draw on it.
	Pools []string
	Left  int64
}

// SupplyOf returns what is left once the waiting nodes are served.
func SupplyOf(c *model.Cluster) Supply {
	cluster := Range(c, v1alpha1.DefaultRange).Status
	switch {
	case cluster.Nodes.External > 0:
		// The network plugin keeps its own addresses, like the cloud its own quotas.
		return Supply{}
	case cluster.NodesLeft == nil:
		return Supply{Unknown: cluster.Nodes.Allocated > 0}
	}
	supply := Supply{Stocks: []Stock{{Left: *cluster.NodesLeft}}}
	for m := range c.Members() {
		if len(m.PodCIDRs) == 0 && supply.Take(m.Pool, 1) == 0 {
			supply.Stranded = append(supply.Stranded, m.Name)
		}
	}
	// Which of the waiting nodes get the last blocks is the allocator's choice.
	if len(supply.Stranded) < int(cluster.Nodes.Pending) {
		supply.Stranded = nil
	}
	return supply
}

// Clone returns a supply that can be drawn on without changing s.
func (s Supply) Clone() Supply {
	s.Stocks = slices.Clone(s.Stocks)
	return s
}

// Left returns how many of some new nodes of a pool could get a range.
func (s Supply) Left(pool string, nodes int64) int64 { return s.Clone().Take(pool, nodes) }

// Take draws ranges for new nodes of a pool, and returns how many it got.
func (s Supply) Take(pool string, nodes int64) int64 {
	if s.Stocks == nil {
		return nodes
	}
	var got int64
	for i, stock := range s.Stocks {
		if len(stock.Pools) == 0 || slices.Contains(stock.Pools, pool) {
			drawn := min(stock.Left, nodes-got)
			s.Stocks[i].Left, got = stock.Left-drawn, got+drawn
		}
	}
	return got
}
