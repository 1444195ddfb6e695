// Package ipam derives IPAMAllocations and IPAMRanges.
package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
)

// podSource returns the best source that gives a pod range, and the faults of those passed over.
func podSource(c *model.Cluster) (source model.NetworkSettings, faults []string) {
	for _, s := range c.Network.Sources() {
		if s.Fault != "" {
			faults = append(faults, fmt.Sprintf("ConfigMap kube-system/%s cannot be read: %s", s.Source, s.Fault))
		} else if len(s.Pods) > 0 {
			return s, faults
		}
	}
	return model.NetworkSettings{}, faults
}

// serviceRanges returns the flag's ranges, which are all that kube-controller-manager
// leaves out. Without the flag, or under our own allocator, it returns every service range that the cluster shows.
func serviceRanges(c *model.Cluster) []netip.Prefix {
	sources := c.Network.Sources()
	if flag := sources[0].Services; len(flag) > 0 && !c.Network.Allocator().On {
		return flag
	}
	ranges := c.Network.ServiceCIDRs()
	for _, source := range sources {
		ranges = append(ranges, source.Services...)
	}
	slices.SortFunc(ranges, netip.Prefix.Compare)
	return slices.Compact(ranges)
}

// cut divides the source's ranges into blocks. The mask flags beat a hint's
// masks. kube-proxy knows none, so there the nodes' own blocks tell the size.
func cut(c *model.Cluster, source model.NetworkSettings) ([]cidr.Range, error) {
	masks := cmp.Or(c.Network.Sources()[0].Masks, source.Masks)
	if masks == (cidr.Masks{}) && source.Source == model.KubeProxyConfig {
		for _, prefix := range source.Pods {
			if prefix.Addr().Is4() {
				masks.IPv4 = commonestSize(c, prefix)
			} else {
				masks.IPv6 = commonestSize(c, prefix)
			}
		}
	}
	return masks.Cut(source.Pods)
}

// commonestSize returns the prefix length of most blocks in a range, or 0 if it has none.
func commonestSize(c *model.Cluster, within netip.Prefix) int {
	counts := make([]int, 129)
	for _, block := range c.Network.Overlapping(within) {
		if cidr.Contains(within, block.Prefix) {
			counts[block.Prefix.Bits()]++
		}
	}
	return slices.Index(counts, slices.Max(counts))
}

// unread describes the unread inputs that could change the ranges. A hint matters only where no better source has spoken.
func (v View) unread() []string {
	var inputs []model.Input
	switch source, _ := podSource(v.Cluster); source.Source {
	case "":
		inputs = append(inputs, model.InputKubeadmConfig, model.InputKubeProxyConfig)
	case model.KubeProxyConfig:
		inputs = append(inputs, model.InputKubeadmConfig)
	}
	if len(v.pods) > 0 && (len(v.services) == 0 || v.Network.Allocator().On) {
		inputs = append(inputs, model.InputServiceCIDRs)
	}
	return v.Unread().Among("", inputs...)
}
