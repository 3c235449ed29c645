package sieve

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

// The multiples of a prime p repeat every p bytes of a bitmap, and those of
// several primes at their product. So the smallest primes are never crossed
// off: a bitmap is ANDed with a few ready-made patterns instead.

// patternPrimes holds the primes of each pattern. The first patterns remove
// the most, and later ones pair small with large to keep the periods short.
var patternPrimes = [...][]uint64{
	{7, 11, 13}, {17, 19, 23}, {29, 31}, {37, 41}, {43, 47}, {53, 59}, {61, 67}, {71, 73},
	{79, 199}, {83, 197}, {89, 193}, {97, 191}, {101, 181}, {103, 179}, {107, 173},
	{109, 167}, {113, 163}, {127, 157}, {131, 151}, {137, 139}, {149, 211},
}

const (
	patternLimit = 211  // the patterns cover every prime up to this
	lineBytes    = 64   // an overlay is a whole number of these
	runBytes     = 1024 // the most that is read from one place in a pattern
)

// A pattern is the start of a bitmap that lacks the multiples of a few primes.
type pattern struct {
	bitmap     []byte
	period     uint64
	reciprocal uint64 // 2^64/period, rounded down
}

// phase is a place in the pattern that looks like byte position of an endless
// bitmap. As position is below 2^64/Span, it is at most period/Span past the period.
func (p *pattern) phase(position uint64) uint64 {
	periods, _ := bits.Mul64(position, p.reciprocal)
	return position - periods*p.period
}

var patterns = sync.OnceValue(func() []pattern {
	all := make([]pattern, len(patternPrimes))
	for i, primes := range patternPrimes {
		all[i] = newPattern(primes)
	}
	return all
})

func newPattern(primes []uint64) pattern {
	period := uint64(1)
	for _, p := range primes {
		period *= p
	}
	bitmap := make([]byte, period+period/Span+1+runBytes)
	fill(bitmap)
	for _, p := range primes {
		for _, q := range Residues {
			bit := BitOf(p * q)
			for i := bit / 8; i < uint64(len(bitmap)); i += p {
				bitmap[i] &^= 1 << (bit % 8)
			}
		}
	}
	return pattern{bitmap: bitmap, period: period, reciprocal: ^uint64(0) / period}
}

// fill sets every bit.
func fill(bitmap []byte) {
	bitmap[0] = 0xff
	for done := 1; done < len(bitmap); done *= 2 {
		copy(bitmap[done:], bitmap[:done])
	}
}

// overlayPlain sets dst, a whole number of lines, to the AND of the patterns from
// byte position on. If crossed is true, it leaves out the bits that were set in dst.
func overlayPlain(dst []byte, position uint64, patterns []pattern, crossed bool) {
	if !crossed {
		clear(dst)
	}
	var room [len(patternPrimes)]*[runBytes]byte
	runs := room[:len(patterns)]
	for run := range slices.Chunk(dst, runBytes) {
		for i := range runs {
			p := &patterns[i]
			runs[i] = (*[runBytes]byte)(p.bitmap[p.phase(position):])
		}
		intersect(run, runs)
		position += runBytes
	}
}

// intersect overlays dst with the runs, a line at a time.
func intersect(dst []byte, runs []*[runBytes]byte) {
	for at := 0; at <= runBytes-lineBytes && at < len(dst); at += lineBytes {
		line := (*[lineBytes]byte)(dst[at:])
		a, b, c, d, e, f, g, h := intersectLine(runs, at)
		order := binary.LittleEndian
		order.PutUint64(line[0:], a&^order.Uint64(line[0:]))
		order.PutUint64(line[8:], b&^order.Uint64(line[8:]))
		order.PutUint64(line[16:], c&^order.Uint64(line[16:]))
		order.PutUint64(line[24:], d&^order.Uint64(line[24:]))
		order.PutUint64(line[32:], e&^order.Uint64(line[32:]))
		order.PutUint64(line[40:], f&^order.Uint64(line[40:]))
		order.PutUint64(line[48:], g&^order.Uint64(line[48:]))
		order.PutUint64(line[56:], h&^order.Uint64(line[56:]))
	}
}

// intersectLine returns the words of a line. By itself it has the registers for them all.
func intersectLine(runs []*[runBytes]byte, at int) (a, b, c, d, e, f, g, h uint64) {
	order := binary.LittleEndian
	a, b, c, d, e, f, g, h = ^a, ^b, ^c, ^d, ^e, ^f, ^g, ^h
	at &= runBytes - lineBytes
	for _, run := range runs {
		line := (*[lineBytes]byte)(run[at:])
		a, b, c, d = a&order.Uint64(line[0:]), b&order.Uint64(line[8:]), c&order.Uint64(line[16:]), d&order.Uint64(line[24:])
		e, f, g, h = e&order.Uint64(line[32:]), f&order.Uint64(line[40:]), g&order.Uint64(line[48:]), h&order.Uint64(line[56:])
	}
	return a, b, c, d, e, f, g, h
}
