package sieve

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// A k-tuplet is k primes that lie as close together as k large primes can. In a
// bitmap it is k set bits in a row. Twins end at one of upperTwins, and longer
// tuplets lie within a byte's tupletBits.

// The sizes that a tuplet may have.
const (
	MinTuplet = 2
	MaxTuplet = 6
)

// tupletBits marks, in every byte, the residues that a k-tuplet can have, for k above 2.
func tupletBits(k int) uint64 {
	if k == 4 {
		return 0x3c3c3c3c3c3c3c3c // 11 to 19
	}
	return 0x7e7e7e7e7e7e7e7e // 7 to 23
}

// IsTuplet reports whether some consecutive primes, MinTuplet to MaxTuplet of them, are a tuplet.
func IsTuplet(primes []uint64) bool {
	k := len(primes)
	diameter := [...]uint64{2: 2, 3: 6, 4: 8, 5: 12, 6: 16}[k]
	// 3, 5, 7, 11 has the right diameter, but in a pattern that cannot recur.
	return primes[k-1]-primes[0] == diameter && (k == 2 || primes[0] > 3)
}

// tupletEnds marks the last bit of each k-tuplet in a word, given the word before it.
func tupletEnds(word, previous uint64, k int) uint64 {
	if k == 2 {
		return word & (word<<1 | previous>>63) & upperTwins
	}
	return runEnds(word&tupletBits(k), k)
}

// runEnds marks the last of every k set bits in a row, for k from 3 to 6.
func runEnds(word uint64, k int) uint64 {
	pairs := word & (word << 1)
	return pairs & (pairs << ((k - 2) / 2 & 63)) & (pairs << ((k - 2) & 63))
}

// Tuplets yields, in order, the k-tuplets that lie wholly in the segment. It reuses the slice.
func (g Segment) Tuplets(k int) iter.Seq[[]uint64] {
	return func(yield func([]uint64) bool) {
		// The bitmap lacks 3 and 5.
		for small := []uint64{3, 5, 7, 11, 13, 17, 19}; small[0] <= 5; small = small[1:] {
			if g.holds(small[0]) && g.holds(small[k-1]) && IsTuplet(small[:k]) && !yield(small[:k]) {
				return
			}
		}
		base, tuplet, previous := g.First/Span*Span, make([]uint64, k), uint64(0)
		for at := 0; at < len(g.bitmap); at += 8 {
			word := g.wordAt(at)
			for ends := tupletEnds(word, previous, k); ends != 0; ends &= ends - 1 {
				first := 8*at + bits.TrailingZeros64(ends) - (k - 1)
				for i := range tuplet {
					tuplet[i] = base + numberAt(uint64(first+i))
				}
				if !yield(tuplet) {
					return
				}
			}
			previous = word
		}
	}
}

// CountTuplets is how many Tuplets yields, for k above 2. A [Tally] has the twins.
func (g Segment) CountTuplets(k int) (count uint64) {
	head, body, tail := g.split(lineBytes)
	for _, edge := range [...]Segment{head, tail} {
		for range edge.Tuplets(k) {
			count++
		}
	}
	return count + g.kernel.countTuplets(body.bitmap, k, tupletBits(k))
}

// countTupletsPlain counts the runs of k set bits among a tupletBits mask, in a bitmap of whole lines.
func countTupletsPlain(bitmap []byte, k int, mask uint64) (count uint64) {
	for ; len(bitmap) >= 8; bitmap = bitmap[8:] {
		count += uint64(bits.OnesCount64(runEnds(binary.LittleEndian.Uint64(bitmap)&mask, k)))
	}
	return count
}
