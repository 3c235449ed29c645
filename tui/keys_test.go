package tui

import (
	"errors"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/statusbar"
)

func TestKeysInOneReadAllCountInOrder(t *testing.T) {
	dashboard(t, []engine.Status{primesJob(), shapesJob()}, func(s *session) {
		s.press("1129  jx+-sSX")
		s.did("toggle [1]", "toggle [1]", "toggle [2]", "toggle-pause [1]", "toggle-pause [1]",
			"cancel [2]", "raise [2]", "lower [2]", "start [2]", "start [1 2]", "cancel [1 2]")
	})
}

func TestKeysWaitForTheFirstJobsButCtrlCDoesNot(t *testing.T) {
	dashboard(t, nil, func(s *session) {
		s.press("21")
		s.report(primesJob(), shapesJob())
		s.did("toggle [2]", "toggle [1]")
	})
	dashboard(t, nil, func(s *session) {
		if s.press(ctrlC); s.count(tea.Quit) != 1 {
			t.Error("a manager that hangs traps the user")
		}
	})
}

func TestPastedTextIsNotKeys(t *testing.T) {
	dashboard(t, []engine.Status{primesJob()}, func(s *session) {
		before := s.screen()
		s.send(tea.PasteMsg{Content: "1xdyq"})
		s.did()
		if s.screen() != before || s.count(tea.Quit) > 0 {
			t.Errorf("a paste changed the screen:\n%s", s.screen())
		}
		s.press("d")
		s.send(tea.PasteMsg{Content: "y"})
		s.press("nn")
		s.send(tea.PasteMsg{Content: "primes 7\n"})
		s.did()
		s.shows("› primes 7")
	})
}

func TestAJobKeepsItsKey(t *testing.T) {
	jobs := manyJobs(10)
	dashboard(t, jobs, func(s *session) {
		s.publish(engine.Event{Type: engine.Removed, Job: &jobs[1]})
		s.press("23/job-9\r1")
		s.did("toggle [3]", "toggle [1]")
		s.report(plainJob(11, "late", engine.Ready))
		s.press("2")
		s.did("toggle [11]")
	})
}

func TestOnlyLosingWorkAsksFirst(t *testing.T) {
	program := programJob(2)
	dashboard(t, []engine.Status{primesJob(), program}, func(s *session) {
		s.press("j")
		for keys, call := range map[string]string{"x": "cancel [2]", "2": "cancel [2]", "X": "cancel [1 2]", "d": "remove [2]"} {
			s.press(keys)
			s.shows("train", "any other key no")
			s.press("n" + keys + "\r" + keys + esc)
			s.did()
			s.press(keys + "y")
			s.did(call)
		}

		program.Stopping = true
		s.report(program)
		s.shows("stopping", "cancel again to kill it")
		s.press("x2")
		s.did("cancel [2]", "cancel [2]")

		s.report(inState(programJob(2), engine.Waiting, "for a core"))
		s.press("x")
		s.did("cancel [2]")
	})
}

func TestQuittingAsksOnlyIfItWouldStopAProgram(t *testing.T) {
	detached := programJob(2)
	for _, test := range []struct {
		job   engine.Status
		keys  string
		quits int
	}{
		{primesJob(), "q", 1},
		{primesJob(), "n" + ctrlC, 1},
		{primesJob(), "nq", 0},
		{detached, "q", 1},
		{programJob(1), "q", 0},
		{programJob(1), ctrlC + "n", 0},
		{programJob(1), "qy", 1},
		{programJob(1), ctrlC + ctrlC, 1},
		{inState(programJob(1), engine.Paused, ""), "q", 0},
		{inState(programJob(1), engine.Done, ""), "q", 1},
	} {
		dashboard(t, []engine.Status{test.job}, func(s *session) {
			s.notOwned = detached.ID
			if s.press(test.keys); s.count(tea.Quit) != test.quits {
				t.Errorf("%q quit %d times, want %d:\n%s", test.keys, s.count(tea.Quit), test.quits, s.screen())
			}
		})
	}
}

func TestLeavingTheJobsRunningIsAKeyAndAnAnswer(t *testing.T) {
	for keys, keeps := range map[string]bool{"D": true, "qD": true, ctrlC + "D": true, "\rD": true, "qy": false, "qq": false} {
		dashboard(t, []engine.Status{programJob(1)}, func(s *session) {
			if s.press(keys); s.count(tea.Quit) != 1 || s.model.KeepRunning() != keeps {
				t.Errorf("%q quit %d times, and keeps the jobs: %v", keys, s.count(tea.Quit), s.model.KeepRunning())
			}
		})
	}
	options := testOptions()
	options.CanDetach = false
	dashboardWith(t, options, []engine.Status{programJob(1)}, func(s *session) {
		s.press("Dq")
		s.hides("leave running")
		if s.press("D"); s.count(tea.Quit) > 0 {
			t.Error("it left jobs that cannot outlive it")
		}
	})
}

func TestAChangedEnvironmentIsAskedAbout(t *testing.T) {
	dashboard(t, []engine.Status{plainJob(1, "a", engine.Interrupted), inState(programJob(2), engine.Interrupted, "")}, func(s *session) {
		s.changed, s.notOwned = map[engine.ID]bool{1: true, 2: true}, 1
		s.press("2")
		s.shows("train began with API_TOKEN set")
		s.press("n1")
		s.did()
		s.press("y")
		s.did("start [1]")
	})
}

func TestBriefStoppingCostsNoFrame(t *testing.T) {
	job := primesJob()
	dashboard(t, []engine.Status{job}, func(s *session) {
		before := s.model.View().Content
		job.Stopping = true
		if s.report(job); s.model.View().Content != before {
			t.Errorf("the screen changed:\n%s", s.screen())
		}
		s.report(job)
		s.shows("stopping")
	})
}

func TestFilterNarrowsTheRowsAndTheKeysForAll(t *testing.T) {
	dashboard(t, everyState(), func(s *session) {
		s.press("/RUNNING u")
		s.press("n")
		s.hides("finished")
		s.press("saved\rX")
		s.did("cancel [12]")
		s.press("/zz\r")
		s.shows("No job matches")
		s.press("xd\r" + esc + "g")
		s.did()
		s.shows("finished")
	})
}

func TestSelectionStaysWithItsJob(t *testing.T) {
	jobs := manyJobs(1000)
	dashboard(t, jobs, func(s *session) {
		s.press("Gkk")
		s.publish(engine.Event{Type: engine.Removed, Job: &jobs[0]})
		s.press("x\r")
		s.did("cancel [998]")
		s.publish(engine.Event{Type: engine.Removed, Job: &jobs[997]})
		s.press("x")
		s.did("cancel [999]")
	})
}

func TestMouseSelects(t *testing.T) {
	dashboard(t, manyJobs(4), func(s *session) {
		s.send(tea.MouseClickMsg{Button: tea.MouseLeft, X: 10, Y: 4}, tea.MouseClickMsg{Button: tea.MouseLeft, X: 10, Y: 12})
		s.press("x")
		s.send(tea.MouseWheelMsg{Button: tea.MouseWheelUp})
		s.press("x")
		s.resize(200, 44)
		s.send(tea.MouseClickMsg{Button: tea.MouseLeft, X: 150, Y: 40})
		s.press("x")
		s.did("cancel [3]", "cancel [2]", "cancel [4]")
	})
}

func TestCopySaysWhetherAResultIsPartial(t *testing.T) {
	job := primesJob()
	job.Report.Values = job.Report.Values[1:2]
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.press("y")
		if s.count(tea.SetClipboard("455,052,511 primes through 1e10\ncount  455052511")) != 1 {
			t.Errorf("the commands returned %#v", s.handled)
		}
		s.shows("Asked the terminal to copy")
		s.pass(statusbar.NoticeTime)
		s.hides("Asked the terminal to copy")
	})
}

func TestSuspendingDoesNothingToTheJobs(t *testing.T) {
	dashboard(t, []engine.Status{primesJob()}, func(s *session) {
		s.press(ctrlZ + ctrlZ)
		s.did()
		if len(s.handled) == 0 || !s.model.suspending {
			t.Error("it does not suspend")
		}
	})
}

func TestNoticesAndErrorsStayUntilAKeyAndAClosedManagerQuits(t *testing.T) {
	dashboard(t, []engine.Status{primesJob()}, func(s *session) {
		lost := stateEvents([]engine.Status{inState(primesJob(), engine.Interrupted, "")})
		s.updates <- updateMsg{Update: manager.Update{Events: lost, Notices: []string{"the queue has died"}}}
		s.send()
		s.pass(time.Hour)
		s.shows("the queue has died", "interrupted")
		s.press("s")
		s.did("start [1]")
		s.hides("the queue has died")

		s.updates <- updateMsg{err: errors.New("job 7 is damaged")}
		s.send()
		s.pass(time.Hour)
		s.shows("job 7 is damaged")
		s.updates <- updateMsg{err: engine.ErrClosed}
		if s.send(); s.count(tea.Quit) != 1 {
			t.Error("the dashboard outlives its manager")
		}
	})
}

func TestNothingWakesAnIdleDashboard(t *testing.T) {
	for _, keys := range []string{"", "e", "\r", "?", "npri", "/x", "h", "y"} {
		dashboard(t, []engine.Status{inState(primesJob(), engine.Paused, "")}, func(s *session) {
			s.press(keys)
			s.pass(time.Minute)
			s.pass(time.Minute)
			s.handled = nil
			if s.pass(time.Hour); len(s.handled) > 0 {
				t.Errorf("after %q it was woken by %#v", keys, s.handled)
			}
		})
	}
}

func TestEnginePaneCountsDownWithNothingRunning(t *testing.T) {
	dashboard(t, []engine.Status{plainJob(1, "later", engine.Waiting)}, func(s *session) {
		s.setInspection(inspect.Snapshot{Timers: []inspect.Timer{{Job: 1, Kind: "delay", In: 9 * time.Second}}})
		s.press("e")
		s.pass(2 * inspectPeriod)
		s.shows("0:09")
		s.setInspection(inspect.Snapshot{Timers: []inspect.Timer{{Job: 1, Kind: "delay", In: 8 * time.Second}}})
		s.pass(time.Second)
		s.shows("0:08")
	})
}

func TestTerminalFollowsTheWorkAndIsNotifiedOnce(t *testing.T) {
	first, second := primesJob(), shapesJob()
	dashboard(t, []engine.Status{first, second, inState(plainJob(3, "old", engine.Done), engine.Done, "")}, func(s *session) {
		check := func(title string, state tea.ProgressBarState, bells int) {
			t.Helper()
			view, got := s.model.View(), tea.ProgressBarNone
			if view.ProgressBar != nil {
				got = view.ProgressBar.State
			}
			if rung := s.count(tea.Raw("\a")); view.WindowTitle != title || got != state || rung != bells {
				t.Errorf("got %q, %v, %d bells; want %q, %v, %d", view.WindowTitle, got, rung, title, state, bells)
			}
		}
		check("quern: 31%, 2 running, 1 done", tea.ProgressBarDefault, 0)
		s.report(inState(first, engine.Done, ""), inState(second, engine.Paused, ""))
		check("quern: 39%, 1 paused, 2 done", tea.ProgressBarWarning, 0)
		s.report(inState(second, engine.Failed, "broken"))
		s.report(inState(second, engine.Failed, "broken"))
		check("quern: 1 failed, 2 done", tea.ProgressBarNone, 1)
		if s.count(tea.Notify("quern", "1 failed, 1 done")) != 1 {
			t.Error("no notification sums up the work")
		}

		s.report(programJob(4))
		check("quern: 1 running, 1 failed, 2 done", tea.ProgressBarIndeterminate, 1)
		s.report(inState(programJob(4), engine.Cancelled, ""))
		check("quern: 1 failed, 2 done, 1 cancelled", tea.ProgressBarNone, 1)
	})
}

func TestHistoryShowsDeletesAndRunsAgain(t *testing.T) {
	dashboard(t, []engine.Status{shapesJob()}, func(s *session) {
		stored := inState(programJob(12), engine.Done, "")
		stored.Created = epoch().AddDate(0, 0, -3)
		s.history = []engine.Status{inState(primesJob(), engine.Cancelled, ""), inState(shapesJob(), engine.Interrupted, ""), stored}
		s.store(12, "epoch 9 of 9")
		s.press("h")
		s.matchesGolden("history")

		s.history = s.history[:2]
		s.press("dy")
		s.did("remove [12]")
		s.hides("train")

		s.press("Gs")
		s.did("start [1]")
		s.report(primesJob())
		s.hides("history\n", "history  ")
		s.shows("› 2 #1 ⣻ primes")

		s.press("h")
		s.press("Grx")
		s.report(plainJob(newID, "again", engine.Running))
		s.did("again primes 1e12", "cancel [99]")
		if row := strings.Split(s.screen(), "\n")[4]; !strings.HasPrefix(row, " › 3") {
			t.Errorf("the new job is not selected:\n%s", s.screen())
		}
	})
}

func TestHistoryFollowsTheStoreAndKeepsItsSelection(t *testing.T) {
	dashboard(t, nil, func(s *session) {
		s.history = []engine.Status{plainJob(1, "oldest", engine.Interrupted), plainJob(2, "middle", engine.Done)}
		s.publish()
		s.press("h")
		s.press("j")
		s.history = []engine.Status{plainJob(1, "oldest", engine.Done), s.history[1], plainJob(3, "newest", engine.Done)}
		s.updates <- updateMsg{Update: manager.Update{HistoryChanged: true}}
		s.send()
		s.shows("3 ✓ newest", "› #1 ✓ oldest")
	})
}

func TestKeysWaitForAFilterToBeTriedOnALongList(t *testing.T) {
	dashboard(t, manyJobs(9000), func(s *session) {
		s.press("/job-8999\rx" + esc + "jx")
		s.did("cancel [8999]", "cancel [9000]")
	})
}
