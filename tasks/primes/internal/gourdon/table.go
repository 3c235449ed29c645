package gourdon

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

const (
	// blockBytes of a bitmap are counted at once.
	blockBytes = 256
	// spareBytes may be read past the last place of a table.
	spareBytes = 256

	// batchSize bounds the divisors of one call of a kernel, so that sums of counts fit in 32 bits.
	batchSize = 2048
	// maxTableBytes keeps the places that a kernel meets exact in single precision.
	maxTableBytes = 256 << 10
	// spareDivisors may be read or written past the end of a batch.
	spareDivisors = 64
)

// A table is a bitmap in the sieve's layout that can be counted up to any place at once.
type table struct {
	start  uint64 // the first place, a multiple of sieve.Span
	bitmap []byte
	counts []uint32 // of the bits up to the end of each word
}

// tableBytes is the size of a table's bitmap when size bytes of it are in use.
func tableBytes(size int) int { return (size + spareBytes + blockBytes - 1) / blockBytes * blockBytes }

// reset makes room for size bytes, with any content, and clears the spare ones.
func (t *table) reset(start uint64, size int) {
	t.start, t.bitmap = start, resize(t.bitmap, tableBytes(size))
	t.counts = resize(t.counts, len(t.bitmap)/8)
	clear(t.bitmap[size:])
}

// total is the number of bits set.
func (t *table) total() uint64 { return uint64(t.counts[len(t.counts)-1]) }

// residuesUpTo counts the sieve.Residues up to each number.
const residuesUpTo = "\x00\x01\x01\x01\x01\x01\x01\x02\x02\x02\x02\x03\x03\x04\x04\x04\x04\x05\x05\x06\x06\x06\x06\x07\x07\x07\x07\x07\x07\x08"

// position is how many bits lie up to and including place v.
func (t *table) position(v uint64) uint64 {
	offset := uint32(v - t.start)
	return uint64(offset/sieve.Span*8 + uint32(residuesUpTo[offset%sieve.Span]))
}

// before counts the bits set before a position.
func (t *table) before(bit uint64) uint64 {
	word := binary.LittleEndian.Uint64(t.bitmap[bit/64*8:])
	return uint64(t.counts[bit/64]) - uint64(bits.OnesCount64(word>>(bit%64)))
}

// rank counts the bits set up to and including place v.
func (t *table) rank(v uint64) uint64 { return t.before(t.position(v)) }

// accumulatePlain fills in the counts of a bitmap of whole blocks.
func accumulatePlain(counts []uint32, bitmap []byte) {
	total := 0
	for ; len(counts) >= 4 && len(bitmap) >= 32; counts, bitmap = counts[4:], bitmap[32:] {
		a := total + bits.OnesCount64(binary.LittleEndian.Uint64(bitmap))
		b := a + bits.OnesCount64(binary.LittleEndian.Uint64(bitmap[8:]))
		c := b + bits.OnesCount64(binary.LittleEndian.Uint64(bitmap[16:]))
		total = c + bits.OnesCount64(binary.LittleEndian.Uint64(bitmap[24:]))
		counts[0], counts[1], counts[2], counts[3] = uint32(a), uint32(b), uint32(c), uint32(total)
	}
}

// ranksPlain sums the ranks of n/m over a batch of ascending divisors m. The
// table has at most maxTableBytes in use. Neither its start nor its width times m is above 2^52.
func ranksPlain(t *table, n uint64, divisors []uint32) (sum uint64) {
	var room [128]uint32
	for batch := range slices.Chunk(divisors, len(room)) {
		offsets := room[:len(batch)]
		divide(offsets, n, t.start, batch)
		sum += t.sumRanks(offsets, bitsAbove())
	}
	return sum
}

// divide sets each offset to n/m − start, which is exact in floating point.
// Inlined, it would run out of registers.
//
//go:noinline
func divide(offsets []uint32, n, start uint64, divisors []uint32) {
	for i, m := range divisors[:len(offsets)] {
		offsets[i] = uint32(int64(float64(int64(n-start*uint64(m))) / float64(m)))
	}
}

// sumRanks is the sum of rank over places that are given as offsets from the start.
func (t *table) sumRanks(offsets []uint32, above *[256]uint64) (sum uint64) {
	for _, offset := range offsets {
		word := uint64(offset) * (1<<32/wordSpan + 1) >> 32
		later := binary.LittleEndian.Uint64(t.bitmap[8*word:8*word+8]) & above[uint8(uint64(offset)-word*wordSpan)]
		sum += uint64(t.counts[word]) - uint64(bits.OnesCount64(later))
	}
	return sum
}

// wordSpan is how many places a word covers.
const wordSpan = 8 * sieve.Span

// bitsAbove holds, for each place in a word, a mask of the later ones.
var bitsAbove = sync.OnceValue(func() *[256]uint64 {
	masks := new([256]uint64)
	for v := range uint64(wordSpan) {
		masks[v] = math.MaxUint64 << new(table).position(v)
	}
	return masks
})

// resize returns n items with any content, reusing old if it can.
func resize[T any](old []T, n int) []T {
	if cap(old) < n {
		return make([]T, n)
	}
	return old[:n]
}
