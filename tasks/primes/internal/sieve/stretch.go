package sieve

import (
	"encoding/binary"
	"slices"
	"sort"
)

// A stretch is a bitmap that is being sieved, and the primes that it takes.
//
// While they cross it, a set bit marks a composite, since setting a bit takes one
// instruction less than clearing it. finishSegment inverts the bitmap.
type stretch struct {
	bitmap []byte // whole lines, with one to spare
	start  uint64
	// The primes up to near are taken section by section. Those from there to
	// depth would seldom hit a section, and are divided into the whole stretch.
	near, depth uint64
}

// visitStretch sieves the numbers from first to last, and visits them as Range does.
func (s *Sieve) visitStretch(first, last uint64, yield func() error, visit func(Segment) error) error {
	start, size := first/Span, last/Span-first/Span+1
	bitmap, err := s.memory.reserve(wholeLines(size)+lineBytes, yield)
	if err != nil {
		return err
	}
	whole := Segment{First: first, Last: last, bitmap: bitmap[:size], kernel: s.kernel}
	if size <= tinyBytes {
		fill(whole.bitmap)
		if err := testSurvivors(whole.bitmap, start, yield); err != nil {
			return err
		}
		return visit(whole)
	}
	depth := sievingDepth(size, Sqrt(last))
	st := stretch{bitmap: bitmap[:wholeLines(size)], start: start, near: min(depth, nearLimit), depth: depth}
	if err := s.sieveShared(st, yield); err != nil {
		return err
	}
	for g := range whole.Chunks(segmentBytes) {
		if err := s.finishSegment(g, depth, yield); err != nil {
			return err
		}
		s.report(st, 1, depth, float64(g.Last-first)/float64(last-first))
		if err := visit(g); err != nil {
			return err
		}
	}
	return nil
}

// finishSegment turns the composites that the primes up to depth have marked into a bitmap of primes.
func (s *Sieve) finishSegment(g Segment, depth uint64, yield func() error) error {
	start := g.First / Span
	s.kernel.overlay(g.bitmap[:wholeLines(uint64(len(g.bitmap)))], start, patterns(), true)
	fixSmallPrimes(g.bitmap, start, s.primes)
	if depth < Sqrt(g.Last) {
		return testSurvivors(g.bitmap, start, yield)
	}
	return yield()
}

// sieveShared gives each lane an equal share of the work. All but the first
// have only far primes, which they cross off bitmaps of their own.
func (s *Sieve) sieveShared(st stretch, yield func() error) error {
	if s.Lanes < 2 || st.near == st.depth {
		return s.sieveAlone(st, yield)
	}
	for len(s.otherLanes) < s.Lanes-1 {
		s.otherLanes = append(s.otherLanes, &Sieve{kernel: s.kernel})
	}
	size := uint64(len(st.bitmap))
	bound := func(lane int) uint64 {
		cost := (1 + farCost(st.near, st.depth, size)) * float64(lane) / float64(s.Lanes)
		return st.near + uint64(sort.Search(int(st.depth-st.near), func(i int) bool {
			return lane < s.Lanes && 1+farCost(st.near, st.near+uint64(i), size) >= cost
		}))
	}
	err := s.Parallel(s.Lanes, func(lane int, yield func() error) error {
		if lane == 0 {
			return s.sieveAlone(stretch{st.bitmap, st.start, st.near, bound(1)}, yield)
		}
		other := s.otherLanes[lane-1]
		bitmap, err := other.memory.reserve(size, yield)
		if err != nil {
			return err
		}
		for segment := range slices.Chunk(bitmap, segmentBytes) {
			clear(segment)
			if err := yield(); err != nil {
				return err
			}
		}
		return other.crossLarge(bitmap, st.start, bound(lane)+1, bound(lane+1), yield, func(uint64) {})
	})
	for _, other := range s.otherLanes[:s.Lanes-1] {
		for at := uint64(0); at < size && err == nil; at += segmentBytes {
			or(st.bitmap[at:min(at+segmentBytes, size)], other.memory.bytes[at:])
			err = yield()
		}
	}
	return err
}

// or sets the bits of a bitmap of whole words that are set in another.
func or(bitmap, other []byte) {
	order := binary.LittleEndian
	for i := 0; i < len(bitmap); i += 8 {
		order.PutUint64(bitmap[i:], order.Uint64(bitmap[i:])|order.Uint64(other[i:]))
	}
}

func (s *Sieve) sieveAlone(st stretch, yield func() error) error {
	size := uint64(len(st.bitmap))
	if err := s.updateTable(st.start+size, yield); err != nil {
		return err
	}
	section := equalPart(size, sectionBytes)
	mediumLimit := min(st.near, max(minLarge, section/sectionTurns))
	if err := s.extendPrimes(mediumLimit, yield); err != nil {
		return err
	}
	primes := s.primes[:upTo(s.primes, mediumLimit)]
	for from := uint64(0); from < size; from += section {
		to := min(from+section, size)
		if err := s.sieveSection(st.bitmap[from:to], st.start+from, primes, yield); err != nil {
			return err
		}
		if err := s.crossLarge(st.bitmap[from:to], st.start+from, mediumLimit+1, st.near, yield, func(uint64) {}); err != nil {
			return err
		}
		s.report(st, float64(to)/float64(size), st.near, 0)
	}
	return s.crossLarge(st.bitmap, st.start, st.near+1, st.depth, yield, func(p uint64) { s.report(st, 1, p, 0) })
}

// report tells Progress of a stretch that has far primes. They have been crossed
// off up to p, and the near primes and the finish have been over a share of it.
func (s *Sieve) report(st stretch, near float64, p uint64, finished float64) {
	if s.Progress == nil || st.near == st.depth {
		return
	}
	size := uint64(len(st.bitmap))
	done := (near + farCost(st.near, p, size) + finished*finishCost) / (1 + farCost(st.near, st.depth, size) + finishCost)
	s.Progress((st.start + uint64(done*float64(size-lineBytes))) * Span)
}

// fixSmallPrimes corrects a bitmap near zero, where the sieving primes have crossed
// themselves off and nothing has crossed off 1.
func fixSmallPrimes(bitmap []byte, start uint64, primes []medium) {
	if start > sectionLimit/Span {
		return
	}
	set := func(p uint64) {
		if i := p/Span - start; i < uint64(len(bitmap)) {
			bitmap[i] |= 1 << (BitOf(p) % 8)
		}
	}
	for _, group := range &patternPrimes {
		for _, p := range group {
			set(p)
		}
	}
	for _, m := range primes {
		set(uint64(m.prime))
	}
	if start == 0 {
		bitmap[0] &^= 1
	}
}
