package tui

import (
	"image/color"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/remote"
	"github.com/quern-tui/quern/engine/stats"
)

func TestViewsMatchTheirGoldenFiles(t *testing.T) {
	both := []engine.Status{primesJob(), shapesJob()}
	panicked := inState(plainJob(1, "fragile", engine.Failed), engine.Failed, "panic: index out of range")
	panicked.Stack = "goroutine 7 [running]:\nmain.fragile()\n\t/src/fragile.go:12 +0x1d\n"
	novel := inState(plainJob(1, "novel", engine.Done), engine.Done, "")
	novel.Elapsed, novel.Report = 400*time.Millisecond, engine.Report{
		Summary: "34 words", Hint: "Use --output to keep the text.", Values: engine.Values{engine.Text("title", "The Mill")},
		Preview: strings.Repeat("The upper stone turns and the lower stone stays. ", 3) + "\n\nGrain goes in, flour comes out.",
	}
	for name, view := range map[string]struct {
		jobs          []engine.Status
		width, height int
		keys          string
	}{
		"ready":       {[]engine.Status{}, 80, 24, ""},
		"primes":      {both, 80, 24, ""},
		"shapes":      {both, 80, 24, "j"},
		"full-screen": {both, 80, 24, "j\r"},
		"large":       {everyState(), 200, 60, ""},
		"states":      {everyState(), 80, 30, "G"},
		"thousand":    {manyJobs(1000), 80, 24, "G"},
		"sweep":       {sweep(60), 80, 24, ""},
		"tall-prompt": {both, 160, 40, "n"},
		"narrow":      {everyState(), 44, 13, ""},
		"tiny":        {both, 20, 3, "j"},
		"help":        {both, 80, 24, "?"},
		"prompt":      {both, 80, 24, "nprimes 1.5\r"},
		"panic":       {[]engine.Status{panicked}, 80, 16, ""},
		"preview":     {[]engine.Status{novel}, 80, 16, ""},
	} {
		t.Run(name, func(t *testing.T) {
			options := testOptions()
			if len(view.jobs) == 0 {
				options.Ready = []string{"primes 1e12", "polyominoes 30"}
			}
			dashboardWith(t, options, view.jobs, func(s *session) {
				s.resize(view.width, view.height)
				s.press(view.keys)
				s.matchesGolden(name)
			})
		})
	}
}

func TestEnginePaneShowsCoresTimersAndMachines(t *testing.T) {
	dashboard(t, []engine.Status{primesJob(), shapesJob()}, func(s *session) {
		s.setInspection(inspect.Snapshot{
			Limits: inspect.Limits{Cores: 4, Memory: 8e9}, Slots: []int{1, 1, 2}, Memory: 120e6,
			Running: 2, Writes: 1, Lag: 14 * time.Microsecond,
			Timers: []inspect.Timer{{Job: 2, Kind: "checkpoint", In: 1500 * time.Millisecond}},
			Machines: []remote.Machine{
				{Name: "attic", Cores: 8, Busy: 6, Rate: 4.1e10}, {Name: "cellar\x1b[2J", Cores: 4, Problem: "lost"},
			},
			Named: []inspect.NamedLimit{{Name: "gpu", Used: 1, Size: 2}},
		})
		s.press("e")
		s.pass(inspectPeriod)
		s.pass(inspectPeriod)
		s.matchesGolden("engine")

		s.setInspection(inspect.Snapshot{Machines: append(make([]remote.Machine, 300), remote.Machine{Name: "the last", Cores: 1})})
		s.report(primesJob())
		s.pass(time.Second)
		s.shows("enter for the rest")
		s.press("\rG")
		s.shows("the last")
	})
}

func TestMilestonesAreATableOfTheLatest(t *testing.T) {
	job := primesJob()
	dashboard(t, []engine.Status{job}, func(s *session) {
		var events []engine.Event
		for i := range uint64(3 * engine.Backlog) {
			events = append(events, engine.Event{
				Type: engine.MilestoneReached, Job: &job, Elapsed: time.Duration(i) * time.Millisecond,
				Values: engine.Values{engine.Int("current", i+1), engine.Ints("last", []uint64{i, i + 1}), engine.Int("count", 7*i)},
			})
		}
		s.publish(events...)
		s.matchesGolden("milestones")
		s.press("\r")
		s.shows("2,001", "of 1,012")
	})
}

func TestMilestonesListsAreWholeOnTheFullScreen(t *testing.T) {
	job := primesJob()
	stone := engine.Event{Type: engine.MilestoneReached, Job: &job, Values: job.Report.Values}
	job.Report.Values = nil
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.publish(slices.Repeat([]engine.Event{stone}, 9)...)
		s.shows("… 9,999,999,967")
		s.press("\r")
		s.shows("9,999,999,707  9,999,999,769", "9,999,999,929  9,999,999,967")
	})
}

func TestEveryScreenFitsEverySize(t *testing.T) {
	jobs := append(everyState(), programJob(17), plainJob(18, strings.Repeat("長い名前🚀", 30), engine.Ready))
	for _, keys := range []string{"", "j", "G", "j\r", "Gk\r/e\r" + right, "?", "e", "e\r", "nprimes 1.5\r", "/p", "h", "d"} {
		dashboard(t, jobs, func(s *session) {
			s.history = jobs
			s.log(programJob(17), strings.Repeat("\x1b[31m幅\tred", 100))
			s.press(keys)
			before := s.screen()
			for _, width := range []int{0, 1, 2, 5, 11, 20, 33, 47, 61, 80, 159, 300} {
				for _, height := range []int{0, 1, 2, 3, 4, 5, 8, 13, 14, 24, 60} {
					s.resize(width, height)
					view := s.model.View()
					lines := strings.Split(view.Content, "\n")
					if len(lines) != max(height, 1) {
						t.Fatalf("after %q, %dx%d has %d lines", keys, width, height, len(lines))
					}
					for _, line := range lines {
						if ansi.StringWidthWc(line) > width {
							t.Fatalf("after %q, %dx%d has the line %q", keys, width, height, ansi.Strip(line))
						}
					}
					if c := view.Cursor; c != nil && (c.X < 0 || c.X >= width || c.Y < 0 || c.Y >= height) {
						t.Fatalf("after %q, %dx%d has its cursor at %v", keys, width, height, c.Position)
					}
				}
			}
			if s.resize(80, 24); s.screen() != before && (keys == "" || keys == "?") {
				t.Errorf("after %q and back, the screen is\n%s\nwant\n%s", keys, s.screen(), before)
			}
		})
	}
}

func TestWideNamesKeepColumnsStraight(t *testing.T) {
	names := []string{"plain", "素数を数える", "🚀 launch", "👩‍🔬 lab ❤️", "e\u0301clair", strings.Repeat("長", 40)}
	jobs := manyJobs(len(names))
	for i, name := range names {
		jobs[i].Name, jobs[i].Line = name, name
	}
	dashboard(t, jobs, func(s *session) {
		straight := func(method ansi.Method) {
			columns := map[int]bool{}
			for _, line := range strings.Split(s.screen(), "\n")[2:] {
				if before, _, isRow := strings.Cut(line, "running"); isRow {
					columns[method.StringWidth(before)] = true
				}
				if strings.ContainsAny(line, "╭│╰") && method.StringWidth(line) != 79 {
					t.Errorf("the box is crooked at %q", line)
				}
			}
			if len(columns) != 1 {
				t.Errorf("the states start in columns %v:\n%s", columns, s.screen())
			}
		}
		s.press("4jjj")
		straight(ansi.WcWidth)
		s.send(tea.ModeReportMsg{Mode: ansi.ModeUnicodeCore, Value: ansi.ModeReset})
		straight(ansi.GraphemeWidth)
	})
}

func TestEscapeCodesAreShownAsText(t *testing.T) {
	const hostile = "a\x1b]0;x\a\x1b[2J\r\u202e\xff\u009b"
	job := inState(programJob(1), engine.Failed, hostile)
	job.Name, job.Line, job.Dir, job.Stack, job.SaveError = hostile, hostile, hostile, hostile, hostile
	job.Report = engine.Report{
		Summary: hostile, Step: hostile, Unit: hostile, Preview: hostile, Tail: hostile, Hint: hostile, Pictures: []string{hostile},
		Values: engine.Values{engine.Text(hostile, hostile), {Name: hostile, Kind: engine.KindInts, List: []string{hostile}}},
		Table:  stats.Table{Header: []string{hostile}, Rows: [][]string{{hostile}}},
	}
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.resize(200, 60)
		s.log(job, hostile)
		for _, keys := range []string{"", "\r", "/a\r", "d", "ny", esc + esc + "e"} {
			s.press(keys)
			s.shows(`a\x1b]0;x\a\x1b[2J\r\u202e`)
			view := s.model.View()
			for _, afterEscape := range strings.Split(view.Content, "\x1b")[1:] {
				if !strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(afterEscape, "["), "0123456789;"), "m") {
					t.Fatalf("after %q the view has the sequence %q", keys, afterEscape)
				}
			}
			if strings.ContainsAny(view.Content+view.WindowTitle, "\a\r\u202e\u009b") {
				t.Fatalf("after %q the view has a control: %q", keys, view.Content)
			}
		}
	})
}

func TestBarIsNeverFullBeforeTheJobIsDone(t *testing.T) {
	job := primesJob()
	job.Progress = 0.99999
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.shows("━╸  99.9%")
		if view := s.model.View(); view.ProgressBar.Value != 99 {
			t.Errorf("the terminal's indicator is at %d", view.ProgressBar.Value)
		}
	})
}

func TestUnknownProgressHasASpinnerAndNoFigure(t *testing.T) {
	job := programJob(1)
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.hides("%", "━")
		row := strings.Split(s.screen(), "\n")[2]
		job.Elapsed += 100 * time.Millisecond
		s.report(job)
		s.hides(row)
	})
}

func TestColoursFollowTheBackground(t *testing.T) {
	dashboard(t, everyState(), func(s *session) {
		text, views := s.screen(), map[string]bool{s.model.View().Content: true}
		for _, background := range []color.Color{color.Black, color.White} {
			s.send(tea.BackgroundColorMsg{Color: background})
			views[s.model.View().Content] = true
		}
		if len(views) != 3 || s.screen() != text {
			t.Errorf("%d colourings, want 3 of the same text:\n%s", len(views), s.screen())
		}
	})
}

func TestSixteenColoursAreTheTerminalsOwn(t *testing.T) {
	dashboard(t, everyState(), func(s *session) {
		s.send(tea.ColorProfileMsg{Profile: colorprofile.ANSI}, tea.BackgroundColorMsg{Color: color.Black})
		if view := s.model.View().Content; strings.Contains(view, "38;") || !strings.Contains(view, "\x1b[33mpaused") {
			t.Errorf("the view is %q", view)
		}
	})
}

func BenchmarkFrame(b *testing.B) {
	for _, screen := range []struct {
		name          string
		jobs          []engine.Status
		width, height int
	}{
		{"primes/80x24", []engine.Status{primesJob(), shapesJob()}, 80, 24},
		{"shapes/80x24", []engine.Status{shapesJob(), primesJob()}, 80, 24},
		{"1000/80x24", manyJobs(1000), 80, 24},
		{"1000/200x60", manyJobs(1000), 200, 60},
		{"100000/80x24", sweep(100_000), 80, 24},
	} {
		b.Run(screen.name, func(b *testing.B) {
			m := NewScreen(newFakeManager(), testOptions())
			m.Update(tea.WindowSizeMsg{Width: screen.width, Height: screen.height})
			events := stateEvents(screen.jobs)
			update := func(events []engine.Event) {
				m.Update(addressedMsg{m.dashboard.c, updateMsg{Update: manager.Update{Events: events}}})
			}
			update(events)
			b.ReportAllocs()
			for b.Loop() {
				update(events[:2])
				m.Update(tea.KeyPressMsg{Code: tea.KeyDown})
				m.View()
			}
		})
	}
}

func TestARowSaysSomethingAndADetailSaysItOnce(t *testing.T) {
	done, timedOut := inState(programJob(1), engine.Done, ""), inState(primesJob(), engine.Cancelled, "timed out after 2s")
	done.Report.Summary = "try 2"
	timedOut.ID = 2
	idle := plainJob(3, "later", engine.Interrupted)
	idle.Line = "later: primes 7"
	dashboard(t, []engine.Status{done, timedOut, idle}, func(s *session) {
		s.log(done, "try 1", "try 2")
		s.shows("try 2 · 5.0 s", "timed out after 2s", "interrupted primes 7")
		if n := strings.Count(s.screen(), "│ try 2"); n != 1 {
			t.Errorf("the detail has the last line %d times:\n%s", n, s.screen())
		}
	})
}

func TestTheFooterNamesTheKeyThatSuitsTheSelectedJob(t *testing.T) {
	for state, hint := range map[engine.State]string{
		engine.Running: "space pause", engine.Paused: "space unpause", engine.Failed: "s continue", engine.Done: "r again",
	} {
		dashboard(t, []engine.Status{inState(primesJob(), state, "")}, func(s *session) {
			s.resize(120, 24)
			s.shows(hint)
			s.press("\r")
			s.shows(hint)
		})
	}
}

func TestAQuestionOfTwoLinesLeavesTheBoxWhole(t *testing.T) {
	dashboard(t, []engine.Status{programJob(1)}, func(s *session) {
		s.press("q")
		s.shows("─╯\n Quit and stop train? Unsaved work is lost.\n y stop")
	})
}
