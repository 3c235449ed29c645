package polyominoes

import (
	"flag"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/sweep"
)

var cells = flag.Int("cells", 24, "the size up to which counts are compared with the published ones, at most 44")

func tallyOf(t *testing.T, n int) (result totals) {
	t.Helper()
	task := engine.TaskFunc(func(w *engine.Worker) (err error) {
		result, err = solveAll(w, n)
		return err
	})
	newJob(t, engine.Options{}, engine.Spec{Name: "tally", Task: task}).run(nil)
	return result
}

// Each limit prunes differently, so every small one is tried.
func TestCountsAndSymmetriesAreThePublishedOnes(t *testing.T) {
	rows := published(t)
	for n := 1; n <= *cells; n++ {
		if n > 21 && n < *cells {
			continue
		}
		tally := tallyOf(t, n)
		for size := 1; size <= n; size++ {
			c, err := tally.counts(size)
			if err != nil {
				t.Fatal(err)
			}
			of := tally.Unchanged
			got := fmt.Sprint(size, c.free, c.oneSided, c.fixed,
				of[sweep.HalfTurn][size], of[quarterTurn][size], of[sweep.Axis][size], of[sweep.Diagonal][size])
			if want := strings.Join(rows[size-1], " "); got != want {
				t.Errorf("counting to %d:\n got %s\nwant %s", n, got, want)
			}
		}
	}
}

func checkMilestones(t *testing.T, milestones []engine.Values, n int) {
	t.Helper()
	var got, want []string
	for _, values := range milestones {
		got = append(got, values.String())
	}
	for _, row := range published(t)[:n] {
		want = append(want, fmt.Sprintf("n=%s free=%s one_sided=%s fixed=%s", row[0], row[1], row[2], row[3]))
	}
	if !slices.Equal(got, want) {
		t.Errorf("milestones:\n got %q\nwant %q", got, want)
	}
}

func TestEverySizeIsAMilestoneOnAnyNumberOfCores(t *testing.T) {
	for _, cores := range []int{1, 2, 7} {
		j := newJob(t, engine.Options{Cores: cores}, mustParse(t, "polyominoes 22", nil))
		report := j.run(nil).Report
		checkMilestones(t, j.milestones, 22)
		if report.Summary != "43,191,857,688 free of size 22" || len(report.Table.Rows) != 22 || len(report.Pictures) == 0 {
			t.Errorf("on %d cores the report is %+v", cores, report)
		}
	}
}

func TestACancelledCountSaysHowFarItCameAndContinues(t *testing.T) {
	disk := store.Open(t.TempDir(), func(notice string) { t.Error(notice) })
	t.Cleanup(disk.Close)
	spec := mustParse(t, "polyominoes 27", nil)
	spec.Output = filepath.Join(t.TempDir(), "table")
	j := newJob(t, engine.Options{Cores: 2, Store: disk}, spec)
	for {
		status := j.run(func(e engine.Event) bool { return e.Type == engine.MilestoneReached })
		if status.State == engine.Done {
			break
		}
		final := len(status.Report.Table.Rows)
		if want := fmt.Sprintf("through n = %d of 27", final); final < 27 && status.Report.Summary != want {
			t.Errorf("the summary is %q, want %q", status.Report.Summary, want)
		}
	}
	checkMilestones(t, j.milestones, 27)
	if got, err := os.ReadFile(spec.Output); string(got) != output(t, 1, "polyominoes 27") {
		t.Errorf("the file holds\n%s%v", got, err)
	}
}

func TestALongTermContinuesFromInsideOnOtherCores(t *testing.T) {
	long := term{Symmetry: sweep.Identity, Cells: 34, Width: 20}
	disk := store.Open(t.TempDir(), func(notice string) { t.Error(notice) })
	t.Cleanup(disk.Close)

	// solve runs the term, and has it cancelled as phase number stopAt begins.
	solve := func(cores, stopAt int, stored *engine.Stored) (id engine.ID, phases int, counts []*big.Int) {
		var j *job
		run := func(w *engine.Worker, s *sweep.Sweep, parallel sweep.Parallel) error {
			return runResumably(w, s, func(n int, do func(int, func() error) error) error {
				if phases++; phases == stopAt {
					j.Do(engine.Cancel, j.id)
					j.Inspect() // which waits for the loop
				}
				return parallel(n, do)
			})
		}
		task := engine.TaskFunc(func(w *engine.Worker) (err error) {
			counts, err = long.solve(w, newPool(), run)
			return err
		})
		j = newJob(t, engine.Options{Cores: cores, Store: disk}, engine.Spec{Name: "term", Task: task, Stored: stored})
		j.run(nil)
		j.Close()
		return j.id, phases, counts
	}

	_, allPhases, want := solve(1, 0, nil)
	id, _, _ := solve(3, 20, nil)
	stored, err := disk.Claim(id)
	if err != nil {
		t.Fatal(err)
	}
	if _, phases, got := solve(2, 0, stored); fmt.Sprint(got) != fmt.Sprint(want) || phases != allPhases-19 {
		t.Errorf("after %d more of %d phases:\n got %v\nwant %v", phases, allPhases, got, want)
	}
}

func TestFormatsOfCounts(t *testing.T) {
	for line, want := range map[string]string{
		"polyominoes 4 --format csv":                    "n,free,one_sided,fixed\n1,1,1,1\n2,1,1,2\n3,2,2,6\n4,5,7,19\n",
		"polyominoes 4 --format bfile":                  "1 1\n2 1\n3 2\n4 5\n",
		"polyominoes 4 --format bfile --kind one-sided": "1 1\n2 1\n3 2\n4 7\n",
		"polyominoes 4 --format bfile --kind fixed":     "1 1\n2 2\n3 6\n4 19\n",
		"polyominoes 2": " n       free  one-sided      fixed\n" +
			" 1          1          1          1\n" +
			" 2          1          1          2\n",
	} {
		if got := output(t, 2, line); got != want {
			t.Errorf("%s wrote\n%swant\n%s", line, got, want)
		}
	}
}

func TestASumThatDoesNotDivideIsAnError(t *testing.T) {
	for _, symmetry := range []sweep.Symmetry{sweep.Identity, sweep.HalfTurn, quarterTurn, sweep.Axis, sweep.Diagonal} {
		tally := tallyOf(t, 8)
		count := tally.Unchanged[symmetry][8]
		count.Add(count, big.NewInt(1))
		if c, err := tally.counts(8); err == nil {
			t.Errorf("with a wrong %s count there are %v free shapes", symmetry, c.free)
		}
	}
}

func TestOnlyRealTermsPassTheCheck(t *testing.T) {
	for _, real := range terms(9) {
		if err := real.check(); err != nil {
			t.Error(err)
		}
	}
	for _, unreal := range []term{
		{}, {"twist", 9, 3, 0, 0}, {sweep.Identity, 9, 10, 0, 0}, {sweep.Identity, 9, 4, 1, 0}, {sweep.Identity, 61, 3, 0, 0},
		{sweep.HalfTurn, 9, -1, 0, 0}, {quarterTurn, 0, 0, 0, 0}, {quarterTurn, 1000, 0, 0, 0}, {quarterTurn, 9, 1, 0, 0},
	} {
		if unreal.check() == nil {
			t.Errorf("%+v passed", unreal)
		}
	}
}

func TestASizeThatCannotFitIsRefused(t *testing.T) {
	e := engine.New(engine.Options{Memory: 1 << 30})
	defer e.Close()
	if _, err := e.Add(mustParse(t, "polyominoes 58", nil)); err == nil || !strings.Contains(err.Error(), "GB") {
		t.Errorf("got %v, want a refusal with the estimate", err)
	}
}

func TestBadLinesNameTheCause(t *testing.T) {
	for line, cause := range map[string]string{
		"polyominoes":                       "one number",
		"polyominoes 3 4":                   "one number",
		"polyominoes 0":                     "at least 1",
		"polyominoes 61":                    "the most is 60",
		"polyominoes 2^64-1":                "the most is 60",
		"polyominoes 31 --list":             "the most is 30",
		"polyominoes 5 --format art":        "add --list",
		"polyominoes 5 --list --format csv": "line, art or svg",
		"polyominoes 5 --kind round":        "one-sided",
	} {
		if _, err := parse(line); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want an error with %q", line, err, cause)
		}
	}
	for _, line := range Kind().Examples {
		if _, err := parse(line); err != nil {
			t.Error(err)
		}
	}
}
