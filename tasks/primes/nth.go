package primes

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

const (
	// allPrimes is π(2^64).
	allPrimes = 425_656_284_035_217_743
	// walkWidth numbers are sieved at once, without a count before them.
	walkWidth = 1 << 26
	// walkBytes of a bitmap are searched prime by prime.
	walkBytes = 4 << 10
)

// An nth is the task that finds the kth prime from from on. It counts the
// primes up to an estimate, and sieves from there, forwards or back. The
// estimate errs by less than its own square root, so the sieving takes seconds at most.
type nth struct {
	from, k uint64
	// count runs from from to the estimate.
	count count
}

func newNth(from, k uint64) (engine.Task, error) {
	// No estimate below 2^64 errs by this much. Nearer the limit, only counting can tell.
	left := expectedPrimes(from, math.MaxUint64)
	if k > allPrimes || float64(k) > left+min(left/100+1e4, 2e10) {
		return nil, fmt.Errorf("--nth is too large: fewer than %s lie from %s to 2^64-1", quantity(k, "prime"), commas(from))
	}
	return nth{from: from, k: k, count: newCount(from, estimateNth(from, k))}, nil
}

func (n nth) Needs(limits engine.Limits) engine.Needs {
	needs, estimate := n.count.Needs(limits), n.count.to
	first := estimate - min(sieve.Sqrt(estimate), estimate-n.from)
	needs.Memory += sieve.Compact.Memory(first, estimate) + sieve.TableMemory(first, estimate)
	return needs
}

func (n nth) Run(w *engine.Worker) error {
	w.Report(engine.Report{Summary: "no result until the end"})
	var s sieve.Sieve
	p, err := n.find(w, &s)
	if err != nil {
		return err
	}
	summary := "prime number " + commas(n.k)
	if n.from > 2 {
		summary += " from " + commas(n.from)
	}
	values := append(engine.Values{engine.Int("count", n.k)}, highestValues(lastPrimes(n.from, p))...)
	w.Report(engine.Report{Summary: summary + " is " + commas(p), Values: values})
	return nil
}

func (n nth) find(w *engine.Worker, s *sieve.Sieve) (uint64, error) {
	if n.count.to-n.from < walkWidth {
		return n.walkUp(w, s, n.from, n.k)
	}
	counted, err := n.count.compute(w)
	switch {
	case err != nil:
		return 0, err
	case counted.Count >= n.k:
		return n.walkDown(w, s, counted.To, counted.Count-n.k+1)
	case counted.To == math.MaxUint64:
		return 0, n.tooFew(counted.Count)
	}
	return n.walkUp(w, s, counted.To+1, n.k-counted.Count)
}

func (n nth) tooFew(primes uint64) error {
	return fmt.Errorf("--nth is too large: the range from %s to 2^64-1 holds only %s", commas(n.from), quantity(primes, "prime"))
}

// widthFor is nearly always enough numbers near x to hold k primes.
func widthFor(k, x uint64) uint64 {
	primes := float64(k) + 4*math.Sqrt(float64(k)) + 10
	return uint64(primes * math.Log(float64(x)+30*primes))
}

// walkUp returns the kth prime from first on.
func (n nth) walkUp(w *engine.Worker, s *sieve.Sieve, first, k uint64) (uint64, error) {
	for {
		last := first + min(widthFor(k, first), math.MaxUint64-first)
		p, passed, err := kthIn(w, s, first, last, k)
		if err != nil || p > 0 {
			return p, err
		}
		if k -= passed; last == math.MaxUint64 {
			return 0, n.tooFew(n.k - k)
		}
		first = last + 1
	}
}

// walkDown returns the kth prime from last down, which must exist.
func (n nth) walkDown(w *engine.Worker, s *sieve.Sieve, last, k uint64) (uint64, error) {
	// A sieve runs only upwards, so this keeps the count of each small part, and sieves one of them again.
	type part struct{ first, last, primes uint64 }
	for {
		first := last - min(widthFor(k, last), last)
		var parts []part
		err := s.Range(first, last, w.Yield, func(g sieve.Segment) error {
			for chunk := range g.Chunks(walkBytes) {
				parts = append(parts, part{chunk.First, chunk.Last, chunk.Tally().Count})
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
		for _, part := range slices.Backward(parts) {
			if k <= part.primes {
				p, _, err := kthIn(w, s, part.first, part.last, part.primes-k+1)
				return p, err
			}
			k -= part.primes
		}
		last = first - 1
	}
}

// errFound ends a sieve's range early.
var errFound = errors.New("found")

// kthIn returns the kth prime from first to last, or else zero and how many there are.
func kthIn(w *engine.Worker, s *sieve.Sieve, first, last, k uint64) (kth, passed uint64, err error) {
	err = s.Range(first, last, w.Yield, func(g sieve.Segment) error {
		for chunk := range g.Chunks(walkBytes) {
			if primes := chunk.Tally().Count; passed+primes < k {
				passed += primes
				continue
			}
			kth = take(chunk.All(), int(k-passed))[k-passed-1]
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return kth, passed, err
}
