package primes

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

func parseLine(line string) (engine.Spec, error) {
	return jobline.Catalogue{Kind()}.Parse(line, jobline.Origin{})
}

// A searchRun is what a job did on its way to being done.
type searchRun struct {
	report     engine.Report
	milestones []string
	partial    []engine.Report // one for each time that it was cancelled
}

// runSearch runs a job line to its end. It cancels the job at each of its first
// few milestones, as many as cancels, and continues it.
func runSearch(t *testing.T, line string, cores, cancels int, stdout io.Writer) (run searchRun) {
	t.Helper()
	spec, err := parseLine(line)
	if err != nil {
		t.Fatal(err)
	}
	spec.Stdout = stdout
	return runSpec(t, spec, cores, cancels)
}

func runSpec(t *testing.T, spec engine.Spec, cores, cancels int) (run searchRun) {
	t.Helper()
	e := engine.New(engine.Options{Cores: cores})
	defer e.Close()
	events := e.Subscribe(engine.Lossless)
	defer events.Close()
	ids, err := e.Add(spec)
	if err != nil {
		t.Fatal(err)
	}
	e.Do(engine.Start, ids...)
	for stopping := false; ; {
		batch, err := events.Next(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, event := range batch {
			switch {
			case event.Type == engine.MilestoneReached:
				run.milestones = append(run.milestones, event.Values.String())
				if !stopping && len(run.partial) < cancels {
					stopping = true
					e.Do(engine.Cancel, ids...)
				}
			case event.Type != engine.StateChanged:
			case event.Job.State == engine.Failed:
				t.Fatalf("%s: %s\n%s", spec.Name, event.Job.Reason, event.Job.Stack)
			case event.Job.State == engine.Cancelled:
				run.partial, stopping = append(run.partial, event.Job.Report), false
				e.Do(engine.Start, ids...)
			case event.Job.State == engine.Done:
				run.report = event.Job.Report
				return run
			}
		}
	}
}

// tupletPatterns are each member's distance from the first.
var tupletPatterns = map[int][]string{
	2: {"[0 2]"}, 3: {"[0 2 6]", "[0 4 6]"}, 4: {"[0 2 6 8]"}, 5: {"[0 2 6 8 12]", "[0 4 6 10 12]"}, 6: {"[0 4 6 10 12 16]"},
}

func matchesTuplet(primes []uint64, k int) bool {
	var distances []uint64
	for _, p := range primes {
		distances = append(distances, p-primes[0])
	}
	return slices.Contains(tupletPatterns[k], fmt.Sprint(distances))
}

// byTesting works out what a search should find, one number at a time.
func byTesting(s search) (values string, milestones []string, list []byte) {
	var found findings
	for n := s.from; ; n++ {
		prime := sieve.IsPrime(n)
		if found.Through = n; prime {
			if p := found.highest(); s.Gaps && p > 0 && n-p > found.longestGap().Length {
				found.Records = []gap{{p, n - p}}
				milestones = append(milestones, fmt.Sprintf("gap=%d gap_start=%d", n-p, p))
			}
			if found.Count++; slices.Contains(found.Last, n-2) {
				found.Twins++
			}
			found.Last = append(lastOf(found.Last, 9), n)
			if line := lastOf(found.Last, max(s.Tuplet, 1)); s.Tuplet == 0 || matchesTuplet(line, s.Tuplet) {
				found.Tuplets++
				list = fmt.Appendln(list, strings.Trim(fmt.Sprint(line), "[]"))
			}
		}
		if s.every > 0 && n > 0 && n%s.every == 0 || s.everyCount > 0 && prime && found.Count%s.everyCount == 0 {
			milestones = append(milestones, s.milestone(found).String())
		}
		if n == s.to {
			return s.report(found).Values.String(), milestones, list
		}
	}
}

func TestKnownRanges(t *testing.T) {
	table, err := os.ReadFile("testdata/primes.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(table)) {
		if strings.HasPrefix(row, "#") || strings.HasPrefix(row, "from") {
			continue
		}
		cells := strings.Fields(row)
		values := runSearch(t, "primes "+cells[0]+" "+cells[1], 2, 0, nil).report.Values
		got := []string{values.Get("count").Text, values.Get("twins").Text, cmp.Or(values.Get("highest").Text, "0")}
		if !slices.Equal(got, cells[2:]) {
			t.Errorf("%s to %s: count, twins and highest are %v, want %v", cells[0], cells[1], got, cells[2:])
		}
	}
}

func TestRandomSearchesAgreeWithAPrimalityTest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(bits int) uint64 { return random.Uint64() >> (63 - random.IntN(bits)) }
	for i := range 250 {
		s := search{from: upTo(64), list: random.IntN(3) == 0}
		if i%20 == 0 {
			s.from = math.MaxUint64 - upTo(12)
		}
		if i%3 == 1 { // where long tuplets are not rare
			s.from = upTo(8)
		}
		s.to = s.from + min(upTo(15), ^s.from)
		line := fmt.Sprintf("primes %d %d --list=%v", s.from, s.to, s.list)
		if random.IntN(2) == 0 {
			s.every = upTo(14) + 1
			line += fmt.Sprint(" --every ", s.every)
		}
		if random.IntN(3) == 0 {
			s.everyCount = upTo(8) + 1
			line += fmt.Sprint(" --every-count ", s.everyCount)
		}
		if random.IntN(2) == 0 {
			s.Tuplet = 2 + random.IntN(5)
			line += fmt.Sprint(" --tuplets ", s.Tuplet)
		}
		s.Gaps = random.IntN(2) == 0
		line += fmt.Sprint(" --gaps=", s.Gaps)
		var output bytes.Buffer
		run := runSearch(t, line, 1+random.IntN(5), 0, &output)
		values, milestones, list := byTesting(s)
		if got := run.report.Values.String(); got != values {
			t.Fatalf("%s: %s, want %s", line, got, values)
		}
		if got := s.Instantly(); got != nil && (got.String() != values || milestones != nil || s.list) {
			t.Fatalf("%s: instantly %s, want %s and %d milestones", line, got, values, len(milestones))
		}
		if !slices.Equal(run.milestones, milestones) {
			t.Fatalf("%s: milestones %.300q, want %.300q", line, fmt.Sprint(run.milestones), fmt.Sprint(milestones))
		}
		if s.list && !bytes.Equal(output.Bytes(), list) {
			t.Fatalf("%s: wrote %.60q, want %.60q", line, output.Bytes(), list)
		}
	}
}

func TestRoundsOfFiveMillion(t *testing.T) {
	got := runSearch(t, "primes 15M --every 5M", 2, 0, nil).milestones
	want := []string{
		"current=5000000 count=348513 highest=4999999 ",
		"current=10000000 count=664579 highest=9999991 ",
		"current=15000000 count=970704 highest=14999981 ",
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("milestones %q, want them to begin %q", got, want)
	}
}

func TestTwinsCountAcrossEveryEdge(t *testing.T) {
	// Every pair but 3, 5 has a multiple of 6 in the middle, where a piece ends.
	if got := runSearch(t, "primes 1e5 --every 6", 3, 0, nil).report.Values.Get("twins").Text; got != "1224" {
		t.Errorf("%s twin pairs, want 1224", got)
	}
}

func TestTupletsCountAcrossEveryEdge(t *testing.T) {
	for k := 2; k <= 6; k++ {
		want, _, _ := byTesting(search{to: 20_000, query: query{Tuplet: k}})
		for _, cuts := range []string{"--every 7", "--every-count 1"} {
			if got := runSearch(t, fmt.Sprint("primes 20000 --tuplets ", k, " ", cuts), 2, 0, nil).report.Values.String(); got != want {
				t.Errorf("%s: %s, want %s", cuts, got, want)
			}
		}
	}
}

func TestKnownTupletCounts(t *testing.T) {
	// From primesieve 12.15.
	for k, want := range map[int]string{2: "3,424,506 twin pairs", 3: "759,256 triplets", 4: "28,388 quadruplets", 5: "7,221 quintuplets", 6: "317 sextuplets"} {
		if got := runSearch(t, fmt.Sprint("primes 1e9 --tuplets ", k), 2, 0, nil).report.Summary; got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestRecordGapsAndTupletsSurviveACancel(t *testing.T) {
	run := runSearch(t, "primes 5e9 --gaps --tuplets 4", 2, 2, nil)
	// The maximal gaps are OEIS A005250.
	want := "1 2 4 6 8 14 18 20 22 34 36 44 52 72 86 96 112 114 118 132 148 154 180 210 220 222 234 248 250 282 288 292 320 336 354"
	var got []string
	for _, milestone := range run.milestones {
		got = append(got, strings.TrimPrefix(strings.Fields(milestone)[0], "gap="))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("records %s, want %s", got, want)
	}
	if got := run.report.Values.String(); !strings.Contains(got, "tuplets=102950 gap=354 gap_start=4302407359") {
		t.Errorf("found %s", got)
	}
}

func TestCancelledSearchCoversAPrefixAndContinues(t *testing.T) {
	// The milestones outnumber the engine's backlog, so the job cannot finish before it is cancelled.
	run := runSearch(t, "primes 1e9 --every 1e5", 3, 2, nil)
	if got := run.report.Summary; got != "50,847,534 primes" || run.report.Values.Get("twins").Text != "3424506" {
		t.Errorf("finished with %s: %s", got, run.report.Values)
	}
	if len(run.partial) != 2 || len(run.milestones) != 10_000 {
		t.Fatalf("cancelled %d times with %d milestones, want 2 and 10000", len(run.partial), len(run.milestones))
	}
	for _, report := range run.partial {
		want := runSearch(t, "primes "+report.Values.Get("current").Text, 1, 0, nil).report
		if !strings.HasPrefix(report.Summary, want.Summary+" through ") || report.Values[1:].String() != want.Values.String() {
			t.Errorf("cancelled at %q with %s, want %s", report.Summary, report.Values, want.Values)
		}
	}
}

func TestLanesWaitForMilestonesToBeReported(t *testing.T) {
	const cores = 4
	var unfolded, most atomic.Int64
	runSpec(t, engine.Spec{Name: "crowded", Task: engine.TaskFunc(func(w *engine.Worker) error {
		plan := search{to: 4e7, every: 1000}.tallyPlan(w.Limits())
		compute, fold := plan.Kernel.Compute, plan.Fold
		plan.Kernel.Compute = func(w *engine.Worker, u unit, emit engine.Emit[unit, findings]) (findings, error) {
			defer unfolded.Add(1)
			return compute(w, u, func(piece findings, rest unit) error {
				unfolded.Add(1)
				return emit(piece, rest)
			})
		}
		plan.Fold = func(w *engine.Worker, piece findings) error {
			most.Store(max(most.Load(), unfolded.Add(-1)))
			return fold(w, piece)
		}
		return engine.Divide(w, plan)
	})}, cores, 0)
	if most.Load() > maxMilestones+2*cores {
		t.Errorf("%d milestones awaited the fold at once", most.Load())
	}
}

func TestContinuedListIsTheUnbrokenOne(t *testing.T) {
	const line = "primes 4e7 --list --every 4000"
	var unbroken bytes.Buffer
	runSearch(t, line, 1, 0, &unbroken)
	path := filepath.Join(t.TempDir(), "list")
	run := runSearch(t, line+" --output "+jobline.Quote(path), 3, 2, nil)
	got, err := os.ReadFile(path)
	if err != nil || len(run.partial) != 2 || !bytes.Equal(got, unbroken.Bytes()) {
		t.Errorf("after %d cancels: %d bytes (%v), want the same %d", len(run.partial), len(got), err, unbroken.Len())
	}
	estimate := float64(search{to: 4e7}.listBytes()) / float64(unbroken.Len())
	if estimate < 0.9 || estimate > 1 {
		t.Errorf("the estimate is %.2f of the size", estimate)
	}
}

func TestUnitsTileTheRangeAndTheirWeightsAddUp(t *testing.T) {
	limits := engine.Limits{Cores: 6, Memory: 16 << 30}
	for _, s := range []search{
		{}, {to: 1e13}, {to: 1e9, every: 1000}, {to: 1e10, list: true},
		{from: 1e18, to: 1e18 + 1e9}, {from: math.MaxUint64 - 1e12, to: math.MaxUint64, every: 1e6},
	} {
		plan := newPlan[findings](s.layOut(limits), nil)
		next, weight := s.from, 0.0
		u, more := plan.Next(0, unit{})
		for i := 1; more; i++ {
			if err := u.checkLocal(); err != nil || !s.tooManyMilestones() && u.check() != nil || u.From != next || plan.Weight(u) <= 0 {
				t.Fatalf("%+v: unit %+v of weight %g, want one from %d (%v)", s, u, plan.Weight(u), next, err)
			}
			next, weight = u.To+1, weight+plan.Weight(u)
			u, more = plan.Next(i, u)
		}
		if next != s.to+1 || math.Abs(weight/plan.Total-1) > 1e-9 {
			t.Errorf("%+v: units end before %d and weigh %g of %g", s, next, weight, plan.Total)
		}
	}
	if u, _ := (search{to: math.MaxUint64}).layOut(limits).next(0, unit{}); u.check() != nil {
		t.Errorf("the first unit of all the numbers is %+v", u)
	}
}

func TestForeignUnitsAreChecked(t *testing.T) {
	for _, u := range []unit{{From: 2, To: 1}, {To: math.MaxUint64}, {To: 1e9, Every: 1}, {To: 9, Query: query{Tuplet: 7}}, {To: 9, Lanes: 1000}} {
		if tallyKernel().Check(u) == nil {
			t.Errorf("%+v was accepted", u)
		}
	}
}

func TestCoresShareTheSievingPrimesOfANarrowHighRange(t *testing.T) {
	s := search{from: 1e16, to: 1e16 + 2e7}
	if u, _ := s.layOut(engine.Limits{Cores: 3, Memory: 1 << 30}).next(0, unit{}); u.To != s.to || u.Lanes != 3 {
		t.Fatalf("the first unit is %+v", u)
	}
	for _, line := range []string{"primes 1e16 1e16+2e7", "primes 1e16 1e16+2e7 --every-count 1e5"} {
		got, want := runSearch(t, line, 3, 0, nil).report.Values, runSearch(t, line, 1, 0, nil).report.Values
		if got.String() != want.String() {
			t.Errorf("%s: %s, want %s", line, got, want)
		}
	}
}

func TestScarceMemoryCapsTheLanes(t *testing.T) {
	s, limits := search{from: 1e19, to: 1e19 + 1e12}, engine.Limits{Cores: 64, Memory: 512 << 20}
	if lanes, memory := s.layOut(limits).lanes, s.Needs(limits).Memory; lanes < 2 || lanes >= 64 || memory > limits.Memory {
		t.Errorf("%d lanes in %d bytes", lanes, memory)
	}
}

func TestPlaceIsNeverRoundedUp(t *testing.T) {
	for _, c := range []struct {
		n, width uint64
		want     string
	}{
		{479_999_999_999, 1e12, "4.7e11"},
		{2e9, 1e10, "2e9"},
		{999, 1000, "999"},
		{1e12 + 4_567e6, 1e10, "1.0045e12"},
		{1e18 + 5, 1e9, "1,000,000,000,000,000,005"},
	} {
		if got := placeText(c.n, c.width); got != c.want {
			t.Errorf("placeText(%d, %d) = %s, want %s", c.n, c.width, got, c.want)
		}
	}
}

func TestBadLinesNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		"primes":                          "needs a bound",
		"primes 10 5":                     "FROM (10) is above TO (5)",
		"primes 1 000 000":                "without spaces",
		"primes 2^64":                     strconv.Quote("2^64"),
		"primes --nth 0":                  "--nth must be at least 1",
		"primes 1 9 --nth 2":              "one number at most",
		"primes --nth 5 --list":           "--nth does not visit each prime",
		"primes --nth 425656284035217744": "--nth is too large",
		"primes 1e19 --nth 2e17":          "--nth is too large",
		"primes 10 --tuplets 1":           "from 2 to 6",
		"primes 10 --tuplets 7":           "from 2 to 6",
		"primes 10 --every 0":             "--every must be at least 1",
		"primes 10 --every-count 0":       "--every-count must be at least 1",
	} {
		if _, err := parseLine(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want an error with %q", line, err, want)
		}
	}
}
