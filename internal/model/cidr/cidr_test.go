package cidr_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/internal/model/cidr"
)

func TestFlags(t *testing.T) {
	for _, c := range []struct {
		ranges string
		masks  cidr.Masks
		want   string
	}{
		{"10.244.0.0/16", cidr.Masks{}, "[{10.244.0.0/16 24}]"},
		{" fd00::/48 , 10.244.3.4/16", cidr.Masks{IPv4: 26}, "[{10.244.0.0/16 26} {fd00::/48 64}]"},
		{"10.244.0.0", cidr.Masks{}, "not a range in CIDR notation"},
		{"10.0.0.0/16,10.1.0.0/16", cidr.Masks{}, "more than one range of a family"},
		{"10.0.0.0/16,fd00::/48", cidr.Masks{Plain: 24}, "dual-stack"},
		{"10.0.0.0/16", cidr.Masks{Plain: 24, IPv4: 24}, "cannot be combined"},
		{"10.0.0.0/16", cidr.Masks{IPv6: 64}, "IPv4 only"},
		{"10.0.0.0/25", cidr.Masks{}, "from 25 to 32"},
		{"fd00::/32", cidr.Masks{}, "from 32 to 48"},
	} {
		var ranges []cidr.Range
		prefixes, err := cidr.ParsePair(c.ranges)
		if err == nil {
			ranges, err = c.masks.Cut(prefixes)
		}
		if got := fmt.Sprint(ranges, err); !strings.Contains(got, c.want) {
			t.Errorf("%q with %+v: got %s, want %s", c.ranges, c.masks, got, c.want)
		}
	}
}

func TestCountAgreesWithVisitingEveryBlock(t *testing.T) {
	prefix := rapid.Custom(func(t *rapid.T) netip.Prefix {
		address := netip.AddrFrom4([4]byte{10, 0, rapid.ByteRange(0, 31).Draw(t, "third"), rapid.Byte().Draw(t, "fourth")})
		return netip.PrefixFrom(address, rapid.IntRange(18, 27).Draw(t, "bits")).Masked()
	})
	rapid.Check(t, func(t *rapid.T) {
		taken := rapid.SliceOfN(prefix, 0, 8).Draw(t, "taken")
		var want int64
		for i := range byte(16) {
			if slices.ContainsFunc(taken, netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, i, 0}), 24).Overlaps) {
				want++
			}
		}
		if got := (cidr.Range{Prefix: netip.MustParsePrefix("10.0.0.0/20"), NodeBits: 24}).Count(taken); got != want {
			t.Fatalf("got %d blocks, want %d", got, want)
		}
	})
}
