package sweep

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"golang.org/x/sync/errgroup"
)

var errStop = errors.New("stop")

func proceed() error { return nil }

// shuffled runs the buckets in a random order, as any number of cores might.
func shuffled(random *rand.Rand, yield func() error) Parallel {
	return func(n int, do func(int, func() error) error) error {
		for _, i := range random.Perm(n) {
			if err := do(i, yield); err != nil {
				return err
			}
		}
		return nil
	}
}

// finish returns the counts of a sweep as text.
func finish(t *testing.T, s *Sweep) string {
	t.Helper()
	for parallel := shuffled(rand.New(rand.NewPCG(1, 1)), proceed); ; {
		if done, err := s.Advance(parallel, func(float64) {}); err != nil {
			t.Fatal(err)
		} else if done {
			return fmt.Sprint(s.Counts())
		}
	}
}

func TestCountsCarryIntoFurtherLimbs(t *testing.T) {
	var pool Pool
	for _, strip := range []Strip{{Identity, 18, 7, 0}, {Identity, 18, 10, 0}, {HalfTurn, 30, 11, 1}, {Axis, 30, 0, 0}, {Diagonal, 30, 0, 0}} {
		narrow := New(strip, &pool)
		narrow.limbBits = 5
		if got, want := finish(t, narrow), finish(t, New(strip, &pool)); got != want {
			t.Errorf("%+v:\n got %s\nwant %s", strip, got, want)
		}
	}
}

func TestCountsBeyondOneWordDoNotDependOnTheLimbs(t *testing.T) {
	var pool Pool
	strip := Strip{Identity, MaxCells, 14, 0}
	wide, narrow := New(strip, &pool), New(strip, &pool)
	narrow.limbBits = 19
	if got, want := finish(t, narrow), finish(t, wide); got != want || wide.Counts()[MaxCells].BitLen() <= 64 {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestASweepStoppedAnywhereContinuesFromWhatItSaves(t *testing.T) {
	var pool Pool
	random := rand.New(rand.NewPCG(2, 2))
	stopping := shuffled(random, func() error {
		if random.IntN(400) == 0 {
			return errStop
		}
		return nil
	})
	for _, strip := range []Strip{{Identity, 24, 14, 0}, {Identity, 24, 15, 1}, {HalfTurn, 30, 17, 0}, {Axis, 26, 0, 0}, {Diagonal, 30, 0, 1}} {
		s, stops := New(strip, &pool), 0
		for {
			s.limbBits = 12
			done, err := s.Advance(stopping, func(float64) {})
			if done {
				break
			}
			if err == nil {
				continue
			}
			var saved bytes.Buffer
			if err := s.Save(&saved); err != nil {
				t.Fatal(err)
			}
			s, stops = New(strip, &pool), stops+1
			if err := s.Load(&saved, proceed); err != nil {
				t.Fatal(err)
			}
		}
		if got, want := fmt.Sprint(s.Counts()), finish(t, New(strip, &pool)); got != want || stops == 0 {
			t.Errorf("%+v after %d stops:\n got %s\nwant %s", strip, stops, got, want)
		}
	}
}

func TestBucketsCanBeSweptConcurrently(t *testing.T) {
	var pool Pool
	concurrently := func(n int, do func(int, func() error) error) error {
		var group errgroup.Group
		for i := range n {
			group.Go(func() error { return do(i, proceed) })
		}
		return group.Wait()
	}
	strip := Strip{Identity, 26, 17, 0}
	s := New(strip, &pool)
	for done := false; !done; {
		done, _ = s.Advance(concurrently, func(float64) {})
	}
	if got, want := fmt.Sprint(s.Counts()), finish(t, New(strip, &pool)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestATruncatedStateIsRefused(t *testing.T) {
	var pool Pool
	var saved bytes.Buffer
	strip := Strip{Identity, 10, 5, 0}
	if err := New(strip, &pool).Save(&saved); err != nil {
		t.Fatal(err)
	}
	for length := range saved.Len() {
		if New(strip, &pool).Load(bytes.NewReader(saved.Bytes()[:length]), proceed) == nil {
			t.Errorf("%d of %d bytes were accepted", length, saved.Len())
		}
	}
}
