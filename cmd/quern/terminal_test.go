package main

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const (
	ctrlC = "\x03"
	ctrlZ = "\x1a"
)

func TestTheDashboardRunsBothComputationsOnTheirKeys(t *testing.T) {
	u := newUser(t, quernPath)
	w := u.open("--cores", "1").showsRow("1", "primes", "ready").showsRow("2", "polyominoes", "ready")
	w.press("12").showsRow("primes", "running", "%").showsRow("polyominoes", "running", "%") // two keys in one read
	w.press("1").showsRow("primes", "cancelled").showsRow("polyominoes", "running")
	w.press("q").exits(0).shows("[1] primes cancelled", "[2] polyominoes interrupted", "quern resume 1 2")
}

func TestResultsStayOnTheScreen(t *testing.T) {
	u := newUser(t, quernPath)
	w := u.open("run", "a: primes 1e6").showsRow("a", "done")
	w.press("n").press("b: polyominoes 6\r").showsRow("b", "done")
	w.press("q").exits(0).shows("[1] a done", "78498", "[2] b done", "216")
	if strings.Contains(w.Screen(), "resume") {
		t.Errorf("nothing is left to resume:\n%s", w.Screen())
	}
}

func TestEveryWayOutSavesAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	signal := func(s syscall.Signal) func(window) { return func(w window) { w.user.check(w.Process().Signal(s)) } }
	for name, way := range map[string]struct {
		leave  func(window)
		status int
	}{
		"q":       {func(w window) { w.press("q") }, 1},
		"Ctrl-C":  {func(w window) { w.press(ctrlC) }, 1},
		"SIGINT":  {signal(syscall.SIGINT), 130},
		"SIGTERM": {signal(syscall.SIGTERM), 143},
		"SIGHUP":  {signal(syscall.SIGHUP), 129},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, rigPath)
			u.write("bad", "panic")
			w := u.open("run", "good: gate good", "bad: gate bad").showsRow("good", "running").showsRow("bad", "failed")
			way.leave(w)
			w.exits(way.status).shows("good interrupted", "rig resume 1 2")
			u.awaitJob("good", "interrupted")
		})
	}
}

func TestATerminalThatNobodyReadsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"run 'gate open'", "gate open"} {
		t.Run(command, func(t *testing.T) {
			u := newUser(t, rigPath)
			u.env = []string{"RIG_MAY_LEAK=1"}
			// The flood fills the terminal's buffer, and ends when the terminal does.
			w := u.openWith(u.shell("{ until [ -e flood ]; do sleep 0.05; done; exec yes; } & exec rig "+command)).showsRow("gate", "%")
			defer w.StopReading()()
			u.write("flood", "")
			u.awaitSteps("open", 60)
			u.check(w.Process().Signal(syscall.SIGTERM))
			w.ends(143)
			u.awaitJob("gate", "interrupted")
		})
	}
}

func TestALostTerminalStopsNoJob(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		args   []string
		status int
	}{
		"the dashboard ends": {[]string{"run", "gate open"}, 129},
		"one job goes on":    {[]string{"gate", "open"}, 0},
		"plain lines go on":  {[]string{"run", "gate open", "--plain", "--interval", "1ms"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, rigPath)
			w := u.open(test.args...)
			u.awaitJob("gate", "running")
			w.HangUp()
			u.awaitSteps("open", 20)
			u.write("open", "")
			w.ends(test.status)
			u.awaitJob("gate", "done")
		})
	}
}

func TestWithHangUpsIgnoredJobsOutliveTheTerminalAndThenItEnds(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.openWith(u.shell("trap '' HUP; exec rig")).showsRow("first", "ready").press("1").showsRow("first", "running")
	w.HangUp()
	u.awaitSteps("one", 10)
	u.write("one", "")
	_, err := w.Wait()
	u.check(err)
	u.awaitJob("first", "done")
}

func TestTheDashboardTakesKeysWhenItsJobsComeThroughAPipe(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.openWith(u.shell("echo gate open | rig run -f -")).showsRow("gate", "running")
	w.press("1").showsRow("gate", "cancelled").press("q").exits(1)
}

func TestResizingRedrawsWhole(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open().showsRow("second", "ready").shows("quit", "cores")
	before := w.Screen()
	u.check(w.Resize(20, 3))
	w.satisfies("a small dashboard", func(screen string) bool { return hasAll(screen, []string{"first", "quit"}) })
	u.check(w.Resize(1, 1))
	written := len(w.Raw())
	u.until("a redraw", func() bool { return len(w.Raw()) > written })
	u.check(w.Resize(100, 30))
	w.satisfies("the screen as it was:\n"+before, func(screen string) bool { return screen == before })
	w.press("q").exits(0)
}

func TestOddNamesStayTextAndKeepTheColumnsStraight(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open("run", "plain: gate a", "素数の計算: gate b", "🎉🎉: gate c", `gate d --name $'\x1b]2;x\x07'`)
	w.satisfies("four rows in line", func(screen string) bool {
		columns := map[int]int{}
		for _, name := range []string{"plain", "素数の計算", "🎉🎉", `\x1b]2`} {
			if before, _, found := strings.Cut(findRow(screen, name, "running"), "running"); found {
				columns[ansi.StringWidth(before)]++
			}
		}
		return len(columns) == 1 && slices.Max(slices.Collect(maps.Values(columns))) == 4
	})
	w.press("q").exits(1)
	if strings.Contains(w.Raw(), "\x1b]2;x\x07") || strings.Contains(u.run(0, "jobs").String(), "\x1b") {
		t.Error("a name reached the terminal as a control")
	}
}

func TestAPausedJobStandsStillAndCanBeCancelled(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open("run", "held: gate held", "free: gate free").showsRow("held", "running")
	w.press(" ").showsRow("held", "paused")
	u.awaitSteps("free", 5)
	steps := u.steps("held")
	if u.awaitSteps("free", 10); u.steps("held") > steps+1 { // one may have been under way
		t.Error("the paused job went on")
	}
	w.press("x").showsRow("held", "cancelled").press("q").exits(1)
}

func TestTimeUnderCtrlZIsNotCounted(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"run 'gate open'", "run 'gate open' --plain", "gate open"} {
		t.Run(command, func(t *testing.T) {
			u := newUser(t, rigPath)
			began := time.Now()
			w := u.openWith(u.prepare(exec.Command("sh", "-mc", "rig "+command+"; echo at the shell; read line; fg")))
			u.awaitJob("gate", "running")
			w.press(ctrlZ).shows("at the shell")
			u.check(w.Untidiness())
			inQueue := command == "run 'gate open'"
			if inQueue { // where it goes on
				u.awaitSteps("open", 5)
			}
			const away = 700 * time.Millisecond
			time.Sleep(away)
			w.press("\n")

			u.awaitSteps("open", 2)
			u.write("open", "")
			job := u.awaitJob("gate", "done")
			if active := job.Saved.Sub(began) - away; !inQueue && job.Elapsed > active.Seconds() {
				t.Errorf("%v s elapsed, of which at most %v were active", job.Elapsed, active)
			}
			if inQueue {
				w.showsRow("gate", "done").press("q")
			}
			w.exits(0)
		})
	}
}

func TestCtrlZIsHarmlessWithNoShellToReturnTo(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open().showsRow("first", "ready").press(ctrlZ).press("1").showsRow("first", "running")
	u.awaitSteps("one", 3)
	w.press("q").exits(0)
}

func TestTheProgressLineNeverMixesWithTheOutput(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"rig gate open", "rig gate open | cat"} {
		t.Run(command, func(t *testing.T) {
			u := newUser(t, rigPath)
			u.env = []string{"WT_SESSION=1"} // a terminal that has a progress indicator
			w := u.openWith(u.shell(command)).showsRow("gate", "%")
			u.write("open", "")
			lines := strings.Split(w.exits(0).Screen(), "\n")
			if slices.Sort(lines); !slices.Equal(lines, []string{"began  0", "opened", "waiting"}) {
				t.Errorf("the screen holds:\n%s", w.Screen())
			}
			if signs := []string{ansi.SetWindowTitle("0% gate"), ansi.SetProgressBar(0), ansi.ResetProgressBar}; !hasAll(w.Raw(), signs) {
				t.Errorf("%q lacks one of %q", w.Raw(), signs)
			}
		})
	}
}

func TestALongLoneJobRingsOnceAndHonoursNoColor(t *testing.T) {
	u := newUser(t, rigPath)
	u.env = []string{"NO_COLOR=1"}
	u.write("open", "")
	w := u.open("gate", "open", "--delay", "5.5s").showsRow("gate", "waiting").exits(0)
	if rings := strings.Count(w.Raw(), "\a") - strings.Count(w.Raw(), "\x1b]"); rings != 1 {
		t.Errorf("%d rings in %q", rings, w.Raw())
	}
	for _, colour := range []int{32, 38} {
		if strings.Contains(w.Raw(), fmt.Sprint("\x1b[", colour)) {
			t.Errorf("colour in %q", w.Raw())
		}
	}
}

func TestCtrlCOnALoneJobNamesItsResumeCommand(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open("gate", "open")
	u.awaitJob("gate", "running")
	w.press(ctrlC).exits(130).shows("gate interrupted", "rig resume 1")
}
