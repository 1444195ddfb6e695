package cidr

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// kube-controller-manager's defaults and limit.
const (
	defaultMaskIPv4 = 24
	defaultMaskIPv6 = 64
	maxBlockBitsV6  = 16
)

// Masks holds the three --node-cidr-mask-size flags. Zero is unset.
type Masks struct{ Plain, IPv4, IPv6 int }

// ParsePair reads a comma-separated value with at most one range for each
// family, and returns IPv4 first. An empty value gives none.
func ParsePair(text string) ([]netip.Prefix, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var prefixes []netip.Prefix
	for part := range strings.SplitSeq(text, ",") {
		prefix, err := Parse(part)
		if err != nil {
			return nil, err
		}
		prefixes = append(prefixes, prefix)
	}
	if len(prefixes) > 2 || len(prefixes) == 2 && Family(prefixes[0]) == Family(prefixes[1]) {
		return nil, fmt.Errorf("%q has more than one range of a family: give one range, or one IPv4 and one IPv6 range", text)
	}
	slices.SortFunc(prefixes, netip.Prefix.Compare)
	return prefixes, nil
}

// Validate finds the faults that do not depend on the ranges.
func (m Masks) Validate() error {
	var faults []error
	if m.Plain != 0 && (m.IPv4 != 0 || m.IPv6 != 0) {
		faults = append(faults, errors.New("--node-cidr-mask-size cannot be combined with "+
			"--node-cidr-mask-size-ipv4 or --node-cidr-mask-size-ipv6: keep only the flags that name a family"))
	}
	for _, mask := range []struct {
		suffix     string
		size, most int
	}{{"", m.Plain, 128}, {"-ipv4", m.IPv4, 32}, {"-ipv6", m.IPv6, 128}} {
		if mask.size < 0 || mask.size > mask.most {
			faults = append(faults, fmt.Errorf("--node-cidr-mask-size%s is %d: give a prefix length from 1 to %d", mask.suffix, mask.size, mask.most))
		}
	}
	return errors.Join(faults...)
}

// Cut applies the masks to the result of ParsePair, with kube-controller-manager's
// defaults and refusals.
func (m Masks) Cut(prefixes []netip.Prefix) ([]Range, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	switch {
	case len(prefixes) == 2 && m.Plain != 0:
		return nil, errors.New("--node-cidr-mask-size cannot be used with a dual-stack range: " +
			"use --node-cidr-mask-size-ipv4 and --node-cidr-mask-size-ipv6")
	case len(prefixes) == 1 && prefixes[0].Addr().Is4() && m.IPv6 != 0:
		return nil, fmt.Errorf("--node-cidr-mask-size-ipv6 is set, but %s is IPv4 only: remove the flag or add an IPv6 range", prefixes[0])
	case len(prefixes) == 1 && prefixes[0].Addr().Is6() && m.IPv4 != 0:
		return nil, fmt.Errorf("--node-cidr-mask-size-ipv4 is set, but %s is IPv6 only: remove the flag or add an IPv4 range", prefixes[0])
	}
	var ranges []Range
	for _, prefix := range prefixes {
		bits, most := cmp.Or(m.Plain, m.IPv4, defaultMaskIPv4), 32
		if prefix.Addr().Is6() {
			bits, most = cmp.Or(m.Plain, m.IPv6, defaultMaskIPv6), min(prefix.Bits()+maxBlockBitsV6, 128)
		}
		if bits < prefix.Bits() || bits > most {
			return nil, fmt.Errorf("a node mask of /%d does not suit the range %s: set --node-cidr-mask-size-%s from %d to %d",
				bits, prefix, strings.ToLower(string(Family(prefix))), prefix.Bits(), most)
		}
		ranges = append(ranges, Range{Prefix: prefix, NodeBits: bits})
	}
	return ranges, nil
}

// Divide cuts a declared range into blocks. nodeBits may be nil, for the family's default.
func Divide(prefix netip.Prefix, nodeBits *int32) (Range, error) {
	bits := defaultMaskIPv4
	if nodeBits != nil {
		bits = int(*nodeBits)
	} else if prefix.Addr().Is6() {
		bits = defaultMaskIPv6
	}
	// A block needs room for a pod, and the number of blocks must fit in 63 bits.
	if most := min(prefix.Addr().BitLen()-2, prefix.Bits()+62); bits < prefix.Bits() || bits > most {
		return Range{}, fmt.Errorf("must be from %d to %d for the range %s, and is %d", prefix.Bits(), most, prefix, bits)
	}
	return Range{prefix, bits}, nil
}
