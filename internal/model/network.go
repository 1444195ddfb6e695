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

// Network is the part of the model that holds pod and service ranges.
type Network struct {
	flags          NetworkSettings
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

func newNetwork(flags NetworkSettings) Network {
	return Network{
		flags:          flags,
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
	setOrDelete(c.Network.hints, cmp.Or(after, before).Source, after)
	c.networkChanged()
}

// SetServiceCIDR replaces one ServiceCIDR's record.
func (c *Cluster) SetServiceCIDR(before, after *ServiceCIDR) {
	setOrDelete(c.Network.serviceCIDRs, cmp.Or(after, before).Name, after)
	c.networkChanged()
}

// Version returns a number that stays the same while the ranges, and the nodes' blocks and pools, do.
func (n *Network) Version() uint64 { return n.rangesVersion }

func (c *Cluster) rangesChanged() {
	c.Network.rangesVersion++
	c.changes.Ranges.Insert(v1alpha1.DefaultRange).Insert(c.Network.DeclaredRanges()...)
}

// DeclaredRanges returns the names of the declared ranges, sorted.
func (n *Network) DeclaredRanges() []string { return slices.Sorted(maps.Keys(n.declaredRanges)) }

// Allocator is the state of node-ipam-controller.
type Allocator struct {
	On bool
	// Stopped says why it hands out nothing, although it is on.
	Stopped string
}

// SetAllocator replaces the state of node-ipam-controller.
func (c *Cluster) SetAllocator(allocator Allocator) {
	c.Network.allocator = allocator
	c.networkChanged()
}

// Allocator returns the state of node-ipam-controller.
func (n *Network) Allocator() Allocator { return n.allocator }

func (c *Cluster) networkChanged() {
	c.rangesChanged()
	c.changes.Allocations.Insert(slices.Collect(maps.Keys(c.members))...)
}

// trackAddresses keeps the block index in step with a member, and notes whom the change concerns.
func (c *Cluster) trackAddresses(before, after *Member) {
	if before != nil && after != nil && slices.Equal(before.PodCIDRs, after.PodCIDRs) && (before.Strays > 0) == (after.Strays > 0) &&
		(c.Network.strayNodes == 0 || before.UsesOwnRange() == after.UsesOwnRange()) && before.Pool == after.Pool && slices.Equal(before.OVNRanges, after.OVNRanges) {
		return
	}
	unused := c.Network.PodCIDRsUnused()
	c.countAddresses(before, -1)
	c.countAddresses(after, 1)
	c.rangesChanged()
	if unused != c.Network.PodCIDRsUnused() {
		c.networkChanged()
	}
}

// UsesOwnRange reports whether some pod has its address from the node's podCIDRs.
func (m *Member) UsesOwnRange() bool {
	return slices.ContainsFunc(m.Addresses, func(count int64) bool { return count > 0 })
}

func (c *Cluster) countAddresses(m *Member, delta int) {
	if m == nil {
		return
	}
	if m.Strays > 0 {
		c.Network.strayNodes += delta
	}
	for _, prefix := range m.PodCIDRs {
		if delta > 0 {
			c.Network.blocks.ReplaceOrInsert(Block{prefix, m.Name})
		} else {
			c.Network.blocks.Delete(Block{prefix, m.Name})
		}
		size := blockSize{prefix.Addr().BitLen(), prefix.Bits()}
		c.Network.blockSizes[size] += delta
		if c.Network.blockSizes[size] == 0 {
			delete(c.Network.blockSizes, size)
		}
		for _, other := range c.Network.Overlapping(prefix) {
			c.changes.Allocations.Insert(other.Node)
		}
	}
}

// PodCIDRsUnused reports whether pods get addresses although no node has a
// range, as with the AWS VPC plugin. An idle node there is not waiting for one.
func (n *Network) PodCIDRsUnused() bool { return n.strayNodes > 0 && n.blocks.Len() == 0 }

// Overlapping returns the blocks that share an address with prefix, in no order.
func (n *Network) Overlapping(prefix netip.Prefix) []Block {
	var found []Block
	collect := func(from netip.Prefix, belongs func(netip.Prefix) bool) {
		n.blocks.AscendGreaterOrEqual(Block{Prefix: from}, func(b Block) bool {
			if belongs(b.Prefix) {
				found = append(found, b)
			}
			return belongs(b.Prefix)
		})
	}
	for size := range n.blockSizes {
		if size.addressBits == prefix.Addr().BitLen() && size.bits < prefix.Bits() {
			parent := netip.PrefixFrom(prefix.Addr(), size.bits).Masked()
			collect(parent, func(p netip.Prefix) bool { return p == parent })
		}
	}
	collect(prefix, func(p netip.Prefix) bool { return cidr.Contains(prefix, p) })
	return found
}

// Sources returns what the flags say about the cluster's ranges, then the hints, best first.
func (n *Network) Sources() []NetworkSettings {
	sources := []NetworkSettings{n.flags}
	for _, name := range []string{KubeadmConfig, KubeProxyConfig} {
		if hint := n.hints[name]; hint != nil {
			sources = append(sources, *hint)
		}
	}
	return sources
}

// ServiceCIDRs returns the ranges of all ServiceCIDR objects, in no order.
func (n *Network) ServiceCIDRs() []netip.Prefix {
	var prefixes []netip.Prefix
	for _, object := range n.serviceCIDRs {
		prefixes = append(prefixes, object.Prefixes...)
	}
	return prefixes
}
