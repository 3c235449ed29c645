package gourdon

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

func neverStop() error { return nil }

// countIn counts in the given slices.
func countIn(t *testing.T, c *Counter, k *kernel, parts ...Slice) uint64 {
	t.Helper()
	tables, err := newTables(parts[0].Formula, k, neverStop)
	if err != nil {
		t.Fatal(err)
	}
	var sums Sums
	for _, slice := range parts {
		if err := slice.Check(); err != nil {
			t.Fatal(err)
		}
		next, err := c.Sum(slice, tables, neverStop)
		if err != nil {
			t.Fatal(err)
		}
		sums.Append(next)
	}
	return sums.Count()
}

func oneSlice(f Formula) Slice { return Slice{Formula: f, End: 1, Spans: f.whole()} }

// randomSlices cuts each track at places of its own.
func randomSlices(random *rand.Rand, f Formula) []Slice {
	parts := []Slice{oneSlice(f)}
	for range random.IntN(4) {
		rest := parts[len(parts)-1]
		head := &parts[len(parts)-1]
		head.End = (rest.Start + 1) / 2
		rest.Start = head.End
		for track, span := range rest.Spans {
			cut := logUniform(random, span.From+1, span.To+1) / sieve.Span * sieve.Span
			head.Spans[track].To, rest.Spans[track].From = cut, cut
		}
		parts = append(parts, rest)
	}
	return parts
}

func TestEverySmallXAgreesWithTheSieve(t *testing.T) {
	var c Counter
	want := uint64(0)
	for x := range uint64(100_001) {
		if sieve.IsPrime(x) {
			want++
		}
		if x < MinX {
			continue
		}
		if got := countIn(t, &c, kernels()[0], oneSlice(Choose(x))); got != want {
			t.Fatalf("π(%d) = %d, want %d", x, got, want)
		}
	}
}

// logUniform is a random number from low to high.
func logUniform(random *rand.Rand, low, high uint64) uint64 {
	n := float64(low) * math.Pow(float64(high+1)/float64(low), random.Float64())
	return min(max(uint64(n), low), high)
}

func TestCountDependsOnNeitherFormulaNorSlicesNorKernel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var c Counter
	var s sieve.Sieve
	x, want := uint64(MinX), uint64(99)
	for x < 3e9 {
		next := x + 1 + random.Uint64N(x/16)
		if root := cubeRoot(next); root*root*root > x {
			next = root * root * root
		} else if root := sieve.Sqrt(next); random.IntN(4) == 0 && root*root > x {
			next = root * root
		}
		tally, err := s.Count(x+1, next, neverStop)
		if err != nil {
			t.Fatal(err)
		}
		x, want = next, want+tally.Count
		for _, k := range kernels() {
			y := logUniform(random, max(cubeRoot(x), firstPrime), sieve.Sqrt(x))
			f := Formula{x, y, logUniform(random, y, min(firstPrime*y, sieve.Sqrt(x)))}
			if got := countIn(t, &c, k, randomSlices(random, f)...); got != want {
				t.Fatalf("%s kernel: %+v gives %d, want %d", k.name, f, got, want)
			}
		}
	}
}

func TestProgressRisesThroughASlice(t *testing.T) {
	var shares []float64
	c := Counter{Progress: func(done float64) { shares = append(shares, done) }}
	countIn(t, &c, kernels()[0], oneSlice(Choose(1e9)))
	if len(shares) < 2 || !slices.IsSorted(shares) || shares[0] >= 1 || shares[len(shares)-1] != 1 {
		t.Errorf("progress was %v", shares)
	}
}

func TestAnErrorFromYieldStopsTheWorkAndSpoilsNothing(t *testing.T) {
	f, stop := Choose(1e11), errors.New("stop")
	slice := oneSlice(f)
	var c Counter
	for calls := 1; ; calls += 1 + calls/3 {
		left := calls
		yield := func() error {
			if left--; left <= 0 {
				return stop
			}
			return nil
		}
		var sums Sums
		tables, err := NewTables(f, yield)
		if err == nil {
			sums, err = c.Sum(slice, tables, yield)
		}
		if left > 0 {
			if got := sums.Count(); err != nil || got != 4118054813 {
				t.Fatalf("got %d, %v", got, err)
			}
			return
		}
		if !errors.Is(err, stop) || left < 0 {
			t.Fatalf("stopped at call %d: got %v after %d more calls", calls, err, -left)
		}
	}
}

func TestKernelsAgreeAtTheTopOfTheRange(t *testing.T) {
	const x = math.MaxUint64
	f := Formula{x, cubeRoot(x), 2 * cubeRoot(x)}
	slice := Slice{Formula: f, Start: 0.5, End: 1}
	for track, whole := range f.whole() {
		slice.Spans[track] = Span{whole.From, whole.From + 3e6}
		if whole.From == 0 {
			slice.Spans[track] = Span{3e8, 3e8 + 3e5}
		}
	}
	var want Sums
	for i, k := range kernels() {
		tables, err := newTables(f, k, neverStop)
		if err != nil {
			t.Fatal(err)
		}
		got, err := new(Counter).Sum(slice, tables, neverStop)
		if i == 0 {
			want = got
		}
		if err != nil || got.Large == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("the %s kernel differs from the first (%v)", k.name, err)
		}
	}
}

func TestSchedulesTileEveryTrack(t *testing.T) {
	for _, x := range []uint64{MinX, 1e4, 1e9, 1e13, 1e16, 1e19, math.MaxUint64} {
		f := Choose(x)
		schedule, reached, shares := NewSchedule(f), f.whole(), 0.0
		for slice := schedule.First(); ; slice = schedule.Next(slice) {
			if err := slice.Check(); err != nil {
				t.Fatal(err)
			}
			for track, span := range slice.Spans {
				if span.From != reached[track].From || slice.End == 1 && span.To != reached[track].To {
					t.Fatalf("x = %d: track %d goes on with %v, but %v is left", x, track, span, reached[track])
				}
				reached[track].From = span.To
			}
			if shares += schedule.Share(slice); slice.End == 1 {
				break
			}
		}
		if math.Abs(shares-1) > 1e-9 {
			t.Errorf("x = %d: the shares come to %g", x, shares)
		}
	}
}

func TestUnsafeSlicesAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Slice){
		"no x":            func(s *Slice) { s.X = 0 },
		"no y":            func(s *Slice) { s.Y = 0 },
		"y below ∛x":      func(s *Slice) { s.Y, s.Z = 9999, 9999 },
		"z below y":       func(s *Slice) { s.Z = s.Y - 1 },
		"z far above y":   func(s *Slice) { s.Y, s.Z = 1e4, 1e6 },
		"huge tables":     func(s *Slice) { s.Formula = Formula{1e19, 1e9, 1e9} },
		"no share":        func(s *Slice) { s.End = 0 },
		"a reversed span": func(s *Slice) { s.Spans[denseTrack] = Span{60, 30} },
		"half a byte":     func(s *Slice) { s.Spans[easyTrack].From = 15 },
		"past the track":  func(s *Slice) { s.Spans[sparseTrack].To += sieve.Span },
	} {
		slice := oneSlice(Choose(1e12))
		if spoil(&slice); slice.Check() == nil {
			t.Errorf("a slice with %s was accepted", name)
		}
	}
}
