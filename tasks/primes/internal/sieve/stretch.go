package sieve

import (
	"encoding/binary"
	"slices"
	"sort"
)

// A stretch is a bitmap that is being sieved, and the primes that it takes.
type stretch struct {
	bitmap []byte // whole lines, with one to spare
	start  uint64
	// The primes up to near are taken section by section. Those from there to
	// depth would seldom hit a section, and are divided into the whole stretch.
	near, depth uint64
}

// sieveStretch leaves in bitmap the primes from position start on. Every composite there
// that matters has a factor up to root. The bitmap needs room for whole lines, and one more.
func (s *Sieve) sieveStretch(bitmap []byte, start, root uint64, yield func() error) error {
	size := uint64(len(bitmap))
	if size <= tinyBytes {
		fill(bitmap)
		return testSurvivors(bitmap, start, yield)
	}
	st := stretch{bitmap: bitmap[:wholeLines(size)], start: start, depth: sievingDepth(size, root)}
	st.near = min(st.depth, nearLimit)
	if err := s.sieveShared(st, yield); err != nil {
		return err
	}
	if st.depth < root {
		return testSurvivors(bitmap, start, yield)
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
			fill(segment)
			if err := yield(); err != nil {
				return err
			}
		}
		return partner.crossLarge(bitmap, st.start, bound(lane)+1, bound(lane+1), yield, func(uint64) {})
	})
	for _, partner := range s.partners[:s.Lanes-1] {
		for at := uint64(0); at < size && err == nil; at += segmentBytes {
			and(st.bitmap[at:min(at+segmentBytes, size)], partner.memory.bytes[at:])
			err = yield()
		}
	}
	return err
}

// and clears the bits of a bitmap of whole words that are clear in another.
func and(bitmap, other []byte) {
	order := binary.LittleEndian
	for i := 0; i < len(bitmap); i += 8 {
		order.PutUint64(bitmap[i:], order.Uint64(bitmap[i:])&order.Uint64(other[i:]))
	}
}

func (s *Sieve) sieveAlone(st stretch, yield func() error) error {
	size := uint64(len(st.bitmap))
	if err := s.growTable(st.start+size, yield); err != nil {
		return err
	}
	section := equalPart(size, sectionBytes)
	mediumLimit := min(st.near, largestMedium(section, s.tableFrom(st.start+size)))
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
	restore(st.bitmap, st.start, primes)
	return s.crossLarge(st.bitmap, st.start, st.near+1, st.depth, yield, func(p uint64) { report(1 + farCost(st.near, p, size)) })
}
