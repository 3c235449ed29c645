package sieve

import (
	"encoding/binary"
	"math/bits"
	"sync"
)

// A large prime that hits a bitmap several times need not screen its multiples
// one by one. It takes its cofactors from a list of those that pass the screen.
// Like a hit, a cofactor k stands for the odd number 2k+1.

const (
	// maxRounds is the most odd multiples that a large prime has in a target.
	// largestMedium and nearLimit keep them to about half of it.
	maxRounds = batchHits / lanes
	// cofactorReach is how far from a multiple of screenProduct a prime's cofactors can lie.
	cofactorReach = screenProduct/2 + 2*maxRounds
)

// A cofactorList holds those from −cofactorReach to cofactorReach that are coprime to screenProduct.
type cofactorList struct {
	// ranks[cofactorReach+k] is how many of the values are below k.
	ranks  [2*cofactorReach + 1]uint16
	values [2*cofactorReach*2/5 + lanes]int32
}

var screenedCofactors = sync.OnceValue(func() *cofactorList {
	l, n := new(cofactorList), 0
	for i := range l.ranks {
		k := int32(i - cofactorReach)
		l.ranks[i], l.values[n] = uint16(n), k
		n += oneIf(passesScreen(uint32(2*(k+screenProduct) + 1)))
	}
	return l
})

// listMultiplesPlain does what multiplesPlain does, for primes that are below
// odds. It may write lanes more hits than it returns.
func listMultiplesPlain(hits, primes []uint32, oddsBefore uint64, odds uint32, l *cofactorList) (kept int) {
	for _, p := range primes {
		cofactor := (oddsBefore + uint64(p/2)) / uint64(p)
		first := uint32(cofactor)*p + p/2 - uint32(oddsBefore)
		i := uint32((cofactor+screenProduct/2)%screenProduct) + cofactorReach - screenProduct/2
		values := l.values[l.ranks[i]:l.ranks[i+(odds-first+p-1)/p]]
		base, listed := first-(i-cofactorReach)*p, hits[kept:][:len(values)]
		for j, k := range values {
			listed[j] = base + uint32(k)*p
		}
		kept += len(values)
	}
	return kept
}

const (
	// maxTabled is the largest prime whose cofactors may come from the table.
	// It keeps quotients exact, and the hits just outside a target from wrapping into it.
	maxTabled = 1 << 28
	// tableBits is the most bits of the table that a kernel takes for each prime at once.
	tableBits = 25
)

// A tableWindow is the bits of a table of primes that a kernel takes as cofactors.
// Bit 8·start/p is the first that can take a prime p into a target.
type tableWindow struct {
	table      []byte
	start      uint64 // the position of the target
	odds       uint32 // in the target
	skip, bits uint32 // from that first bit on
}

// tableMultiplesPlain lists in hits, in any order, the products of the primes and
// their cofactors that lie in the target. It may write lanes more hits than it returns.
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
