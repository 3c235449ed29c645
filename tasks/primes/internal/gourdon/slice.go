package gourdon

import (
	"fmt"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// The places are swept along four tracks, each with its own mix of sieving and
// leaves. A slice takes the same share of each, so that the time of one slice
// foretells that of the others on any processor.
const (
	easyTrack   = iota // the primes below √x
	largeTrack         // the primes from there to x/y
	denseTrack         // the hard leaves below √x
	sparseTrack        // the hard leaves from there to x/z
	tracks
)

// whole is all of each track. Every bound is a multiple of sieve.Span.
func (f Formula) whole() [tracks]Span {
	past := func(v uint64) uint64 { return (v/sieve.Span + 1) * sieve.Span }
	root := past(sieve.Sqrt(f.X))
	return [tracks]Span{{0, root}, {root, past(f.X / f.Y)}, {0, root}, {root, past(f.X / f.Z)}}
}

// A Slice is a part of a count that can be computed by itself. Stored jobs
// depend on its names, and on those of [Sums].
type Slice struct {
	Formula
	// Start and End are the estimated shares of the count's time that lie before
	// and up to the end of the slice. Only the first starts at 0, and only the last ends at 1.
	Start float64      `json:"start"`
	End   float64      `json:"end"`
	Spans [tracks]Span `json:"spans"`
}

// Check refuses a slice that [Counter.Sum] could not safely take.
func (s Slice) Check() error {
	if err := s.check(); err != nil {
		return err
	}
	if s.Start < 0 || s.End <= s.Start || s.End > 1 {
		return fmt.Errorf("a slice cannot run from share %g to %g", s.Start, s.End)
	}
	for i, whole := range s.whole() {
		span := s.Spans[i]
		if span.From < whole.From || span.To < span.From || span.To > whole.To || span.From%sieve.Span != 0 || span.To%sieve.Span != 0 {
			return fmt.Errorf("places %d to %d are no span of track %d for x = %d", span.From, span.To, i, s.X)
		}
	}
	return nil
}

// A level is one state of a sieve, over a span.
type level struct {
	// Bits is how many are set.
	Bits uint64 `json:"b"`
	// Leaves is how many read it, each counted with its sign.
	Leaves int64 `json:"l"`
}

// A sweep is the result of a span.
type sweep struct {
	// Sum is that of the leaves, as if no bit were set before the span.
	Sum uint64 `json:"sum"`
	// Levels has one for the primes, or else one for each p with hard leaves from here on.
	Levels []level `json:"levels,omitempty"`
}

func (s *sweep) append(next sweep) {
	s.Sum += next.Sum
	s.Levels = append(s.Levels, make([]level, max(0, len(next.Levels)-len(s.Levels)))...)
	for i, added := range next.Levels {
		l := &s.Levels[i]
		s.Sum += uint64(added.Leaves) * l.Bits
		l.Bits += added.Bits
		l.Leaves += added.Leaves
	}
}

// Sums are the result of a run of slices. The zero value is that of none.
type Sums struct {
	Sweeps [tracks]sweep `json:"sweeps"`
	// Large is how many large primes the sums cover.
	Large uint64 `json:"large"`
}

// Append adds the sums of the slices that come next.
func (s *Sums) Append(next Sums) {
	for i := range s.Sweeps {
		s.Sweeps[i].append(next.Sweeps[i])
	}
	s.Large += next.Large
}

// Bytes is the memory that the sums take.
func (s *Sums) Bytes() (n int) {
	for _, sweep := range s.Sweeps {
		n += 16 * len(sweep.Levels)
	}
	return n
}

// Count is π(x), given the sums of every slice.
func (s *Sums) Count() uint64 {
	var primes, hard sweep
	primes.append(s.Sweeps[easyTrack])
	primes.append(s.Sweeps[largeTrack])
	hard.append(s.Sweeps[denseTrack])
	hard.append(s.Sweeps[sparseTrack])
	return primes.Sum + hard.Sum + s.Large*(s.Large-1)/2
}

// A Counter holds buffers that speed up its later calls. The zero value is
// ready for use, by one goroutine at a time.
type Counter struct {
	// Progress, if set, is told roughly what share of a slice is done.
	Progress func(done float64)

	places, divisors sieve.Sieve
	primes           primeTable
	segment          segment
	batch            []uint32
	// hardPrimes are those from firstPrime to the fourth root of x, in the formula listedFor.
	hardPrimes []hardPrime
	listedFor  Formula
}

// A summation is one call of Sum.
type summation struct {
	*Counter
	*Tables
	Formula
	yield func() error
}

// Sum computes a slice, given the tables of its formula. It calls yield about
// every millisecond or more often, and returns its first error.
func (c *Counter) Sum(slice Slice, tables *Tables, yield func() error) (sums Sums, err error) {
	c.batch = resize(c.batch, batchSize+spareDivisors)
	c.places.Table, c.divisors.Table = tables.sieving, tables.sieving
	s := &summation{Counter: c, Tables: tables, Formula: slice.Formula, yield: yield}
	if c.listedFor != slice.Formula {
		s.listHardPrimes()
	}
	for track, span := range slice.Spans {
		switch {
		case span.From == span.To:
		case track == easyTrack || track == largeTrack:
			err = s.sweepPrimes(span, &sums.Sweeps[track], &sums.Large)
		default:
			err = s.sweepHard(span, &sums.Sweeps[track])
		}
		if err != nil {
			return Sums{}, err
		}
		if c.Progress != nil {
			c.Progress(float64(track+1) / tracks)
		}
	}
	if slice.Start == 0 {
		var rest uint64
		rest, err = s.unswept()
		sums.Sweeps[easyTrack].Sum += rest
	}
	return sums, err
}

// unswept is all that needs no sweep.
func (s *summation) unswept() (uint64, error) {
	ordinary, err := s.ordinaryLeaves()
	if err != nil {
		return 0, err
	}
	closed, err := s.closedForms()
	return ordinary + closed + s.pi(s.Y) - 1, err
}

// A ranker sums the bits set up to n/m, over a batch of ascending divisors m.
type ranker interface {
	ranks(n uint64, divisors []uint32) uint64
}

// addLeaves adds to sum, weight times, the bits of t up to n/m for each m of
// the divisors, which ascend.
func (s *summation) addLeaves(sum *uint64, l *level, weight int64, t ranker, n uint64, divisors []uint32) error {
	for len(divisors) > 0 {
		size := min(len(divisors), batchSize)
		*sum += uint64(weight) * (t.ranks(n, divisors[:size]) + uint64(size)*l.Bits)
		l.Leaves += weight * int64(size)
		divisors = divisors[size:]
		if err := s.yield(); err != nil {
			return err
		}
	}
	return nil
}
