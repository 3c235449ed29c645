package primes

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/primes/internal/gourdon"
)

func TestKnownCounts(t *testing.T) {
	table, err := os.ReadFile("testdata/counts.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(table)) {
		if strings.HasPrefix(row, "#") || strings.HasPrefix(row, "x") {
			continue
		}
		cells := strings.Fields(row)
		if got := runSearch(t, "primes --count-only "+cells[0], 3, 0, nil).report.Values.Get("count").Text; got != cells[1] {
			t.Errorf("π(%s) = %s, want %s", cells[0], got, cells[1])
		}
	}
}

func TestCountsAgreeWithSearches(t *testing.T) {
	counts := []count{newCount(0, 0), newCount(2, 2), newCount(24, 28), newCount(math.MaxUint64-500, math.MaxUint64), newCount(1e15, 1e15+1e6)}
	for from := range uint64(4) { // on both sides of where the lower bound needs the formula
		counts = append(counts, newCount(from+1, 2e8), newCount(gourdon.MinX-1+from, 2e8))
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		from := random.Uint64N(1e11) >> random.IntN(20)
		counts = append(counts, newCount(from, from+random.Uint64N(4e8)))
	}
	sieved := 0
	for _, c := range counts {
		if c.plan(engine.Limits{Cores: 2, Memory: 1 << 30}).sieves() {
			sieved++
		}
		line := fmt.Sprint("primes ", c.from, " ", c.to)
		got, want := runSearch(t, line+" --count-only", 2, 0, nil).report, runSearch(t, line, 2, 0, nil).report
		want.Values = append(want.Values[:1], want.Values[2:]...) // all but the twins
		if got.Summary != want.Summary || got.Values.String() != want.Values.String() {
			t.Errorf("%s: %s, want %s", line, got.Values, want.Values)
		}
	}
	if sieved < 5 || len(counts)-sieved < 15 {
		t.Errorf("%d of %d ranges were sieved; want both methods tested", sieved, len(counts))
	}
}

func TestCancelledCountClaimsNothingAndContinues(t *testing.T) {
	if got := cancelOnce(t, newCount(1e15, 1e16)).Get("count").Text; got != "249393770611256" {
		t.Errorf("counted %s", got)
	}
}

// cancelOnce cancels a task that has made progress, checks that it claims no result, and continues it to the end.
func cancelOnce(t *testing.T, task engine.Task) engine.Values {
	t.Helper()
	e := engine.New(engine.Options{Cores: 2})
	defer e.Close()
	events := e.Subscribe(engine.Latest)
	defer events.Close()
	ids, err := e.Add(engine.Spec{Name: "count", Task: task})
	if err != nil {
		t.Fatal(err)
	}
	e.Do(engine.Start, ids...)
	for cancelled := false; ; {
		batch, err := events.Next(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, event := range batch {
			switch job := event.Job; {
			case job.State == engine.Done:
				if !cancelled {
					t.Error("the job finished before it could be cancelled")
				}
				return job.Report.Values
			case job.State == engine.Failed || len(job.Report.Values) > 0 && job.State != engine.Running:
				t.Fatalf("%s with %s: %s", job.State, job.Report.Values, job.Reason)
			case job.State == engine.Cancelled:
				cancelled = true
				e.Do(engine.Start, ids...)
			case !cancelled && event.Type == engine.Progressed && job.Progress > 0:
				e.Do(engine.Cancel, ids...)
			}
		}
	}
}

// runRemoteUnit computes a unit as another machine would.
func runRemoteUnit(t *testing.T, e *engine.Engine, kernel engine.Portable, u countUnit) (pieces []countPiece) {
	t.Helper()
	encoded, err := json.Marshal(u)
	if err != nil {
		t.Fatal(err)
	}
	task, remote, err := kernel.Accept(encoded)
	if err != nil {
		t.Fatal(err)
	}
	ids, err := e.Add(engine.Spec{Name: "remote", Task: task})
	if err != nil {
		t.Fatal(err)
	}
	e.Do(engine.Start, ids...)
	if err := e.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(remote.Result(), &pieces); err != nil {
		t.Fatal(err)
	}
	return pieces
}

func TestCountBegunWithOtherTuningContinuesElsewhere(t *testing.T) {
	slice := gourdon.NewSchedule(gourdon.Formula{X: 1e13, Y: 30_000, Z: 400_000}).First()
	for _, c := range []struct {
		count
		first countUnit
		want  uint64
	}{
		{newCount(1e12, 1e13), countUnit{Slice: &slice}, 346065536839 - 37607912018},
		{newCount(0, 1e9), countUnit{Range: &unit{To: 999}}, 50847534},
	} {
		e, kernel, plan := engine.New(engine.Options{Cores: 1}), countKernel(), c.plan(engine.Limits{Cores: 2, Memory: 1 << 30})
		defer e.Close()
		var state countState
		weight := 0.0
		for i, u, more := 1, c.first, true; more; i++ {
			for _, piece := range runRemoteUnit(t, e, kernel, u) {
				c.fold(&state, piece)
			}
			weight += plan.weight(u)
			u, more = plan.next(i, u)
		}
		if state.Count != c.want || math.Abs(weight-1) > 1e-9 {
			t.Errorf("%+v: counted %d with weight %g, want %d", c.count, state.Count, weight, c.want)
		}
	}
}

func TestForeignCountUnitsAreChecked(t *testing.T) {
	for _, u := range []string{`{}`, `{"range":{"from":2,"to":1}}`, `{"slice":{"x":1000000,"end":1}}`, `{"range":{},"slice":{}}`} {
		if _, _, err := countKernel().Accept(json.RawMessage(u)); err == nil {
			t.Errorf("%s was accepted", u)
		}
	}
}

func TestTableCachesAreSharedAndThenReleased(t *testing.T) {
	var all tableCaches
	f := gourdon.Choose(1e12)
	held := all.get(f)
	runtime.GC()
	if all.get(f) != held {
		t.Error("a tableCache in use was replaced")
	}
	runtime.GC()
	all.get(gourdon.Choose(1e13))
	if _, kept := all.open[f]; kept {
		t.Error("an unused tableCache was kept")
	}
}

func TestOnlyLongSearchesThatCouldGainMentionCountOnly(t *testing.T) {
	for s, want := range map[search]bool{
		{to: 1e13}:                    true,
		{to: 1e9}:                     false,
		{to: 1e13, every: 1e12}:       false,
		{from: 1e19, to: 1e19 + 5e10}: false,
	} {
		if got := strings.Contains(s.countHint(), "--count-only"); got != want {
			t.Errorf("%+v: hint %q", s, s.countHint())
		}
	}
}

func TestCountOnlyRefusesWhatNeedsEachPrime(t *testing.T) {
	for _, flag := range []string{"--list", "--every 5", "--every-count 5", "--gaps", "--tuplets 3"} {
		if _, err := parseLine("primes 100 --count-only " + flag); err == nil || !strings.Contains(err.Error(), "--count-only") {
			t.Errorf("%s: %v", flag, err)
		}
	}
}

func TestBoundsOfASimilarSizeShareTheirTables(t *testing.T) {
	limits := engine.Limits{Cores: 2}
	if both, one := newCount(9e16, 1e17).Needs(limits), newCount(0, 1e17).Needs(limits); both.Memory != one.Memory {
		t.Errorf("two bounds need %d bytes, and one needs %d", both.Memory, one.Memory)
	}
	if got := runSearch(t, "primes --count-only 1e12 1e13", 3, 0, nil).report.Values.Get("count").Text; got != "308457624821" {
		t.Errorf("counted %s", got)
	}
}
