package primes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine"
)

func TestKnownNthPrimes(t *testing.T) {
	// The powers of ten are OEIS A006988.
	for line, want := range map[string]string{
		"--nth 1": "2", "--nth 3": "5", "--nth 4": "7", "7 --nth 1": "7", "8 --nth 1": "11", "--nth 1e3": "7919",
		"--nth 1e6": "15485863", "--nth 1e7": "179424673", "--nth 1e9": "22801763489", "--nth 1e12": "29996224275833",
		"2^64-100 --nth 3": "18446744073709551557",
	} {
		if got := runSearch(t, "primes "+line, 2, 0, nil).report.Values.Get("highest").Text; got != want {
			t.Errorf("%s: %s, want %s", line, got, want)
		}
	}
}

func TestNthIsTheHighestOfItsRangeWhateverTheEstimate(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 12 {
		from := random.Uint64N(1e12) >> random.IntN(40)
		to := from + 2*walkWidth + random.Uint64N(walkWidth)
		want := runSearch(t, fmt.Sprint("primes --count-only ", from, " ", to), 2, 0, nil).report.Values
		var k, p uint64
		if _, err := fmt.Sscanf(want.String(), "count=%d highest=%d", &k, &p); err != nil {
			t.Fatal(err)
		}
		for _, estimate := range []uint64{estimateNth(from, k), p - 1, p, p + 1, p - 1e6, p + 1e6} {
			task := nth{from: from, k: k, count: newCount(from, estimate)}
			if got := runSpec(t, engine.Spec{Name: "nth", Task: task}, 2, 0).report.Values; got.String() != want.String() {
				t.Errorf("from %d, estimated at %d: %s, want %s", from, estimate, got, want)
			}
		}
	}
}

func TestEstimatesErrByLessThanTheirSquareRoot(t *testing.T) {
	for k, p := range map[uint64]float64{1e9: 22801763489, 1e14: 3475385758524527, 1e17: 4185296581467695669, allPrimes: 1<<64 - 59} {
		if got := estimateNth(0, k); math.Abs(float64(got)-p) > math.Sqrt(p) {
			t.Errorf("prime number %d is estimated at %d, but is %.0f", k, got, p)
		}
	}
}

func TestNthPastTheLastPrimeSaysHowManyThereAre(t *testing.T) {
	task, err := newNth(math.MaxUint64-99, 4)
	if err != nil {
		t.Fatal(err)
	}
	runSpec(t, engine.Spec{Name: "nth", Task: engine.TaskFunc(func(w *engine.Worker) error {
		err = task.Run(w)
		return nil
	})}, 1, 0)
	if err == nil || !strings.Contains(err.Error(), "only 3 primes") {
		t.Errorf("got %v", err)
	}
}

func TestContinuedNthKeepsItsFirstEstimate(t *testing.T) {
	const k, p = 3e14, 10765662794071351
	estimate := uint64(p)
	got := cancelOnce(t, engine.TaskFunc(func(w *engine.Worker) error {
		estimate += 1e6
		return nth{k: k, count: newCount(0, estimate)}.Run(w)
	}))
	if got.Get("highest").Text != fmt.Sprint(p) {
		t.Errorf("found %s", got)
	}
}
