// Package sieve finds the primes in any range of uint64, with a segmented sieve
// of Eratosthenes on a bitmap of 30 numbers a byte.
//
// A range is sieved in stretches that share no state, so it costs little to cut
// it anywhere. Sieving primes are treated by size: the smallest come as
// patterns (pattern.go), medium ones walk a bitmap of their cofactors (medium.go)
// or do without (dense.go), and large ones are divided into each stretch (large.go,
// with cofactor.go, tabled.go and bucket.go). Medium and large primes take their cofactors from
// a table of primes where it reaches (table.go). stretch.go puts these steps in order.
// A range too narrow to repay that is finished by a primality test (primality.go).
package sieve

import "slices"

// A Sieve holds buffers and tables that speed up its later calls. The zero
// value is ready for use, by one goroutine at a time.
type Sieve struct {
	// Limit bounds the stretches. Zero means Compact.
	Limit Limit
	// Table may be shared with other Sieves. If it is nil, this one makes its own.
	Table *Table
	// Progress, if set, is called while a high stretch is sieved, but never after its
	// last visit. The work so far is as much as the range takes through that number.
	Progress func(through uint64)
	// Lanes, if above one, is how many goroutines share the sieving primes, which
	// suits a [Narrow] range. Parallel must then call body for each lane, with a
	// yield of its own, and return the first error once all the calls have returned.
	Lanes    int
	Parallel func(lanes int, body func(lane int, yield func() error) error) error

	kernel *kernel
	memory buffer // of the stretch

	table, rough []byte // the bitmaps of the Table, as they were when the stretch began

	primes   []medium // all from patternLimit to primesTo
	primesTo uint64
	bands    [3]band
	pass     pass
	large    *largePass

	inner      *Sieve   // see nested
	otherLanes []*Sieve // one for each of the Lanes but the first
}

// Range calls visit with segments that cover from to to, inclusive, in order.
// A segment is valid until visit returns, and visit must not use s.
//
// Range calls yield about every millisecond or more often. It returns the first
// error from either function, after which s is still usable.
func (s *Sieve) Range(from, to uint64, yield func() error, visit func(Segment) error) error {
	if from > to {
		return nil
	}
	if s.kernel == nil {
		s.kernel = kernels()[0]
	}
	if s.Table == nil {
		s.Table = new(Table)
	}
	defer s.release()
	start, end := from/Span, to/Span+1
	s.Table.served.Add(end - start)
	for start < end {
		size := s.Limit.stretchBytes(start, end)
		last := to
		if start+size < end {
			last = (start+size)*Span - 1
		}
		if err := s.visitStretch(max(from, start*Span), last, yield, visit); err != nil {
			return err
		}
		start += size
	}
	return nil
}

// release gives back the long buffers, and drops every pointer into them.
func (s *Sieve) release() {
	s.pass = pass{}
	if s.large != nil {
		for _, t := range s.large.targets {
			t.bitmap, t.buckets.hits = nil, nil
			t.buckets.memory.release()
		}
	}
	s.memory.release()
	for _, other := range s.otherLanes {
		other.release()
	}
}

// Count returns the tally of the primes from from to to, inclusive. It yields like Range.
func (s *Sieve) Count(from, to uint64, yield func() error) (Tally, error) {
	var tally Tally
	err := s.Range(from, to, yield, func(g Segment) error {
		tally.Append(g.Tally())
		return nil
	})
	return tally, err
}

// nested returns the Sieve that finds the sieving primes of s.
func (s *Sieve) nested() *Sieve {
	if s.inner == nil {
		s.inner = &Sieve{kernel: s.kernel}
	}
	return s.inner
}

// extendPrimes extends s.primes to at least limit.
func (s *Sieve) extendPrimes(limit uint64, yield func() error) error {
	s.primesTo = max(s.primesTo, patternLimit)
	if limit <= s.primesTo {
		return nil
	}
	return s.nested().Range(s.primesTo+1, min(limit+limit/8, sectionLimit), yield, func(g Segment) error {
		s.primes = slices.Grow(s.primes, int(g.Tally().Count))
		for part := range g.Chunks(blockBytes) {
			for p := range part.All() {
				s.primes = append(s.primes, newMedium(p))
			}
			s.primesTo = part.Last
			if err := yield(); err != nil {
				return err
			}
		}
		return nil
	})
}
