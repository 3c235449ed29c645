package joblist

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/tuitest"
	"github.com/quern-tui/quern/tui/keymap"
)

// waitingJobs is a list, 80x9, of jobs numbered from 1.
func waitingJobs(n int) *Model {
	m := New(jobs.NewSet(jobs.Options{Keys: 9}), "", new(keymap.Default()), tuitest.Theme())
	m.SetSize(80, 9)
	for id := range n {
		m.report(id+1, engine.Waiting)
	}
	return m
}

func (m *Model) report(id int, state engine.State) {
	status := &engine.Status{ID: engine.ID(id), Name: fmt.Sprint("job-", id, "."), State: state}
	m.Changed(m.set.Apply(engine.Event{Job: status}))
	m.FollowWork()
}

func (m *Model) update(msg tea.Msg) tea.Cmd {
	cmd, _ := m.Update(msg)
	return cmd
}

func (m *Model) typed(keys string) {
	for _, msg := range tuitest.Keys(keys) {
		tuitest.Run(m.update(msg), m.update)
		m.View()
	}
}

func (m *Model) inView() (ids []int) {
	for _, index := range m.visible() {
		ids = append(ids, int(m.job(index).ID))
	}
	return ids
}

func TestRunningAndFailedJobsStayInViewWhileEveryOtherIsReached(t *testing.T) {
	m := waitingJobs(100)
	m.report(3, engine.Failed)
	m.report(50, engine.Running)
	m.report(99, engine.Running)
	for id := 1; id <= 100; id++ {
		rows := m.inView()
		for _, want := range []int{3, 50, 99, id} {
			if !slices.Contains(rows, want) || len(rows) != 9 || !slices.IsSorted(rows) || int(m.Selected().ID) != id {
				t.Fatalf("with job %d selected, of %d, the rows are %v", m.Selected().ID, id, rows)
			}
		}
		m.typed("j")
	}
	if text := tuitest.Text(m.View()); strings.Count(text, "⋮") != 2 || m.Position() != "100 of 100" {
		t.Errorf("at %s, the gaps are not marked:\n%s", m.Position(), text)
	}
}

func TestManyFailuresLeaveRoomForWhatRunsAndForScrolling(t *testing.T) {
	m := waitingJobs(100)
	for id := 11; id <= 60; id++ {
		m.report(id, engine.Failed)
	}
	for id := 61; id <= 80; id++ {
		m.report(id, engine.Running)
	}
	if rows := m.inView(); !slices.Equal(rows, []int{1, 2, 3, 59, 60, 61, 62, 63, 64}) {
		t.Errorf("the rows are %v", rows)
	}
}

func TestALongListFollowsTheWorkUntilAJobIsSelected(t *testing.T) {
	m := waitingJobs(100)
	m.report(40, engine.Running)
	m.report(1, engine.Done)
	if m.Selected().ID != 40 {
		t.Errorf("job %d is selected", m.Selected().ID)
	}
	if m.typed("g"); m.Selected().ID != 1 {
		t.Fatal("g does not go to the top")
	}
	if m.report(41, engine.Running); m.Selected().ID != 1 {
		t.Errorf("the selection moved to job %d", m.Selected().ID)
	}
}

func TestAKeyTriesAFilterOnOnlySoManyJobs(t *testing.T) {
	m := waitingJobs(10 * scanStep)
	var cmd tea.Cmd
	for _, msg := range tuitest.Keys("/999.") {
		cmd = m.update(msg)
	}
	if m.Len() != scanStep/1000 {
		t.Errorf("%d jobs are shown at once", m.Len())
	}
	m.report(19_999, engine.Running) // beyond the scan
	if tuitest.Run(cmd, m.update); m.Len() != 10*scanStep/1000 {
		t.Errorf("%d jobs are shown in the end", m.Len())
	}
	if m.typed(" RUNNING\r"); m.Len() != 1 || m.Selected().ID != 19_999 {
		t.Errorf("%d jobs are shown", m.Len())
	}
	if m.report(19_999, engine.Done); m.Selected() != nil {
		t.Error("a job that no longer passes is shown")
	}
	if m.typed("\x1b[27u/#12\r"); m.Len() != 1 || m.Selected().ID != 12 {
		t.Errorf("%d jobs have the ID", m.Len())
	}
}

func TestALineSaysHowItsJobStands(t *testing.T) {
	running := engine.Status{Name: "job", State: engine.Running, Elapsed: 21 * time.Second}
	for want, change := range map[string]func(*engine.Status){
		"⣻ job  ━━━━━━━━━━━━╸──────────────  47.2%     22 G/s    0:24": func(j *engine.Status) {
			j.HasProgress, j.Progress, j.Rate, j.ETA = true, 0.472, 22e9, 24*time.Second
		},
		"⣻ job  ━━━━━━━━───────  55.0%  1,204/5,000, 3 failed    0:24": func(j *engine.Status) {
			j.HasProgress, j.Progress, j.ETA = true, 0.55, 24*time.Second
			j.Report = sweepReport()
		},
		"⣻ job                                                  ~1:30": func(j *engine.Status) { j.EstimatedETA = 90 * time.Second },
		"⣻ job  Sure?                               waiting for input": func(j *engine.Status) { j.Report = engine.Report{Tail: "Sure?", AwaitsInput: true} },
		"⣻ job                                               on attic": func(j *engine.Status) { j.Owner = engine.Owner{Host: "attic.example", Remote: true} },
		"‖ job  pausing": func(j *engine.Status) { j.State, j.Pausing = engine.Paused, true },
	} {
		job, theme := running, tuitest.Theme()
		change(&job)
		if got := strings.TrimRight(ansi.Strip(Line(theme, &job, 60)), " "); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
		for width := range 200 {
			if line := Line(theme, &job, width); ansi.StringWidth(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
	}
}

func sweepReport() engine.Report {
	return engine.Report{Items: &stats.Items{ItemCounts: stats.ItemCounts{Total: 5000, Done: 1204, Failed: 3}}}
}

func TestAJobOfItemsHasItsBarAndPercentageInTheColumnsOfTheOthers(t *testing.T) {
	m := waitingJobs(0)
	plain := engine.Status{ID: 1, Name: strings.Repeat("long ", 20), State: engine.Running, HasProgress: true, Progress: 0.25, ETA: time.Hour, Rate: 5}
	sweep := plain
	sweep.ID, sweep.Report = 2, sweepReport()
	for _, job := range []*engine.Status{&plain, &sweep} {
		m.Changed(m.set.Apply(engine.Event{Job: job}))
	}
	for width := 78; width <= 300; width++ {
		m.SetSize(width, 9)
		rows := tuitest.Lines(m.View())
		_, plainBar, _ := strings.Cut(rows[0], "running")
		_, sweepBar, _ := strings.Cut(rows[1], "running")
		plainBar, _, _ = strings.Cut(plainBar, "25.0%")
		counts := "1,204/5,000 ✗3 1:00:00"
		if strings.Contains(sweepBar, "failed") || width >= 140 {
			counts = "1,204/5,000, 3 failed 1:00:00"
		}
		if !strings.Contains(plainBar, "━") || !strings.HasPrefix(sweepBar, plainBar+"25.0%") || !strings.HasSuffix(sweepBar, counts) {
			t.Fatalf("at %d columns the rows are\n%s", width, strings.Join(rows, "\n"))
		}
	}
}

func TestTheSelectionLeavesAReadyJobForOneThatRuns(t *testing.T) {
	m := waitingJobs(0)
	m.Changed(m.set.Suggest(engine.Spec{Line: "primes 10"}))
	if m.report(7, engine.Running); m.Selected().ID != 7 {
		t.Errorf("job %d is selected", m.Selected().ID)
	}
}
