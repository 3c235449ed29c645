package sieve

import (
	"encoding/binary"
	"slices"
	"sort"
)

// A stretch is a bitmap that is being sieved, and the primes that it takes.
//
// While they cross it, a set bit is a composite, as it takes one instruction
// less to set a bit than to clear it. The last step turns that round.
type stretch struct {
	bitmap []byte // whole lines, with one to spare
	start  uint64
	// The primes up to near are taken section by section. Those from there to
	// depth would seldom hit a section, and are divided into the whole stretch.
	near, depth uint64
}

// visitStretch sieves the numbers from first to last, which are size bytes from position start on.
func (s *Sieve) visitStretch(start, size, first, last uint64, yield func() error, visit func(Segment) error) error {
	bitmap, err := s.memory.reserve(wholeLines(size)+lineBytes, yield)
	if err != nil {
		return err
	}
	root := Sqrt(last)
	st := stretch{bitmap: bitmap[:wholeLines(size)], start: start, depth: sievingDepth(size, root)}
	st.near = min(st.depth, nearLimit)
	tiny := size <= tinyBytes
	if !tiny {
		if err := s.sieveShared(st, yield); err != nil {
			return err
		}
	}
	whole := Segment{First: first, Last: last, bitmap: bitmap[:size], kernel: s.kernel}
	for g := range whole.Chunks(segmentBytes) {
		position := g.First / Span
		if tiny {
			fill(g.bitmap)
		} else {
			s.kernel.overlay(g.bitmap[:wholeLines(uint64(len(g.bitmap)))], position, patterns(), true)
			restore(g.bitmap, position, s.primes)
		}
		if tiny || st.depth < root {
			err = testSurvivors(g.bitmap, position, yield)
		} else {
			err = yield()
		}
		if err != nil {
			return err
		}
		if err := visit(g); err != nil {
			return err
		}
	}
	return nil
}

// sieveShared gives each lane an equal share of the work. All but the first
// have only far primes, which they cross off bitmaps of their own.
func (s *Sieve) sieveShared(st stretch, yield func() error) error {
	if s.Lanes < 2 || st.near == st.depth {
		return s.sieveAlone(st, yield)
	}
	for len(s.partners) < s.Lanes-1 {
		s.partners = append(s.partners, &Sieve{kernel: s.kernel})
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
		partner := s.partners[lane-1]
		bitmap, err := partner.memory.reserve(size, yield)
		if err != nil {
			return err
		}
		for segment := range slices.Chunk(bitmap, segmentBytes) {
			clear(segment)
			if err := yield(); err != nil {
				return err
			}
		}
		return partner.crossLarge(bitmap, st.start, bound(lane)+1, bound(lane+1), yield, func(uint64) {})
	})
	for _, partner := range s.partners[:s.Lanes-1] {
		for at := uint64(0); at < size && err == nil; at += segmentBytes {
			or(st.bitmap[at:min(at+segmentBytes, size)], partner.memory.bytes[at:])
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
	mediumLimit := min(st.near, largestMedium(section))
	if err := s.learnPrimes(mediumLimit, yield); err != nil {
		return err
	}
	primes := s.primes[:upTo(s.primes, mediumLimit)]
	report := func(cost float64) {
		if s.Progress != nil && st.near < st.depth {
			s.Progress((st.start + uint64(cost/(1+farCost(st.near, st.depth, size))*float64(size-lineBytes))) * Span)
		}
	}
	for from := uint64(0); from < size; from += section {
		to := min(from+section, size)
		if err := s.sieveSection(st.bitmap[from:to], st.start+from, primes, yield); err != nil {
			return err
		}
		if err := s.crossLarge(st.bitmap[from:to], st.start+from, mediumLimit+1, st.near, yield, func(uint64) {}); err != nil {
			return err
		}
		report(float64(to) / float64(size))
	}
	return s.crossLarge(st.bitmap, st.start, st.near+1, st.depth, yield, func(p uint64) { report(1 + farCost(st.near, p, size)) })
}
