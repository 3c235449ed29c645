package gourdon

import "github.com/quern-tui/quern/tasks/primes/internal/sieve"

// The hard leaves are Gourdon's term D. Each segment of places starts as the
// numbers with no factor below firstPrime. Then each p in turn reads its leaves
// from the segment, and crosses off its multiples.

// siftPlain copies to dst the values whose least factor is above p, and returns how many there are.
func siftPlain(dst, values []uint32, least []uint16, p uint32) int {
	n := uint32(0)
	for i, factor := range least[:len(values)] {
		dst[n] = values[i]
		n += (p - uint32(factor)) >> 31
	}
	return int(n)
}

// A hardPrime is a p that has hard leaves, with where their m lie.
type hardPrime struct {
	crosser
	n      uint64 // x/p
	primes interval
	// composites bounds those of any class, of which the first so many can serve.
	composites interval
	classes    int
}

func (f Formula) hardPrime(p uint64) hardPrime {
	leaves := f.primeLeaves(p)
	h := hardPrime{newCrosser(p), leaves.n, leaves.hard, interval{max(f.Z/p, p*p), f.Z}, classes}
	if p*p*p > f.Z {
		h.classes = balanced + 1
	}
	return h
}

func (s *summation) listHardPrimes() {
	primes := s.small.in(interval{firstPrime - 1, sieve.Sqrt(sieve.Sqrt(s.X))})
	s.hardPrimes, s.listedFor = resize(s.hardPrimes, len(primes)), s.Formula
	for i, p := range primes {
		s.hardPrimes[i] = s.hardPrime(uint64(p))
	}
}

// sweepHard adds up the hard leaves of a span.
func (s *summation) sweepHard(span Span, result *sweep) error {
	result.Levels = make([]level, len(s.activeFrom(span.From)))
	for from := span.From; from < span.To; from += segmentBytes * sieve.Span {
		here := Span{from, min(from+segmentBytes*sieve.Span, span.To)}
		s.segment.fill(here, s.kernel)
		active := s.activeFrom(from)
		for i := range active {
			p, l := &active[i], &result.Levels[i]
			if err := s.addHard(p, here.divisors(p.n), &result.Sum, l); err != nil {
				return err
			}
			l.Bits += s.segment.bits()
			s.segment.cross(&p.crosser)
			if err := s.yield(); err != nil {
				return err
			}
		}
	}
	return nil
}

// activeFrom returns the primes that may have hard leaves at place v or beyond.
func (s *summation) activeFrom(v uint64) []hardPrime {
	last := min(sieve.Sqrt(s.X/max(v, 1)), s.Y)
	return s.hardPrimes[:min(len(s.hardPrimes), len(s.small.in(interval{firstPrime - 1, last})))]
}

// addHard adds the leaves of p whose m lie in an interval.
func (s *summation) addHard(p *hardPrime, ms interval, sum *uint64, l *level) error {
	if err := s.addLeaves(sum, l, 1, &s.segment, p.n, s.small.in(p.primes.within(ms))); err != nil {
		return err
	}
	for class := range p.classes {
		composites := &s.composites[class]
		for i, j := composites.find(p.composites.within(ms)); i < j; i += batchSize {
			end := min(i+batchSize, j)
			kept := s.kernel.sift(s.batch, composites.values[i:end], composites.least[i:end], uint32(p.prime))
			if err := s.addLeaves(sum, l, -mobius(class), &s.segment, p.n, s.batch[:kept]); err != nil {
				return err
			}
		}
	}
	return nil
}
