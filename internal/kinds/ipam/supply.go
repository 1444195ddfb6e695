package ipam

import (
	"cmp"
	"math"
	"net/netip"
	"slices"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Supply says how many more nodes can get a pod range. The zero value sets no limit.
type Supply struct {
	// families holds each family's stocks, in the order in which a pool draws on them.
	families [][]stock
	// Unknown is set if nodes get ranges from one that is not known.
	Unknown bool
	// Unread describes the unread inputs that could change what is left.
	Unread []string
	// Stranded names the nodes that wait for a range which will not come.
	Stranded []string
	// InUse is set if pods get their addresses from their nodes' ranges, as far as most nodes show.
	InUse bool
}

type stock struct {
	Part
	left int64
}

// SupplyOf returns what is left once the waiting nodes are served.
func SupplyOf(c *model.Cluster) Supply {
	v := NewView(c)
	sources := v.Sources()
	switch {
	case v.external():
		// The network plugin keeps its own addresses, like the cloud its own quotas.
		return Supply{}
	case len(sources) == 0:
		if v.countPhases(v1alpha1.DefaultRange).Allocated == 0 {
			return Supply{}
		}
		return Supply{Unknown: true, Unread: v.unread(), InUse: true}
	}
	supply := Supply{InUse: true, families: make([][]stock, len(sources)), Unread: v.unread()}
	for i, parts := range sources {
		for _, part := range parts {
			supply.families[i] = append(supply.families[i], stock{part, v.countBlocks(part.Range).Free})
		}
	}
	var waiting []*model.Member
	for m := range c.Members() {
		switch {
		case len(m.PodCIDRs) > 0:
		case supply.Left(m.Pool, 1) == 0:
			supply.Stranded = append(supply.Stranded, m.Name)
		default:
			waiting = append(waiting, m)
		}
	}
	slices.SortFunc(waiting, func(a, b *model.Member) int { return cmp.Compare(a.Name, b.Name) })
	for _, m := range waiting {
		supply.Take(m.Pool, 1)
	}
	return supply
}

// external reports whether the network plugin keeps its own addresses. A pod that starts before the plugin is set up
// can keep an address from the runtime's own bridge, so one stray proves nothing: the nodes that run pods decide by majority.
func (v View) external() bool {
	var inside, outside, idle int
	for m := range v.Members() {
		switch {
		case len(v.Network.PluginRanges(m).Prefixes) > 0:
			return true
		case m.UsesOwnRange():
			inside++
		case m.Strays > 0:
			outside++
		default:
			idle++
		}
	}
	return v.Network.PodCIDRsUnused() || outside > inside && (outside > 1 || idle == 0)
}

// Clone returns a supply that can be drawn on without changing s.
func (s Supply) Clone() Supply {
	s.families = slices.Clone(s.families)
	for i := range s.families {
		s.families[i] = slices.Clone(s.families[i])
	}
	return s
}

// Left returns how many of some new nodes of a pool could get a block of every family.
func (s Supply) Left(pool string, nodes int64) int64 {
	for _, stocks := range s.families {
		var left int64
		for _, stock := range stocks {
			if stock.Serves(pool) {
				left += min(stock.left, nodes)
			}
		}
		nodes = min(nodes, left)
	}
	return nodes
}

// BlockSize returns how many pods the next block for a pool has addresses for, in the family that has the fewest. It is 0 if that is not known.
func (s Supply) BlockSize(pool string) int64 {
	var sizes []int64
	for _, stocks := range s.families {
		if i := slices.IndexFunc(stocks, func(stock stock) bool { return stock.Serves(pool) && stock.left > 0 }); i >= 0 {
			sizes = append(sizes, cidr.PodCapacity(netip.PrefixFrom(stocks[i].Prefix.Addr(), stocks[i].NodeBits)))
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	return slices.Min(sizes)
}

// Take draws blocks for new nodes of a pool, and returns for how many it could.
func (s Supply) Take(pool string, nodes int64) int64 {
	nodes = s.Left(pool, nodes)
	for _, stocks := range s.families {
		owed := nodes
		for i := range stocks {
			if stocks[i].Serves(pool) {
				drawn := min(stocks[i].left, owed)
				stocks[i].left, owed = stocks[i].left-drawn, owed-drawn
			}
		}
	}
	return nodes
}

// Grant adds blocks of every family, which serve every pool once the others are used up.
func (s Supply) Grant(nodes int64) {
	for i := 0; i < len(s.families) && nodes > 0; i++ {
		s.families[i] = append(s.families[i], stock{left: nodes})
	}
}

// Release takes back a node's blocks.
func (s Supply) Release(blocks []netip.Prefix) {
	for _, stocks := range s.families {
		for i := range stocks {
			if slices.ContainsFunc(blocks, func(block netip.Prefix) bool { return cidr.Contains(stocks[i].Prefix, block) }) {
				stocks[i].left++
			}
		}
	}
}

// Scarcest returns the last range that a pool draws on, in the family that has the fewest blocks left for it, and their number.
func (s Supply) Scarcest(pool string) (last Part, left int64) {
	for i, stocks := range s.families {
		var part Part
		var sum int64
		for _, stock := range stocks {
			if stock.Serves(pool) {
				part, sum = stock.Part, sum+min(stock.left, math.MaxInt32)
			} else if part.Name == "" {
				part = stock.Part
			}
		}
		if i == 0 || sum < left {
			last, left = part, sum
		}
	}
	return last, left
}
