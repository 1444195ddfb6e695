// Package all lists Headroom's kinds.
package all

import (
	"slices"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/event"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/internal/kinds/staticpodset"
)

// Kinds holds every kind that is derived from the model.
var Kinds = []*kinds.Kind{pool.Kind, ipam.AllocationKind, ipam.RangeKind, intent.Kind, event.Kind, poolset.Kind, staticpodset.Kind}

// Named returns the kind with a plural name, such as "nodepools", or nil.
func Named(plural string) *kinds.Kind {
	if i := slices.IndexFunc(Kinds, func(k *kinds.Kind) bool { return k.Plural == plural }); i >= 0 {
		return Kinds[i]
	}
	return nil
}
