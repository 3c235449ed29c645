package sieve

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
)

// RecordGaps yields each two consecutive primes of the segment that are further
// apart than longest, and than any two before them.
func (g Segment) RecordGaps(longest uint64) iter.Seq2[uint64, uint64] {
	return func(yield func(p, next uint64) bool) {
		// A short record is beaten too often for a search of empty bytes to find.
		var p uint64
		for next := range g.All() {
			if p > 0 && next-p > longest {
				if longest = next - p; !yield(p, next) {
					return
				}
			}
			if p = next; longest >= 2*Span && p > 5 {
				break
			}
		}
		if p == 0 || longest < 2*Span {
			return
		}
		base := g.First / Span * Span
		for at := int((p - base) / Span); ; {
			// A longer gap holds this many empty bytes.
			at = findEmpty(g.bitmap, at, int(longest/Span)-1)
			below, above := at, at
			for above < len(g.bitmap) && g.byteAt(above) == 0 {
				above++
			}
			if above == len(g.bitmap) {
				return
			}
			for g.byteAt(below) == 0 { // the byte of p ends this
				below--
			}
			p = base + numberAt(uint64(8*below+bits.Len8(g.byteAt(below))-1))
			next := base + numberAt(uint64(8*above+bits.TrailingZeros8(g.byteAt(above))))
			if next-p > longest {
				if longest = next - p; !yield(p, next) {
					return
				}
			}
			at = above
		}
	}
}

// findEmpty returns the index of a zero byte from at on, or else the bitmap's
// length. It passes over no run of n zero bytes that begins at or after at.
func findEmpty(bitmap []byte, at, n int) int {
	// Every such run holds one of these probes.
	probe := min(n/2+1, 8)
	mask, stride := uint64(math.MaxUint64)>>(64-8*probe), n-probe+1
	for ; at < len(bitmap)-8; at += stride {
		if binary.LittleEndian.Uint64(bitmap[at:at+8])&mask == 0 {
			return at
		}
	}
	for ; at < len(bitmap); at++ {
		if bitmap[at] == 0 {
			return at
		}
	}
	return len(bitmap)
}
