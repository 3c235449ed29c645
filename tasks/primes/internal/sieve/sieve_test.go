package sieve

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
)

func neverStop() error { return nil }

func eachKernel(t *testing.T, test func(t *testing.T, s *Sieve, random *rand.Rand)) {
	for _, k := range kernels() {
		t.Run(k.name, func(t *testing.T) { test(t, &Sieve{kernel: k}, rand.New(rand.NewPCG(1, 2))) })
	}
}

// logUniform is as likely to have any number of bits, up to limit of them, as any other.
func logUniform(random *rand.Rand, limit int) uint64 {
	return random.Uint64() >> (63 - random.IntN(limit))
}

func tested(from, to uint64) (primes []uint64) {
	for n := from; ; n++ {
		if IsPrime(n) {
			primes = append(primes, n)
		}
		if n == to {
			return primes
		}
	}
}

// checkSegment compares every view of a segment with the primality test.
func checkSegment(t *testing.T, g Segment) {
	t.Helper()
	want := tested(g.First, g.Last)
	var tally Tally
	var text []byte
	for i, p := range want {
		tally = Tally{Count: tally.Count + 1, Twins: tally.Twins, Lowest: want[0], Highest: p}
		if i > 0 && p-want[i-1] == 2 {
			tally.Twins++
		}
		text = append(strconv.AppendUint(text, p, 10), '\n')
	}
	if !slices.Equal(slices.Collect(g.All()), want) {
		t.Fatalf("%d to %d: All differs from the test", g.First, g.Last)
	}
	checkTupletsAndGaps(t, g, want)
	if slices.Reverse(want); !slices.Equal(slices.Collect(g.Backward()), want) {
		t.Fatalf("%d to %d: Backward differs from the test", g.First, g.Last)
	}
	if got := g.Tally(); got != tally {
		t.Fatalf("%d to %d: tally %+v, want %+v", g.First, g.Last, got, tally)
	}
	if got := new(Printer).Append(nil, g); string(got) != string(text) {
		t.Fatalf("%d to %d: printed %.60q, want %.60q", g.First, g.Last, got, text)
	}
}

func checkTupletsAndGaps(t *testing.T, g Segment, primes []uint64) {
	t.Helper()
	for k := MinTuplet; k <= MaxTuplet; k++ {
		var got, want []uint64
		for tuplet := range g.Tuplets(k) {
			got = append(got, tuplet...)
		}
		for rest := primes; len(rest) >= k; rest = rest[1:] {
			if IsTuplet(rest[:k]) {
				want = append(want, rest[:k]...)
			}
		}
		if !slices.Equal(got, want) || k > 2 && g.CountTuplets(k) != uint64(len(want)/k) {
			t.Fatalf("%d to %d: the %d-tuplets or their count differ: %v, want %v", g.First, g.Last, k, got, want)
		}
	}
	for longest := uint64(0); longest < 400; longest += 29 {
		var got, want []uint64
		for p, next := range g.RecordGaps(longest) {
			got = append(got, p, next)
		}
		for i, record := 1, longest; i < len(primes); i++ {
			if primes[i]-primes[i-1] > record {
				want, record = append(want, primes[i-1], primes[i]), primes[i]-primes[i-1]
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%d to %d: gaps above %d are %v, want %v", g.First, g.Last, longest, got, want)
		}
	}
}

// checkRange checks that the segments tile the range, and samples each at both ends and between.
func checkRange(t *testing.T, s *Sieve, random *rand.Rand, from, to, sample uint64) {
	t.Helper()
	next := from
	err := s.Range(from, to, neverStop, func(g Segment) error {
		if g.First != next {
			t.Fatalf("%d to %d: a segment starts at %d, want %d", from, to, g.First, next)
		}
		next = g.Last + 1
		if g.Last-g.First <= 3*sample {
			checkSegment(t, g)
			return nil
		}
		for _, first := range []uint64{g.First, g.First + random.Uint64N(g.Last-g.First-sample), g.Last - sample} {
			checkSegment(t, g.Slice(first, first+sample))
		}
		return nil
	})
	if err != nil || next != to+1 {
		t.Fatalf("%d to %d: ended before %d with error %v", from, to, next, err)
	}
}

func TestIsPrimeAgreesWithMathBig(t *testing.T) {
	// Strong pseudoprimes to many small bases, and divisors of the bases in use.
	numbers := []uint64{2047, 3215031751, 4759123141, 2152302898747, 341550071728321, 3825123056546413051, 407521, 299210837, math.MaxUint64}
	random := rand.New(rand.NewPCG(3, 4))
	for n := range uint64(20000) {
		numbers = append(numbers, n, logUniform(random, 64)|1)
	}
	for _, n := range numbers {
		if got := IsPrime(n); got != new(big.Int).SetUint64(n).ProbablyPrime(0) {
			t.Errorf("IsPrime(%d) = %v", n, got)
		}
	}
}

func TestSmallRangesAreExactAtBothEnds(t *testing.T) {
	eachKernel(t, func(t *testing.T, s *Sieve, random *rand.Rand) {
		for from := range uint64(62) {
			for _, width := range []uint64{0, 1, 2, 29, 30, 31, 600, 2500} {
				checkRange(t, s, random, from, from+width, 1000)
			}
		}
		checkRange(t, s, random, 0, 300_000, 100_000)
	})
}

func TestRandomRangesAgreeWithTheTest(t *testing.T) {
	eachKernel(t, func(t *testing.T, s *Sieve, random *rand.Rand) {
		for range 150 {
			from := logUniform(random, 54)
			checkRange(t, s, random, from, from+logUniform(random, 23), 2000)
		}
	})
}

func TestWideRangesAgreeWithTheTest(t *testing.T) {
	eachKernel(t, func(t *testing.T, s *Sieve, random *rand.Rand) {
		for _, from := range []uint64{0, 9e9, 3e12, 1e14} {
			checkRange(t, s, random, from, from+9e7, 2000)
		}
	})
}

func TestLongStretchesGoByWayOfBuckets(t *testing.T) {
	// From primesieve 12.15.
	const from, to, primes, twins = 3e17, 3e17 + 5e8, 12427629, 407072
	for _, k := range kernels() {
		short := *k
		short.targetBytes = 9 << 20 // so that there are two
		var progress []uint64
		s := Sieve{kernel: &short, Progress: func(through uint64) { progress = append(progress, through) }}
		var got Tally
		err := s.Range(from, to, neverStop, func(g Segment) error {
			if got.Count == 0 && progress[len(progress)-1] > to-(to-from)/100 {
				t.Errorf("%s kernel: the progress leaves nothing for the visits", k.name)
			}
			if got.Append(g.Tally()); g.Last == to {
				s.Progress = func(uint64) { t.Errorf("%s kernel: progress after the last visit", k.name) }
			}
			return nil
		})
		if err != nil || got.Count != primes || got.Twins != twins {
			t.Errorf("%s kernel: %+v, %v", k.name, got, err)
		}
		if len(s.large.targets) != 2 || !s.large.targets[1].sorted {
			t.Errorf("%s kernel: the buckets went untested", k.name)
		}
		if s.memory.mapped {
			t.Errorf("%s kernel: the bitmap outlasts its range", k.name)
		}
		if len(progress) < 10 || !slices.IsSorted(progress) || progress[0] < from || progress[len(progress)-1] > to {
			t.Errorf("%s kernel: progress was %v", k.name, progress)
		}
	}
}

func TestStopsGiveBackLongBuffers(t *testing.T) {
	stop := errors.New("stop")
	s := Sieve{Limit: Ample}
	err := s.Range(1e18, 1e18+1e9, func() error {
		if s.memory.mapped {
			return stop
		}
		return nil
	}, func(Segment) error { return nil })
	if !errors.Is(err, stop) || s.memory.mapped {
		t.Errorf("ended with %v; still mapped: %v", err, s.memory.mapped)
	}
}

func TestLanesThatShareTheSievingPrimesMissNone(t *testing.T) {
	const from, to = 1e16, 1e16 + 1e7
	want, _ := new(Sieve).Count(from, to, neverStop)
	s := Sieve{Parallel: func(lanes int, body func(int, func() error) error) error {
		var group errgroup.Group
		for lane := range lanes {
			group.Go(func() error { return body(lane, neverStop) })
		}
		return group.Wait()
	}}
	for _, s.Lanes = range []int{2, 16, 3} {
		if got, _ := s.Count(from, to, neverStop); got != want || len(s.otherLanes) < s.Lanes-1 {
			t.Errorf("%d lanes, with %d otherLanes: %+v, want %+v", s.Lanes, len(s.otherLanes), got, want)
		}
	}
}

func TestTheTableChangesNoResult(t *testing.T) {
	for _, k := range kernels() {
		table := new(Table)
		table.served.Store(4 << 20 * longShare)
		var group errgroup.Group
		for _, from := range []uint64{1e7, 9e9, 2e11, 13e12, 1e15} {
			group.Go(func() error {
				to := from + 6e7
				// Another Sieve grows the table, or this one does, or it is long enough.
				got, _ := (&Sieve{kernel: k, Table: table}).Count(from, to, neverStop)
				again, _ := (&Sieve{kernel: k, Table: table}).Count(from, to, neverStop)
				if want, _ := new(Sieve).Count(from, to, neverStop); got != want || again != want {
					return fmt.Errorf("%s kernel, from %d: %+v and %+v, want %+v", k.name, from, got, again, want)
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil || len(table.primes.load()) == 0 || k.denseLimit == 0 && len(table.rough.load()) == 0 {
			t.Errorf("%s kernel, with a table of %d and %d bytes: %v", k.name, len(table.primes.load()), len(table.rough.load()), err)
		}
	}
}

func TestRangesAcrossPowersOfTenAndAtTheTop(t *testing.T) {
	eachKernel(t, func(t *testing.T, s *Sieve, random *rand.Rand) {
		for power := uint64(1e4); power <= 1e18; power *= 10 {
			checkRange(t, s, random, 10*power-3000, 10*power+3000, 2000)
		}
		for _, width := range []uint64{0, 58, 1000, 100_000} {
			checkRange(t, s, random, math.MaxUint64-width, math.MaxUint64, 2000)
		}
	})
}

func TestSievingWorksUpToTheLargestPrimeBelowTheRoot(t *testing.T) {
	const square = 4294967291 * 4294967291
	s, random := new(Sieve), rand.New(rand.NewPCG(5, 6))
	const width = math.MaxUint32 / testCost * Span * 2
	if sievingDepth(width/Span, Sqrt(square)) < Sqrt(square) {
		t.Fatal("the range is too narrow to be sieved in full")
	}
	checkRange(t, s, random, square-width, square+100, 20_000)
}

func TestSieveIsUsableAfterAnyStop(t *testing.T) {
	const from, to = 4e10, 4e10 + 2e7
	stop := errors.New("stop")
	want, _ := new(Sieve).Count(from, to, neverStop)
	s := new(Sieve)
	for allowed := 0; ; allowed += 1 + allowed/8 {
		left := allowed
		got, err := s.Count(from, to, func() error {
			if left--; left < 0 {
				return stop
			}
			return nil
		})
		if errors.Is(err, stop) {
			continue
		}
		if got != want || allowed == 0 {
			t.Fatalf("after stops at up to %d yields: %+v, want %+v", allowed, got, want)
		}
		return
	}
}
