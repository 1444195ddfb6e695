package nodeipam

import (
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
)

// ledger picks blocks. The nodes themselves are the only record of who has which, so nothing
// can leak across a restart. All that it adds is the blocks that the model does not show yet.
type ledger struct {
	// claims is by node name.
	claims map[string]*claim
	// cursors holds where to look next. Like kube-controller-manager, it goes round, so a freed block rests as long as it can.
	cursors map[cidr.Range]int64
	// full holds the ranges in which the last search found nothing.
	full sets.Set[cidr.Range]
	// unsigned holds nodes that got the blocks meant for them, but do not name Headroom as the
	// writer. The host records no writer on an object that has no managedFields.
	unsigned sets.Set[string]
}

// claim is blocks that are meant for one node.
type claim struct {
	node   types.UID
	blocks []netip.Prefix
	// earlier holds blocks that were sent, but that the node should no longer get. That patch may yet land.
	earlier []netip.Prefix
	// sent is set once a patch may have reached the host. The claim then stands until the node shows a range or is gone.
	sent bool
	// taken is set once the host has accepted one, so that no other is sent while the model catches up.
	taken bool
}

func newLedger() *ledger {
	return &ledger{map[string]*claim{}, map[cidr.Range]int64{}, sets.New[cidr.Range](), sets.New[string]()}
}

// claim returns a node's blocks, one of each family, or nil if some family has none left.
func (l *ledger) claim(v ipam.View, m *model.Member) *claim {
	before := l.claims[m.Name]
	if before != nil && (before.taken || stillServed(v, m, before.blocks)) {
		return before
	}
	c, cursors := &claim{node: m.UID}, map[cidr.Range]int64{}
	if before != nil && before.sent {
		c.earlier, c.sent = slices.Concat(before.earlier, before.blocks), true
	}
	for _, parts := range v.Sources() {
		i := slices.IndexFunc(parts, func(part ipam.Part) bool {
			if !part.Serves(m.Pool) || l.full.Has(part.Range) {
				return false
			}
			n, found := part.NextFree(l.cursors[part.Range], func(block netip.Prefix) netip.Prefix { return l.inTheWay(v, block) })
			if !found {
				l.full.Insert(part.Range)
				return false
			}
			c.blocks, cursors[part.Range] = append(c.blocks, part.Block(n)), n+1
			return true
		})
		if i < 0 {
			return nil
		}
	}
	maps.Copy(l.cursors, cursors)
	l.claims[m.Name] = c
	return c
}

// stillServed reports whether blocks that were picked for a node are still free, and in ranges that serve it.
func stillServed(v ipam.View, m *model.Member, blocks []netip.Prefix) bool {
	parts := slices.Concat(v.Sources()...)
	return !slices.ContainsFunc(blocks, func(block netip.Prefix) bool {
		return v.InTheWay(block).IsValid() || !slices.ContainsFunc(parts, func(part ipam.Part) bool {
			return part.Serves(m.Pool) && part.NodeBits == block.Bits() && cidr.Contains(part.Prefix, block)
		})
	})
}

func (l *ledger) inTheWay(v ipam.View, block netip.Prefix) netip.Prefix {
	if held := v.InTheWay(block); held.IsValid() {
		return held
	}
	for _, c := range l.claims {
		if i := slices.IndexFunc(c.blocks, block.Overlaps); i >= 0 {
			return c.blocks[i]
		}
		if i := slices.IndexFunc(c.earlier, block.Overlaps); i >= 0 {
			return c.earlier[i]
		}
	}
	return netip.Prefix{}
}

// settle drops a node's claim if the model now tells the whole story, and reports whether it did. m may be nil.
func (l *ledger) settle(name string, m *model.Member) bool {
	c := l.claims[name]
	if c == nil || m != nil && m.UID == c.node && len(m.PodCIDRs) == 0 {
		return false
	}
	if m != nil && m.UID == c.node && !m.RangedByHeadroom && slices.Contains(slices.Concat(c.blocks, c.earlier), m.PodCIDRs[0]) {
		l.unsigned.Insert(name)
	}
	l.drop(name)
	return true
}

func (l *ledger) drop(name string) {
	delete(l.claims, name)
	clear(l.full)
}
