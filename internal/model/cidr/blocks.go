package cidr

import (
	"cmp"
	"math/big"
	"net/netip"
	"slices"
)

// Range is an address range cut into blocks of one size, numbered from 0.
type Range struct {
	Prefix netip.Prefix
	// NodeBits is the prefix length of a block. It is at most 62 more than the range's.
	NodeBits int
}

// Blocks returns the number of blocks.
func (r Range) Blocks() int64 { return 1 << (r.NodeBits - r.Prefix.Bits()) }

// Span is the blocks from First up to, but not including, End.
type Span struct{ First, End int64 }

// Touched returns the blocks that share an address with prefix.
func (r Range) Touched(prefix netip.Prefix) Span {
	switch {
	case !r.Prefix.Overlaps(prefix):
		return Span{}
	case prefix.Bits() <= r.Prefix.Bits():
		return Span{0, r.Blocks()}
	}
	offset := new(big.Int).Sub(number(prefix.Addr()), number(r.Prefix.Addr()))
	first := offset.Rsh(offset, r.hostBits()).Int64()
	return Span{first, first + 1<<max(r.NodeBits-prefix.Bits(), 0)}
}

func (r Range) hostBits() uint { return uint(r.Prefix.Addr().BitLen() - r.NodeBits) }

func number(addr netip.Addr) *big.Int { return new(big.Int).SetBytes(addr.AsSlice()) }

// Count returns the number of blocks that at least one of the prefixes touches.
func (r Range) Count(prefixes []netip.Prefix) int64 {
	spans := make([]Span, len(prefixes))
	for i, prefix := range prefixes {
		spans[i] = r.Touched(prefix)
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	var count, end int64
	for _, span := range spans {
		count += max(span.End-max(span.First, end), 0)
		end = max(end, span.End)
	}
	return count
}

// Block returns the block with a number.
func (r Range) Block(n int64) netip.Prefix {
	start := new(big.Int).Lsh(big.NewInt(n), r.hostBits())
	address, _ := netip.AddrFromSlice(start.Add(start, number(r.Prefix.Addr())).FillBytes(make([]byte, r.Prefix.Addr().BitLen()/8)))
	return netip.PrefixFrom(address, r.NodeBits)
}

// NextFree returns the first block that nothing is in the way of, from a number on and wrapping round.
// inTheWay returns a prefix that overlaps a block, or an invalid one. The work is one step for each such prefix, however large the range.
func (r Range) NextFree(from int64, inTheWay func(block netip.Prefix) netip.Prefix) (n int64, found bool) {
	for _, span := range []Span{{from, r.Blocks()}, {0, min(from, r.Blocks())}} {
		for n := span.First; n < span.End; {
			obstacle := inTheWay(r.Block(n))
			if !obstacle.IsValid() {
				return n, true
			}
			n = r.Touched(obstacle).End
		}
	}
	return 0, false
}
