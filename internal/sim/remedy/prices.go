package remedy

import (
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// Prices says what nodes cost an hour.
type Prices struct {
	price.Table
	// Untyped holds the pools whose new nodes are supposed to be of a size that their instance type no longer tells.
	Untyped sets.Set[string]
}

// OfNew returns what some new nodes cost together. It is nil if there are none, or if one has no price.
func (p Prices) OfNew(nodes []world.Taken) *resource.Quantity {
	if len(nodes) == 0 {
		return nil
	}
	total := resource.NewQuantity(0, resource.DecimalSI)
	for _, taken := range nodes {
		labels := taken.Labels
		if p.Untyped.Has(taken.Pool.Name) {
			labels = nil
		}
		cost, priced := p.InPool(taken.Pool.Spec, labels)
		if !priced {
			return nil
		}
		cost.Mul(taken.Nodes)
		total.Add(cost)
	}
	return total
}

// OfMembers returns what some members cost together in a snapshot. It is nil if one has no price.
func (p Prices) OfMembers(s *world.Snapshot, members []*model.Member) *resource.Quantity {
	total := resource.NewQuantity(0, resource.DecimalSI)
	for _, m := range members {
		cost, priced := p.InPool(s.Pool(m.Pool).Spec, m.Labels)
		if !priced {
			return nil
		}
		total.Add(cost)
	}
	return total
}
