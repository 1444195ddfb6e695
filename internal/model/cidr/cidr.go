// Package cidr does the arithmetic of cutting address ranges into node blocks.
package cidr

import (
	"fmt"
	"math"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	netutils "k8s.io/utils/net"
)

// Parse reads a range as Kubernetes does: host bits and leading zeros are accepted.
func Parse(text string) (netip.Prefix, error) {
	_, network, err := netutils.ParseCIDRSloppy(strings.TrimSpace(text))
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%q is not a range in CIDR notation, such as 10.244.0.0/16", text)
	}
	return netip.ParsePrefix(network.String())
}

// ParseValid returns those of the ranges that parse.
func ParseValid(texts []string) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, text := range texts {
		if prefix, err := Parse(text); err == nil {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// Strings formats ranges.
func Strings(prefixes []netip.Prefix) []string {
	var texts []string
	for _, prefix := range prefixes {
		texts = append(texts, prefix.String())
	}
	return texts
}

// Family returns a range's address family.
func Family(prefix netip.Prefix) corev1.IPFamily {
	if prefix.Addr().Is4() {
		return corev1.IPv4Protocol
	}
	return corev1.IPv6Protocol
}

// Contains reports whether all of inner lies in outer.
func Contains(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

// PodCapacity returns how many pod addresses host-local IPAM finds in a node's
// range, up to the largest int64.
func PodCapacity(prefix netip.Prefix) int64 {
	hostBits := prefix.Addr().BitLen() - prefix.Bits()
	switch {
	case hostBits < 2:
		return 0
	case hostBits >= 63:
		return math.MaxInt64
	case prefix.Addr().Is4():
		return 1<<hostBits - 3
	default:
		return 1<<hostBits - 2
	}
}
