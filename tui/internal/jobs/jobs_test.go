package jobs

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
)

func (s *Set) report(statuses ...engine.Status) {
	for _, status := range statuses {
		s.Apply(engine.Event{Job: &status})
	}
}

func TestAJobWithoutANameIsCalledByItsCommand(t *testing.T) {
	define := func(flags *pflag.FlagSet) jobline.Builder {
		flags.String("progress", "", "")
		return nil
	}
	set := NewSet(Options{Catalogue: jobline.Catalogue{{Name: "exec", Verbatim: true, Define: define}, {Name: "each", Verbatim: true, ReadsInputs: true, Define: define}}})
	for i, test := range [][3]string{
		{"exec", "exec make -j4", "make -j4"},
		{"exec", `exec --progress 'it'\''s (\d+) \' --retries 3 --no-shell ./a --b`, "./a --b"},
		{"exec", `exec --progress $'a\' b' -- -x`, "-x"},
		{"each", "each --retries 1 xz ::: a b", "each xz"},
		{"each", "each --no-shell ./sim '{}' 'a ::: {1}' '{.}.txt' :::: list", "each ./sim {} 'a ::: {1}' {.}.txt"},
		{"web", "web: exec make", "web"},
		{"exec", "exec: exec make", "exec"},
		{"primes", "primes 1e9 --list", "primes 1e9 --list"},
		{"task", "", "task"},
	} {
		set.report(engine.Status{ID: engine.ID(i + 1), Name: test[0], Line: test[1]})
		if got := set.Get(engine.ID(i + 1)).Label; got != test[2] {
			t.Errorf("%s is called %q", test[1], got)
		}
	}
}

func TestARunningJobTakesTheKeyOfADoneOneAndNoOther(t *testing.T) {
	set := NewSet(Options{Keys: 2})
	set.report(engine.Status{ID: 1, State: engine.Failed}, engine.Status{ID: 2, State: engine.Done},
		engine.Status{ID: 3, State: engine.Running}, engine.Status{ID: 4, State: engine.Running})
	if set.WithKey(1).ID != 1 || set.WithKey(2).ID != 3 || set.Get(2).Key != 0 || set.Get(4).Key != 0 {
		t.Errorf("the keys are with jobs %d and %d", set.WithKey(1).ID, set.WithKey(2).ID)
	}
}

func TestTimeLeftCoversTheRunningAndTheWaiting(t *testing.T) {
	const s = time.Second
	builtIn := func(eta time.Duration) engine.Status { return engine.Status{State: engine.Running, ETA: eta} }
	program := func(eta time.Duration) engine.Status {
		return engine.Status{State: engine.Running, ETA: eta, External: true}
	}
	waiting := func(estimate time.Duration) engine.Status {
		return engine.Status{State: engine.Waiting, EstimatedETA: estimate}
	}
	done, delayed := engine.Status{State: engine.Done, Elapsed: 10 * s}, waiting(s)
	delayed.NotBefore = time.Now().Add(time.Hour)
	for name, test := range map[string]struct {
		jobs      []engine.Status
		left      time.Duration
		estimated bool
	}{
		"built-in jobs share the cores":   {[]engine.Status{builtIn(20 * s), builtIn(60 * s)}, 40 * s, false},
		"but not with programs":           {[]engine.Status{program(2 * s), builtIn(60 * s)}, 60 * s, false},
		"programs do not":                 {[]engine.Status{program(20 * s), program(60 * s)}, 60 * s, false},
		"waiting jobs by earlier runs":    {[]engine.Status{program(10 * s), program(10 * s), waiting(40 * s), waiting(20 * s)}, 40 * s, true},
		"or by the batch's done jobs":     {[]engine.Status{done, done, done, program(5 * s), waiting(0), waiting(0)}, 25 * s, true},
		"but not by too few":              {[]engine.Status{done, program(5 * s), waiting(0)}, 0, false},
		"a spinner leaves it unknown":     {[]engine.Status{program(5 * s), program(0)}, 0, false},
		"so does a start that is to come": {[]engine.Status{program(5 * s), delayed}, 0, false},
		"a paused job is left out":        {[]engine.Status{program(5 * s), {State: engine.Paused, ETA: time.Hour}}, 5 * s, false},
	} {
		if got := batchOf(test.jobs).Summary(); got.Left != test.left || got.Estimated != test.estimated {
			t.Errorf("%s: %v left, estimated: %v", name, got.Left, got.Estimated)
		}
	}
}

func TestRunningTotalsEqualAFreshCount(t *testing.T) {
	random, set := rand.New(rand.NewPCG(1, 1)), NewSet(Options{Keys: 9})
	for range 3000 {
		status := engine.Status{
			ID: engine.ID(1 + random.IntN(20)), State: states[random.IntN(len(states))], External: random.IntN(2) == 0,
			HasProgress: random.IntN(2) == 0, Progress: random.Float64(), Elapsed: time.Duration(random.IntN(100)),
			ETA: time.Duration(1 + random.IntN(100)), EstimatedETA: time.Duration(random.IntN(100)),
		}
		if random.IntN(8) == 0 {
			set.Apply(engine.Event{Type: engine.Removed, Job: &status})
		} else {
			set.report(status)
		}
		fresh := NewSet(Options{})
		for _, j := range set.byID {
			if j.batch == set.totals.batch.number {
				fresh.report(engine.Status{ID: j.ID, State: engine.Waiting})
			}
			fresh.report(*j.Status)
		}
		if got, want := set.Summary(), fresh.Summary(); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

func TestLogsInMemoryDoNotGrowWithTheNumberOfJobs(t *testing.T) {
	set := NewSet(Options{OnDisk: func(id engine.ID) bool { return id == 1 }})
	for id := range engine.ID(maxLongLogs + 2) {
		job := engine.Status{ID: id + 1, State: engine.Running}
		set.report(job)
		set.Apply(engine.Event{Type: engine.Logged, Job: &job, Lines: make([]string, 500)})
		job.State = engine.Done
		set.report(job)
	}
	for id, want := range map[engine.ID]int{1: 1, 2: shortLogLines, 3: 500} {
		if got := len(set.Get(id).Log.Lines()); got != want {
			t.Errorf("job %d has %d lines, want %d", id, got, want)
		}
	}
}

func TestOverallProgressWeighsJobsByHowLongTheyTake(t *testing.T) {
	quick, waiting := engine.Status{State: engine.Done, Elapsed: time.Second}, engine.Status{State: engine.Waiting}
	long := engine.Status{State: engine.Running, HasProgress: true, Progress: 0.105, Elapsed: time.Hour, ETA: 9 * time.Hour}
	for name, test := range map[string]struct {
		jobs    []engine.Status
		percent int // -1 for unknown
	}{
		"quick jobs do not fill the bar": {[]engine.Status{quick, quick, quick, long}, 10},
		"a long spinner hides the bar":   {[]engine.Status{quick, quick, {State: engine.Running, Elapsed: time.Hour}}, -1},
		"a sweep counts its jobs":        {[]engine.Status{quick, waiting, waiting, waiting}, 25},
		"an estimate is no progress":     {[]engine.Status{quick, {State: engine.Running, Elapsed: 2 * time.Second, EstimatedETA: time.Second}}, 25},
		"a cancelled job is left out":    {[]engine.Status{long, {State: engine.Cancelled, Elapsed: time.Hour}}, 10},
	} {
		if got := batchOf(test.jobs).Summary(); got.HasProgress != (test.percent >= 0) || got.Percent() != max(test.percent, 0) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

// batchOf is a set of jobs that have all been waiting together.
func batchOf(jobs []engine.Status) *Set {
	set := NewSet(Options{})
	for i, job := range jobs {
		job.ID = engine.ID(i + 1)
		set.report(engine.Status{ID: job.ID, State: engine.Waiting}, job)
	}
	return set
}

func TestATitleIsTheLineAsTypedAndStaysShort(t *testing.T) {
	title := Title(&engine.Status{Line: "each --no-shell xz ::: " + strings.Repeat("é ", 1e5)})
	if !strings.HasPrefix(title, "each xz ::: é é") || len(title) > 2*maxTitleBytes || !utf8.ValidString(title) {
		t.Errorf("the title is %.100q, of %d bytes", title, len(title))
	}
}
