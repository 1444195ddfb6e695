package model

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/google/btree"

	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Block is one of a node's pod ranges.
type Block struct {
	Prefix netip.Prefix
	Node   string
}

// network is the part of Cluster that holds pod and service ranges.
type network struct {
	hints          map[string]*NetworkSettings
	serviceCIDRs   map[string]*ServiceCIDR
	declaredRanges map[string]Stored[Declaration[v1alpha1.IPAMRange]]
	// pluginRanges is by node.
	pluginRanges index[string, *PluginRanges]
	allocator    Allocator
	// blocks is ordered by address, so the blocks inside a range are neighbours.
	blocks *btree.BTreeG[Block]
	// blockSizes counts blocks by their family and prefix length.
	blockSizes map[blockSize]int
	// strayNodes counts the nodes with pod addresses outside their ranges.
	strayNodes int
	// rangesVersion counts the changes to what is left of the ranges.
	rangesVersion uint64
}

type blockSize struct{ addressBits, bits int }

func newNetwork() network {
	return network{
		hints:          map[string]*NetworkSettings{},
		serviceCIDRs:   map[string]*ServiceCIDR{},
		declaredRanges: map[string]Stored[Declaration[v1alpha1.IPAMRange]]{},
		pluginRanges:   index[string, *PluginRanges]{},
		blockSizes:     map[blockSize]int{},
		blocks: btree.NewG(16, func(a, b Block) bool {
			return cmp.Or(a.Prefix.Addr().Compare(b.Prefix.Addr()),
				cmp.Compare(a.Prefix.Bits(), b.Prefix.Bits()), cmp.Compare(a.Node, b.Node)) < 0
		}),
	}
}

// SetHint replaces what one ConfigMap says about the cluster's ranges.
func (c *Cluster) SetHint(before, after *NetworkSettings) {
	setOrDelete(c.hints, cmp.Or(after, before).Source, after)
	c.networkChanged()
}

// SetServiceCIDR replaces one ServiceCIDR's record.
func (c *Cluster) SetServiceCIDR(before, after *ServiceCIDR) {
	setOrDelete(c.serviceCIDRs, cmp.Or(after, before).Name, after)
	c.networkChanged()
}

// RangesVersion returns a number that stays the same while the ranges, and the nodes' blocks and pools, do.
func (c *Cluster) RangesVersion() uint64 { return c.rangesVersion }

func (c *Cluster) rangesChanged() {
	c.rangesVersion++
	c.changes.Ranges.Insert(v1alpha1.DefaultRange).Insert(c.DeclaredRanges()...)
}

// DeclaredRanges returns the names of the declared ranges, sorted.
func (c *Cluster) DeclaredRanges() []string { return slices.Sorted(maps.Keys(c.declaredRanges)) }

// Allocator is the state of node-ipam-controller.
type Allocator struct {
	On bool
	// Stopped says why it hands out nothing, although it is on.
	Stopped string
}

// SetAllocator replaces the state of node-ipam-controller.
func (c *Cluster) SetAllocator(allocator Allocator) {
	c.allocator = allocator
	c.networkChanged()
}

// Allocator returns the state of node-ipam-controller.
func (c *Cluster) Allocator() Allocator { return c.allocator }

func (c *Cluster) networkChanged() {
	c.rangesChanged()
	c.changes.Allocations.Insert(slices.Collect(maps.Keys(c.members))...)
}

// trackAddresses keeps the block index in step with a member, and notes whom the change concerns.
func (c *Cluster) trackAddresses(before, after *Member) {
	if before != nil && after != nil && slices.Equal(before.PodCIDRs, after.PodCIDRs) && (before.Strays > 0) == (after.Strays > 0) &&
		before.Pool == after.Pool && slices.Equal(before.OVNRanges, after.OVNRanges) {
		return
	}
	unused := c.PodCIDRsUnused()
	c.countAddresses(before, -1)
	c.countAddresses(after, 1)
	c.rangesChanged()
	if unused != c.PodCIDRsUnused() {
		c.networkChanged()
	}
}

func (c *Cluster) countAddresses(m *Member, delta int) {
	if m == nil {
		return
	}
	if m.Strays > 0 {
		c.strayNodes += delta
	}
	for _, prefix := range m.PodCIDRs {
		if delta > 0 {
			c.blocks.ReplaceOrInsert(Block{prefix, m.Name})
		} else {
			c.blocks.Delete(Block{prefix, m.Name})
		}
		size := blockSize{prefix.Addr().BitLen(), prefix.Bits()}
		c.blockSizes[size] += delta
		if c.blockSizes[size] == 0 {
			delete(c.blockSizes, size)
		}
		for _, other := range c.Overlapping(prefix) {
			c.changes.Allocations.Insert(other.Node)
		}
	}
}

// PodCIDRsUnused reports whether pods get addresses although no node has a
// range, as with the AWS VPC plugin. An idle node there is not waiting for one.
func (c *Cluster) PodCIDRsUnused() bool { return c.strayNodes > 0 && c.blocks.Len() == 0 }

// Overlapping returns the blocks that share an address with prefix, in no order.
func (c *Cluster) Overlapping(prefix netip.Prefix) []Block {
	var found []Block
	collect := func(from netip.Prefix, belongs func(netip.Prefix) bool) {
		c.blocks.AscendGreaterOrEqual(Block{Prefix: from}, func(b Block) bool {
			if belongs(b.Prefix) {
				found = append(found, b)
			}
			return belongs(b.Prefix)
		})
	}
	for size := range c.blockSizes {
		if size.addressBits == prefix.Addr().BitLen() && size.bits < prefix.Bits() {
			parent := netip.PrefixFrom(prefix.Addr(), size.bits).Masked()
			collect(parent, func(p netip.Prefix) bool { return p == parent })
		}
	}
	collect(prefix, func(p netip.Prefix) bool { return cidr.Contains(prefix, p) })
	return found
}

// NetworkSources returns what the flags say about the cluster's ranges, then the hints, best first.
func (c *Cluster) NetworkSources() []NetworkSettings {
	sources := []NetworkSettings{c.settings.Network}
	for _, name := range []string{KubeadmConfig, KubeProxyConfig} {
		if hint := c.hints[name]; hint != nil {
			sources = append(sources, *hint)
		}
	}
	return sources
}

// ServiceCIDRs returns the ranges of all ServiceCIDR objects, in no order.
func (c *Cluster) ServiceCIDRs() []netip.Prefix {
	var prefixes []netip.Prefix
	for _, object := range c.serviceCIDRs {
		prefixes = append(prefixes, object.Prefixes...)
	}
	return prefixes
}
