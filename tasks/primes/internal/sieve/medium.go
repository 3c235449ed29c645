package sieve

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// A medium prime p need only cross off p·q where q has no smaller factor, and
// its cofactors q form a bitmap too. Byte t of that bitmap is p's turn t: it
// lands in bytes p·t to p·(t+1) of the sieve, at places fixed by p.
//
// Where p³ is beyond the range, q must be prime, and a table of primes leaves
// about a quarter of the work. Otherwise the patterns filter q, which leaves 40%.
// The Table holds the low end of their AND. Any p that it does not reach gets a
// bitmap of its own, a strip.
//
// Nothing is carried from one window of the sieve to the next: a window takes
// the turns that end in it, which two multiplications find.

// Medium primes fall into three bands. Each works in windows that fit a cache
// and are still wide enough for several turns of its largest prime.
const (
	blockBytes   = 32 << 10
	segmentBytes = 512 << 10
	sectionBytes = 8 << 20 // with a few turns more, it stays within 24 bits

	blockLimit   = 6_000
	segmentLimit = 100_000
	sectionLimit = sectionBytes / sectionTurns
	// sectionTurns is the fewest turns that a medium prime has in a section. Any other counts as large.
	sectionTurns = 8

	// segmentStripSpan is how many bytes of the sieve the middle band's strips last for.
	segmentStripSpan = 4 * segmentBytes
	// sectionBatch primes of the last band are crossed between yields.
	sectionBatch = 512
)

// A medium is a medium prime, with what the kernels need to know of it.
type medium struct {
	reciprocal uint64 // 2^64/prime, rounded up
	prime      uint32
	lines      uint16 // the room that its strip takes
	class      uint16 // Residues[class] is prime mod Span
}

func newMedium(p uint64) medium {
	stripSpan := uint64(sectionBytes)
	switch {
	case p <= blockLimit:
		stripSpan = segmentBytes
	case p <= segmentLimit:
		stripSpan = segmentStripSpan
	}
	return medium{
		reciprocal: math.MaxUint64/p + 1,
		prime:      uint32(p),
		lines:      uint16(ceilDiv(stripSpan/p+3, lineBytes)),
		class:      uint16(BitOf(p) % 8),
	}
}

// turn is the turn that covers byte position. It may be the next one if position
// is in the last thirtieth of its turn, but no multiple lies there.
func (m *medium) turn(position uint64) uint64 {
	turn, _ := bits.Mul64(position, m.reciprocal)
	return turn
}

// upTo is how many of the primes are at most limit.
func upTo(primes []medium, limit uint64) int {
	n, _ := slices.BinarySearchFunc(primes, limit+1, func(m medium, p uint64) int { return cmp.Compare(uint64(m.prime), p) })
	return n
}

// A pass is the work of some medium primes in one window of a section.
// Positions count bytes from the number zero.
type pass struct {
	section  []byte // with a line to spare after it
	start    uint64 // the position of section
	from, to uint64 // the window
	extra    uint64 // 1 in the last window, which also takes the turn that leaves the section

	primes []medium // ascending
	// Each prime's cofactors begin with its turn at origin, and lie
	// lines*lineStep bytes before the next prime's. Eight more bytes may be read.
	cofactors []byte
	origin    uint64
	lineStep  uint64
}

// crossPlain carries out a pass.
func crossPlain(w *pass) {
	cofactors := w.cofactors
	for i := range w.primes {
		m := &w.primes[i]
		p, first, end := uint64(m.prime), m.turn(w.from), m.turn(w.to)+w.extra
		crossTurns(w.section, (first*p-w.start)<<(3+bitPoint), p*bitsPerNumber, cofactors[first-m.turn(w.origin):][:end-first])
		cofactors = cofactors[uint64(m.lines)*w.lineStep:]
	}
}

// crossTurns crosses off a prime times its cofactors. In bits of the section, in fixed point,
// their first turn begins at place, which may have wrapped round, and the prime is step.
func crossTurns(section []byte, place, step uint64, cofactors []byte) {
	for done := 0; done < len(cofactors); done += 8 {
		left := binary.LittleEndian.Uint64(cofactors[done:done+8]) & (math.MaxUint64 >> (8 * max(0, done+8-len(cofactors)) & 63))
		for ; left != 0; left &= left - 1 {
			bit := (place + step*uint64(wordNumbers[bits.TrailingZeros64(left)])) >> bitPoint
			if bit/8 < uint64(len(section)) {
				setBit(section, bit)
			}
		}
		place += 8 * Span * step
	}
}

// A band is medium primes that share a size of window.
type band struct {
	dense, stripped, rough, tabled []medium // by the source of their cofactors
	turns                          []Turn   // of the first primes, which are the dense ones
	stripSpan                      uint64   // how many bytes of the sieve the strips last for
	strips                         []byte
	origin                         uint64 // the position at which the strips begin
}

// sourceLimits are the largest primes that take no cofactors, a strip, and the Table's
// rough numbers. The first that fits applies, and any larger prime takes the table of primes.
type sourceLimits struct{ dense, stripped, rough uint64 }

// assign gives the band its primes.
func (b *band) assign(primes []medium, limits sourceLimits, stripSpan uint64) {
	take := func(limit uint64) []medium {
		taken := primes[:upTo(primes, limit)]
		primes = primes[len(taken):]
		return taken
	}
	b.dense, b.stripped, b.rough = take(limits.dense), take(limits.stripped), take(limits.rough)
	b.tabled, b.stripSpan = primes, stripSpan
	for len(b.turns) < len(b.dense) {
		b.turns = append(b.turns, TurnOf(uint64(b.dense[len(b.turns)].prime)))
	}
	lines := uint64(1)
	for _, m := range b.stripped {
		lines += uint64(m.lines)
	}
	b.strips = resize(b.strips, lines*lineBytes)
}

// crossWindow has a band cross off bytes from to to of a section. A section's windows must come in order.
func (s *Sieve) crossWindow(b *band, section []byte, start, from, to uint64) {
	size := uint64(len(section))
	if from%b.stripSpan == 0 {
		b.origin = start + from
		s.fillStrips(b, start+min(from+b.stripSpan, size))
	}
	w := &s.pass
	*w = pass{section: section, start: start, from: start + from, to: start + to}
	if to == size {
		w.extra = 1
	}
	w.primes = b.dense
	crossDense(w, b.turns)
	w.primes, w.cofactors = b.tabled, s.table
	s.kernel.cross(w)
	w.primes, w.cofactors = b.rough, s.rough
	s.kernel.cross(w)
	w.primes, w.cofactors, w.origin, w.lineStep = b.stripped, b.strips, b.origin, lineBytes
	s.kernel.cross(w)
}

func (s *Sieve) fillStrips(b *band, until uint64) {
	strips, all := b.strips, patterns()
	for i := range b.stripped {
		m := &b.stripped[i]
		first := m.turn(b.origin)
		turns := m.turn(until) + 1 - first
		s.kernel.overlay(strips[:wholeLines(turns)], first, all[:stripPatterns(turns)], false)
		strips = strips[int(m.lines)*lineBytes:]
	}
}

// stripPatterns is how many patterns are worth using for a strip. Each
// costs as much for a few turns as for a whole line.
func stripPatterns(turns uint64) uint64 { return min(8+turns/3, uint64(len(patternPrimes))) }

func wholeLines(bytes uint64) uint64 { return ceilDiv(bytes, lineBytes) * lineBytes }

// sieveSection sets, in a section of whole lines, just the bits that the primes
// cross off. They cross themselves off too.
func (s *Sieve) sieveSection(section []byte, start uint64, primes []medium, yield func() error) error {
	size := uint64(len(section))
	tableFrom := s.tableFrom(start + size)
	small, middle := upTo(primes, blockLimit), upTo(primes, segmentLimit)
	blocks, segments, whole := &s.bands[0], &s.bands[1], &s.bands[2]

	limits := sourceLimits{
		dense:    min(s.kernel.denseLimit, max(tableFrom, blockLimit)),
		stripped: min(tableFrom, servesFrom(s.rough, start+size)),
		rough:    tableFrom,
	}
	blocks.assign(primes[:small], limits, segmentBytes)
	segments.assign(primes[small:middle], limits, segmentStripSpan)
	for from := uint64(0); from < size; from += segmentBytes {
		to := min(from+segmentBytes, size)
		for block := from; block < to; block += blockBytes {
			if err := yield(); err != nil {
				return err
			}
			end := min(block+blockBytes, to)
			clear(section[block:end])
			s.crossWindow(blocks, section, start, block, end)
		}
		s.crossWindow(segments, section, start, from, to)
	}
	for batch := range slices.Chunk(primes[middle:], sectionBatch) {
		if err := yield(); err != nil {
			return err
		}
		whole.assign(batch, limits, sectionBytes)
		s.crossWindow(whole, section, start, 0, size)
	}
	return nil
}
