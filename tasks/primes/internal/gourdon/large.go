package gourdon

import "github.com/quern-tui/quern/tasks/primes/internal/sieve"

// A primeTable holds the primes of a part of a span.
type primeTable struct {
	table
	kernel *kernel
}

func (t *primeTable) load(g sieve.Segment, k *kernel) {
	t.kernel = k
	t.reset(g.First, len(g.Bitmap()))
	copy(t.bitmap, g.Bitmap())
	k.accumulate(t.counts, t.bitmap)
}

func (t *primeTable) ranks(n uint64, divisors []uint32) uint64 {
	return t.kernel.ranks(&t.table, n, divisors)
}

// sweepPrimes sieves a span for primes, and adds up the easy leaves and the large primes' terms there.
func (s *summation) sweepPrimes(span Span, result *sweep, large *uint64) error {
	result.Levels = make([]level, 1)
	l, root := &result.Levels[0], sieve.Sqrt(s.X)
	if span.From == 0 {
		l.Bits = unlisted
	}
	return s.places.Range(span.From, span.To-1, s.yield, func(g sieve.Segment) error {
		for part := range g.Chunks(int(min(maxTableBytes, 1<<52/sieve.Span/root))) {
			span := Span{part.First, part.Last + 1}
			s.primes.load(part, s.kernel)
			if span.From <= root {
				if err := s.addEasy(span, result); err != nil {
					return err
				}
			}
			if err := s.addLarge(span.divisors(s.X).within(interval{s.Y, root}), result, large); err != nil {
				return err
			}
			l.Bits += s.primes.total()
		}
		return nil
	})
}

// addLarge adds π(y) − π(x/p) for each prime p of an interval, and counts them.
// The sum of π(x/p) is Gourdon's term B. What remains of their terms, π(p) − π(y) − 1,
// runs 0, 1, 2 and so on, and is left to [Sums.Count].
func (s *summation) addLarge(ps interval, result *sweep, large *uint64) error {
	if ps.empty() {
		return nil
	}
	return s.divisors.Range(ps.above+1, ps.upTo, s.yield, func(g sieve.Segment) error {
		for part := range g.Chunks(batchSize / 8) {
			batch := part.Offsets(s.batch, 0)
			*large += uint64(len(batch))
			result.Sum += uint64(len(batch)) * s.pi(s.Y)
			if err := s.addLeaves(&result.Sum, &result.Levels[0], -1, &s.primes, s.X, batch); err != nil {
				return err
			}
		}
		return nil
	})
}
