package itemtable

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/pager"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/internal/tuitest"
	"github.com/quern-tui/quern/tui/keymap"
	"github.com/quern-tui/quern/tui/style"
)

// A sweep is the view of a job of 1,000 items, with the job's manager.
type sweep struct {
	manager.Manager
	t        *testing.T
	dir      string
	recorder *items.Recorder
	model    *Model
	sent     []string
	opened   pager.OpenMsg
}

func (s *sweep) Dir(engine.ID) string { return s.dir }

func (s *sweep) Do(request manager.Request) <-chan error {
	s.sent = append(s.sent, request.Message)
	done := make(chan error)
	close(done)
	return done
}

func (s *sweep) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// newSweep has items 1 to 4 done, 5 failed, and 6 and 7 running.
func newSweep(t *testing.T) *sweep {
	s := &sweep{t: t, dir: t.TempDir()}
	inputs, err := items.CreateInputs(s.dir)
	s.check(err)
	defer inputs.Close()
	inputs.List("lr", "data")
	for i := range 1000 {
		s.check(inputs.Add(fmt.Sprint(float64(i+1)/100), fmt.Sprint("set\x1b", i%3)))
	}
	s.check(inputs.Commit())
	s.recorder, err = items.OpenRecorder(s.dir, func(items.Outcome) error { return nil }, func() error { return nil })
	s.check(err)
	t.Cleanup(func() { s.recorder.Close() })
	for index := range 7 {
		log, err := s.recorder.Start(index, "")
		s.check(err)
		fmt.Fprintln(log, "log of", index+1)
	}
	for index, loss := range []float64{0.5, 10, 0.25, 2} {
		s.finish(index, loss)
	}
	s.check(s.recorder.End(&items.Outcome{Index: 4, State: items.Failed, Duration: time.Second, Details: items.Details{Reason: "exit status 1: diverged"}}))

	keys := keymap.Default()
	s.model = New(1, s, &keys)
	s.report(stats.RunningItem{Index: 5, Label: "0.06 b", Progress: 0.5, HasProgress: true, Elapsed: time.Minute, Summary: "loss=3"}, stats.RunningItem{Index: 6, Label: "0.07 c", Host: "n2", Elapsed: time.Second})
	return s
}

func (s *sweep) finish(index int, loss float64) {
	s.check(s.recorder.End(&items.Outcome{Index: index, State: items.Done, Duration: 2 * time.Second, Details: items.Details{Values: engine.Values{engine.Float("loss", loss)}}}))
}

func (s *sweep) report(running ...stats.RunningItem) {
	s.model.loader.nextSort = time.Time{}
	counts := &stats.Items{ItemCounts: stats.ItemCounts{Total: 1000, Done: 4, Failed: 1}, Active: len(running), Running: running}
	s.run(s.model.SetJob(&engine.Status{ID: 1, State: engine.Running, Report: engine.Report{Items: counts}}))
}

func (s *sweep) run(cmd tea.Cmd) {
	if s.view(70, 16); cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case tea.BatchMsg:
		for _, cmd := range msg {
			s.run(cmd)
		}
	case pager.OpenMsg:
		s.opened = msg
	default:
		next, _ := s.model.Update(msg)
		s.run(next)
	}
}

func (s *sweep) press(keys ...rune) {
	for _, code := range keys {
		msg := tea.KeyPressMsg{Code: code}
		if code >= ' ' && code <= '~' {
			msg.Text = string(code)
		}
		cmd, _ := s.model.Update(msg)
		s.run(cmd)
	}
}

func (s *sweep) view(width, height int) string {
	theme := paint.NewTheme(style.Dark.Styles(), ansi.GraphemeWidth, style.Unicode)
	lines := strings.Split(ansi.Strip(s.model.View(theme, width, height, true).Render(width)), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n")
}

// expectOrder checks the numbers of the table's first rows.
func (s *sweep) expectOrder(want ...int) {
	s.t.Helper()
	var got []int
	for place := range want {
		if r := s.model.row(place); r != nil {
			got = append(got, r.Index+1)
		}
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the table begins %v, not %v:\n%s", got, want, s.view(70, 16))
	}
}

func TestRunningItemsComeFirstThenFailuresThenTheTable(t *testing.T) {
	const want = `running 2
     6  0.06 b  ━━━━━━━━━━━╸───────────  50.0%  loss=3            1:00
     7  0.07 c  on n2                                             0:01

failed 1
     5  0.05 set\x1b1  exit status 1: diverged

   # ↑  state     time    lr  data      loss
›    1  done     2.0 s  0.01  set\x1b0   0.5
     2  done     2.0 s  0.02  set\x1b1    10
     3  done     2.0 s  0.03  set\x1b2  0.25
     4  done     2.0 s  0.04  set\x1b0     2
     5  failed   1.0 s  0.05  set\x1b1        exit status 1: diverged
     6  running         0.06  set\x1b2
     7  running         0.07  set\x1b0
                                                            1 of 1,000`
	if got := newSweep(t).view(70, 16); got != want {
		t.Errorf("\n%s", got)
	}
}

func TestTheBestRunIsOneKeyAway(t *testing.T) {
	s := newSweep(t)
	s.press(tea.KeyLeft)
	s.expectOrder(3, 1, 4, 2, 5)
	s.press('i')
	s.expectOrder(2, 4, 1, 3, 5)

	s.press('j')
	s.finish(5, 99)
	s.report()
	s.expectOrder(6, 2, 4)
	if index, _, _ := s.model.selected(); index != 3 {
		t.Errorf("the cursor has slipped to item %d", index+1)
	}
}

func TestTextsSortAsStringsDo(t *testing.T) {
	long := strings.Repeat("x", 300)
	all := []string{"data/b/1", "data/b/1", "data/b/10", "data/b", "data/a/9", "data/c", "d", "e", "a", long + "b", long + "a", long}
	for first := range all {
		var set textSet
		keys := make([]sortKey, len(all))
		for i := range all {
			set.add(&keys[(first+i)%len(all)], all[(first+i)%len(all)])
		}
		for i, a := range all {
			for k, b := range all {
				if got := set.compare(keys[i], keys[k]); got != strings.Compare(a, b) {
					t.Fatalf("after %q, %q and %q compare as %d", all[first], a, b, got)
				}
			}
		}
	}
}

func TestFilters(t *testing.T) {
	for filter, want := range map[string][]int{
		"DIVERGED": {5}, "loss<2": {1, 3}, "loss<=2 lr>0.01": {3, 4}, "state=running": {6, 7}, "lr=1e1": {1000}, "9.99 waiting": {999}, "none": nil,
	} {
		s := newSweep(t)
		s.press([]rune("/" + filter + "\r")...)
		if s.expectOrder(want...); s.model.page.count != len(want) {
			t.Errorf("%s matches %d", filter, s.model.page.count)
		}
		if s.press(tea.KeyEscape); s.model.page.count != 1000 {
			t.Errorf("after %s, %d items are left", filter, s.model.page.count)
		}
	}
}

func TestKeysActOnTheSelectedItem(t *testing.T) {
	s := newSweep(t)
	s.press('k', tea.KeyEnter)
	file, err := s.opened.Source()
	s.check(err)
	defer file.Close()
	if text, _ := io.ReadAll(io.NewSectionReader(file, 0, 99)); string(text) != "log of 5\n" {
		t.Errorf("%s has %q", s.opened.Title, text)
	}

	s.press('k', 'x')
	s.report(stats.RunningItem{Index: 5}, stats.RunningItem{Index: 7})
	s.press('x', 'G', 'x', 's')
	if want := []string{items.CancelMessage(6), items.CancelMessage(6), items.CancelMessage(999), items.RetryMessage}; !slices.Equal(s.sent, want) {
		t.Errorf("sent %q", s.sent)
	}
}

func TestItFitsAnyRoom(t *testing.T) {
	s := newSweep(t)
	s.press(tea.KeyLeft)
	for height := 1; height < 20; height++ {
		for width := 0; width < 60; width += 3 {
			view := s.view(width, height)
			if strings.Count(view, "\n") >= height || width >= 30 && height > 3 && !strings.Contains(view, "loss ↑") {
				t.Fatalf("in %d by %d:\n%s", width, height, view)
			}
		}
	}
}

func TestALowPaneShowsTheFailuresBeforeTheTable(t *testing.T) {
	view := tuitest.Text(newSweep(t).model.View(tuitest.Theme(), 70, 7, false))
	if !strings.Contains(view, "running 2\n") || !strings.Contains(view, "failed 1\n") {
		t.Errorf("the pane is\n%s", view)
	}
}

func TestASortedTableTakesAllOfALowPane(t *testing.T) {
	s := newSweep(t)
	s.model.sortBy(-1)
	s.run(s.model.sync())
	if view := tuitest.Text(s.model.View(tuitest.Theme(), 70, 13, true)); !strings.Contains(strings.Split(view, "\n")[0], "loss ↑") {
		t.Errorf("the pane is\n%s", view)
	}
}
