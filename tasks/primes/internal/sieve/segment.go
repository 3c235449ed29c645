package sieve

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// A Segment holds the primes from First to Last, inclusive.
type Segment struct {
	First, Last uint64

	bitmap []byte // from the byte of First to the byte of Last
	kernel *kernel
}

// Bitmap returns the segment's own bytes, the first of which has position
// First/Span. It lacks 2, 3 and 5, and bits outside the segment mean nothing.
func (g Segment) Bitmap() []byte { return g.bitmap }

// Clone returns a segment that stays valid. It keeps its bitmap in buffer if there is room.
func (g Segment) Clone(buffer []byte) Segment {
	g.bitmap = append(buffer[:0], g.bitmap...)
	return g
}

// Slice returns the part from first to last, which must lie within the segment.
func (g Segment) Slice(first, last uint64) Segment {
	start := g.First / Span
	return Segment{First: first, Last: last, bitmap: g.bitmap[first/Span-start : last/Span-start+1], kernel: g.kernel}
}

// Chunks cuts the segment into parts whose bitmaps have at most size bytes.
func (g Segment) Chunks(size int) iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		rest := g
		for len(rest.bitmap) > size {
			cut := (rest.First/Span + uint64(size)) * Span
			if !yield(rest.Slice(rest.First, cut-1)) {
				return
			}
			rest = rest.Slice(cut, rest.Last)
		}
		yield(rest)
	}
}

func (g Segment) holds(n uint64) bool { return g.First <= n && n <= g.Last }

// byteAt is byte i of the bitmap, without the bits that lie outside the segment.
func (g *Segment) byteAt(i int) byte {
	b := g.bitmap[i]
	if i == 0 {
		b &= 0xff << residuesBelow(g.First%Span)
	}
	if i == len(g.bitmap)-1 {
		b &^= 0xff << residuesBelow(g.Last%Span+1)
	}
	return b
}

// wordAt is the eight bytes from i on, as byteAt gives them. Those past the end are zero.
func (g *Segment) wordAt(i int) (word uint64) {
	if 0 < i && i+8 < len(g.bitmap) {
		return binary.LittleEndian.Uint64(g.bitmap[i:])
	}
	for j := min(i+8, len(g.bitmap)) - 1; j >= i; j-- {
		word = word<<8 | uint64(g.byteAt(j))
	}
	return word
}

func residuesBelow(n uint64) (count int) {
	for _, residue := range &Residues {
		count += oneIf(residue < n)
	}
	return count
}

// All yields the primes in ascending order.
func (g Segment) All() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for _, p := range [...]uint64{2, 3, 5} {
			if g.holds(p) && !yield(p) {
				return
			}
		}
		base := g.First / Span * Span
		for i := range g.bitmap {
			for left := g.byteAt(i); left != 0; left &= left - 1 {
				if !yield(base + Residues[bits.TrailingZeros8(left)]) {
					return
				}
			}
			base += Span
		}
	}
}

// Backward yields the primes in descending order.
func (g Segment) Backward() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		base := g.Last / Span * Span
		for i := len(g.bitmap) - 1; i >= 0; i-- {
			for left := bits.Reverse8(g.byteAt(i)); left != 0; left &= left - 1 {
				if !yield(base + Residues[7-bits.TrailingZeros8(left)]) {
					return
				}
			}
			base -= Span
		}
		for _, p := range [...]uint64{5, 3, 2} {
			if g.holds(p) && !yield(p) {
				return
			}
		}
	}
}

// split divides the segment for the kernels, which know nothing of 2, 3 and 5
// or of partial bytes. The body is whole bytes, a multiple of grain of them.
// A part that is absent yields no primes.
func (g Segment) split(grain int) (head, body, tail Segment) {
	skip := oneIf(g.First%Span != 0 || g.First == 0)
	size := (len(g.bitmap) - skip - oneIf(g.Last%Span != Span-1)) / grain * grain
	if size <= 0 {
		return g, body, tail
	}
	first := (g.First/Span + uint64(skip)) * Span
	body = g.Slice(first, first+uint64(size)*Span-1)
	if g.First < body.First {
		head = g.Slice(g.First, body.First-1)
	}
	if body.Last < g.Last {
		tail = g.Slice(body.Last+1, g.Last)
	}
	return head, body, tail
}

// Offsets lists the primes in buffer, less base, which must bring them within 32
// bits. The buffer needs room for eight a byte, and 64 more.
func (g Segment) Offsets(buffer []uint32, base uint64) []uint32 {
	head, body, tail := g.split(8)
	list := buffer[:0]
	for p := range head.All() {
		list = append(list, uint32(p-base))
	}
	list = list[:len(list)+g.kernel.extract(buffer[len(list):], body.bitmap, uint32(body.First-base))]
	for p := range tail.All() {
		list = append(list, uint32(p-base))
	}
	return list
}

// extractPlain lists the numbers in a bitmap of whole words, plus base, and returns how many there are.
func extractPlain(dst []uint32, bitmap []byte, base uint32) int {
	n := 0
	for ; len(bitmap) > 0; bitmap, base = bitmap[8:], base+8*Span {
		for left := binary.LittleEndian.Uint64(bitmap); left != 0; left &= left - 1 {
			dst[n] = base + uint32(wordNumbers[bits.TrailingZeros64(left)])
			n++
		}
	}
	return n
}
