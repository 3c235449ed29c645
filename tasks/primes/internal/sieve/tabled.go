package sieve

import (
	"encoding/binary"
	"math/bits"
)

// A large prime p whose cube is beyond the range need only cross off its products
// with other primes. Where the table holds those, that is about a quarter of what passes the filter.

const (
	// maxTabled is the largest prime whose cofactors may come from the table.
	// It keeps quotients exact, and the hits just outside a target from wrapping into it.
	maxTabled = 1 << 28
	// tableBits is the most bits of the table that a kernel takes for each prime at once.
	tableBits = 25
)

// A tableWindow says which bits of a table of primes a kernel takes as the cofactors of
// a prime p. Bit 8·start/p is the first whose product with p can lie in the target.
type tableWindow struct {
	table      []byte
	start      uint64 // the position of the target
	odds       uint32 // in the target
	skip, bits uint32 // how many to pass over from that first bit, and how many to take then
}

// tableMultiplesPlain lists in hits, in any order, the products of the primes and
// their cofactors that lie in the target. It may write vectorLanes more hits than it returns.
func tableMultiplesPlain(hits, primes []uint32, w *tableWindow) (kept int) {
	before := uint32(w.start * oddsPerByte)
	for _, p := range primes {
		first := 8*w.start/uint64(p) + uint64(w.skip)
		left := binary.LittleEndian.Uint32(w.table[first/8:]) >> (first % 8) & (1<<w.bits - 1)
		for ; left != 0; left &= left - 1 {
			cofactor := numberAt(first + uint64(bits.TrailingZeros32(left)))
			hits[kept] = uint32(uint64(p)*cofactor/2) - before
			kept += oneIf(hits[kept] < w.odds)
		}
	}
	return kept
}
