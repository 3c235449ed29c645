package gourdon

import "github.com/quern-tui/quern/tasks/primes/internal/sieve"

// With n = x/p, the easy leaves of p need Σ π(n/q) over an interval of primes q.
// That counts the pairs of primes under the hyperbola qr = n. Beyond q = √n
// there are fewer r than q, so those pairs are counted by r instead; and the
// values π(n/r) that this takes are mostly wanted for the q below √n as well.
//
// Gourdon's terms A and C are these sums, and his Σ is closedForms.

// primeLeaves sorts the primes q that make a leaf with some p.
type primeLeaves struct {
	n                   uint64
	hard, easy, trivial interval
}

func (f Formula) primeLeaves(p uint64) primeLeaves {
	n, first := f.X/p, min(max(p, f.Z/p), f.Y)
	lastEasy := n / p
	lastHard := min(max(lastEasy/p, first), f.Y)
	lastEasy = min(max(lastEasy, first), f.Y)
	return primeLeaves{n, interval{first, lastHard}, interval{lastHard, lastEasy}, interval{lastEasy, f.Y}}
}

// reflect returns the easy q that are taken as they are, and the r that stand for the others.
func (l primeLeaves) reflect() (direct, mirrored interval) {
	pivot := min(max(sieve.Sqrt(l.n), l.easy.above), l.easy.upTo)
	if pivot < l.easy.upTo {
		mirrored = interval{l.n / l.easy.upTo, min(l.n/pivot, pivot)}
	}
	return interval{l.easy.above, pivot}, mirrored
}

// closedForms is what the trivial and easy leaves come to, apart from the values of π that addEasy sums.
func (s *summation) closedForms() (sum uint64, err error) {
	lastEasy := max(cubeRoot(s.X), firstPrime-1)
	for _, prime := range s.small.in(interval{firstPrime - 1, lastEasy}) {
		p := uint64(prime)
		l := s.primeLeaves(p)
		sum += uint64(len(s.small.in(l.trivial))) + uint64(len(s.small.in(l.easy)))*(2-s.pi(p))
		if direct, mirrored := l.reflect(); direct.upTo < l.easy.upTo {
			// An r below the mirrored ones pairs with every q past the pivot.
			// A mirrored one pairs with π(n/r) of them, less those up to the pivot.
			pivot := s.pi(direct.upTo)
			sum += s.pi(mirrored.above)*(s.pi(l.easy.upTo)-pivot) - uint64(len(s.small.in(mirrored)))*pivot
		}
		if err := s.yield(); err != nil {
			return 0, err
		}
	}
	// Any two of the remaining primes make a trivial leaf.
	rest := uint64(len(s.small.in(interval{lastEasy, s.Y})))
	return sum + rest*(rest-1)/2, nil
}

// addEasy adds the π(n/q) and π(n/r) that lie in span, whose primes are in s.primes.
func (s *summation) addEasy(span Span, result *sweep) error {
	// A place is at most x/p², and at least x/py.
	ps := interval{max(firstPrime-1, s.X/span.To/s.Y), min(cubeRoot(s.X), sieve.Sqrt(s.X/max(span.From, 1)))}
	for _, p := range s.small.in(ps) {
		l := s.primeLeaves(uint64(p))
		direct, mirrored := l.reflect()
		here := span.divisors(l.n)
		once, again := s.small.in(direct.within(here)), s.small.in(mirrored.within(here))
		if len(once) < len(again) {
			once, again = again, once
		}
		weight := int64(1)
		if direct.upTo == mirrored.upTo {
			once, weight = once[:len(once)-len(again)], 2
		}
		if err := s.addLeaves(&result.Sum, &result.Levels[0], 1, &s.primes, l.n, once); err != nil {
			return err
		}
		if err := s.addLeaves(&result.Sum, &result.Levels[0], weight, &s.primes, l.n, again); err != nil {
			return err
		}
		if err := s.yield(); err != nil {
			return err
		}
	}
	return nil
}
