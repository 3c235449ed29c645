package detail

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/logtail"
	"github.com/quern-tui/quern/tui/internal/statusbar"
	"github.com/quern-tui/quern/tui/internal/tuitest"
	"github.com/quern-tui/quern/tui/keymap"
)

// A session is the detail, 70x20, of a job that is not stored. Its commands run at once.
type session struct {
	*Model
	t   *testing.T
	err error
}

type storeless struct{ manager.Manager }

func (storeless) Dir(engine.ID) string { return "" }

func show(t *testing.T, status engine.Status) *session {
	status.ID = 1
	return &session{Model: New(jobs.Standalone(&status), storeless{}, new(keymap.Default()), tuitest.Theme()), t: t}
}

func (s *session) update(msg tea.Msg) tea.Cmd {
	if failure, is := msg.(statusbar.ErrorMsg); is {
		s.err = failure.Err
	}
	cmd, _ := s.Update(msg)
	return tea.Batch(cmd, s.Sync(70, 20))
}

// press types keys, and returns what is then shown.
func (s *session) press(keys string) string {
	for _, msg := range append([]tea.Msg{nil}, tuitest.Keys(keys)...) {
		tuitest.Run(s.update(msg), s.update)
	}
	return tuitest.Text(s.View(70, 20))
}

func (s *session) shows(keys string, texts ...string) {
	s.t.Helper()
	view := s.press(keys)
	for _, text := range texts {
		if !strings.Contains(view, text) {
			s.t.Errorf("the detail lacks %q:\n%s", text, view)
		}
	}
}

func TestAProgramsDigestHasItsUsageAndWhatItWaitsFor(t *testing.T) {
	show(t, engine.Status{State: engine.Running, External: true, EstimatedETA: time.Minute, Report: engine.Report{
		Usage:     stats.Usage{CPU: 1.5, Memory: 600e6, PeakMemory: 700e6, CPUTime: 9 * time.Second},
		Following: "big.log", AwaitsInput: true, Socket: "there",
	}}).shows("", "1.5 cores", "memory 600 MB", "~1:00 left", "big.log", "waiting for input: press a")
}

func TestALogThatIsNotStoredSaysWhatItLacks(t *testing.T) {
	s := show(t, engine.Status{State: engine.Running, External: true})
	for i := range logtail.MaxLines + 7 {
		s.job.Log.Append([]string{fmt.Sprintf("line %d.", i+1)})
	}
	s.shows("", "line 5007.")
	s.Expand()
	s.shows("g", "7 earlier lines were not kept", "line 8.")
}

func TestTheOutputIsThePartialFileUntilTheJobIsDone(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.Symlink(target, link))
	check(os.WriteFile(target, []byte("the old file"), 0o600))
	check(os.WriteFile(target+".partial", []byte("so far"), 0o600))
	s := show(t, engine.Status{State: engine.Running, Output: link})
	s.Expand()
	s.shows("", "so far")
	if view := s.press("o"); strings.Contains(view, "so far") {
		t.Errorf("the log is\n%s", view)
	}

	check(os.Rename(target+".partial", target))
	s.job.State = engine.Done
	s.shows("o", "so far")
	check(os.Remove(target))
	if s.press("oo"); s.err == nil || !strings.Contains(s.err.Error(), "moved or deleted") {
		t.Errorf("the error is %v", s.err)
	}
}

func TestAPipeIsNeverRead(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	s := show(t, engine.Status{State: engine.Done, Output: pipe})
	s.Expand()
	if s.press(""); s.err == nil || !strings.Contains(s.err.Error(), "not a regular file") {
		t.Errorf("the error is %v", s.err)
	}
}

func TestCurvesShareTheRoomWithTheLog(t *testing.T) {
	s := show(t, engine.Status{State: engine.Running, External: true, Report: engine.Report{
		Values: engine.Values{engine.Float("loss", 0.25), engine.Text("phase", "warm")},
		Curves: []stats.Curve{{Name: "loss", Points: []float32{1, 0.5, 0.25}, Min: 0.25, Max: 1, Last: 0.25, To: time.Minute}},
	}})
	for i := range 100 {
		s.job.Log.Append([]string{fmt.Sprintf("line %d.", i+1)})
	}
	s.shows("", "phase warm", "1:00", "line 100.")
	if view := s.press(""); strings.Count(view, "loss") != 1 {
		t.Errorf("the value is not shown once:\n%s", view)
	}
	s.Expand()
	s.press("")
	s.Sync(70, 40)
	if lines := tuitest.Lines(s.View(70, 40)); len(lines) != 40 || lines[39] != "line 100." || !strings.Contains(lines[0], "loss") {
		t.Errorf("a tall screen has\n%s", strings.Join(lines, "\n"))
	}
}

func TestAShortScreenKeepsTheCurvesAboveALogThatIsFollowed(t *testing.T) {
	s := show(t, engine.Status{State: engine.Running, External: true, Report: engine.Report{
		Curves: []stats.Curve{{Name: "loss", Points: []float32{1, 0.5, 0.25}, Min: 0.25, Max: 1, Last: 0.25, To: time.Minute}},
	}})
	for i := range 100 {
		s.job.Log.Append([]string{fmt.Sprintf("line %d.", i+1)})
	}
	s.Expand()
	s.shows("", "loss 0.25", "line 100.")
	if view := s.press("k"); strings.Count(view, "line ") != 20 {
		t.Errorf("scrolling does not give the log the whole screen:\n%s", view)
	}
	s.shows("G", "loss 0.25", "line 100.")

	s.job.Log.Shrink(2) // so that the page begins above the log
	s.job.Created = time.Now()
	s.Expand()
	s.shows("/line 100.\r", "loss 0.25", "line 100.")
}

func TestAFailedProgramsLastLineIsNotRepeatedBelowItsReason(t *testing.T) {
	s := show(t, engine.Status{State: engine.Failed, External: true, Reason: "exit status 1: no tqdm", Report: engine.Report{Summary: "no tqdm"}})
	if view := s.press(""); strings.Count(view, "no tqdm") != 1 {
		t.Errorf("the detail is\n%s", view)
	}
}

func TestASearchFindsTheUnfinishedLastLine(t *testing.T) {
	s := show(t, engine.Status{State: engine.Running, External: true, Report: engine.Report{Tail: "Epoch 1/3"}})
	for i := range 100 {
		s.job.Log.Append([]string{fmt.Sprintf("line %d.", i+1)})
	}
	s.Expand()
	if s.shows("g/epoch\r", "Epoch 1/3"); s.err != nil {
		t.Error(s.err)
	}
}
