package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

func TestAHostProgramHoldsTheListAndKeepsItsOwnScreen(t *testing.T) {
	u := newUser(t, "")
	u.buildOutside("host")
	w := u.openWith(u.shell("echo before; exec ./host")).shows("before", "The bakery", "x cancel").showsRow("│", "loaf 1", "running", "%")
	w.press("b").showsRow("loaf 2", "running").press("1").showsRow("loaf 1", "cancelled").showsRow("loaf 2", "running")
	w.press("/qb").shows("/ qb").press(escape).showsRow("loaf 2", "running") // text, and not the host's keys
	w.press("q").exits(0).shows("before")
	if raw := w.Raw(); strings.Contains(raw, ansi.SetModeAltScreenSaveCursor) || strings.Contains(raw, "quern") || strings.Contains(raw, "loaf 3") {
		t.Errorf("the list took the screen, the name or a key: %q", raw)
	}
}

func TestEveryExampleUnderThePromptRuns(t *testing.T) {
	u := newUser(t, quernPath)
	w := u.open().shows("ready").press("n").shows("examples")
	_, listed, _ := strings.Cut(w.Screen(), "examples")
	count := 0
	for _, line := range strings.Split(listed, "\n")[1:] {
		if strings.Trim(line, "│ ") == "" {
			break
		}
		count++
	}
	if count < 4 {
		t.Fatalf("there are %d examples:\n%s", count, w.Screen())
	}
	for i := 1; i <= count; i++ {
		id := fmt.Sprint("#", i, " ")
		w.press(escape+"n"+strings.Repeat("\x1b[B", i)+"\r").satisfies(id+"to make progress", func(screen string) bool {
			return findRow(screen, id, "running", "%") != "" || findRow(screen, id, "done") != ""
		})
		w.press("xy").satisfies(id+"to end", func(screen string) bool {
			return findRow(screen, id, "cancelled") != "" || findRow(screen, id, "done") != ""
		})
	}
	w.press("q").exits(0)
}

func TestANovelCanBeReadAndSearchedInTheDashboard(t *testing.T) {
	u := newUser(t, quernPath)
	var page strings.Builder
	for chapter := 1; chapter <= 47; chapter++ {
		paragraph := "<p>" + strings.Repeat("The upper stone turns, and the lower stone stays. ", 6) + fmt.Sprint("So ends part-", chapter, ".")
		fmt.Fprintf(&page, "<h2>Chapter %d.</h2>%s", chapter, strings.Repeat(paragraph, 100))
	}
	u.write("novel.html", "<title>The Mill</title><article>"+page.String())
	w := u.open("run", "log: extract novel.html", "file: extract novel.html --output novel.txt").showsRow("log", "done").showsRow("file", "done")
	for range 2 {
		w.press("\r").shows("Chapter 1.", "part-1.", "search").press("/chapter 2.\r").shows("Chapter 2.", "part-1.", "part-2.")
		w.press("G").shows("part-47.", "100% of").press(escape + escape + "j").shows("start/cancel")
	}
	w.press("q").exits(0)
}

func (u *user) configure(program, text string) {
	u.check(os.MkdirAll(u.path(".config/"+program), 0o700))
	u.write(".config/"+program+"/config.toml", text)
}

func TestSettingsGovernTheDashboardAndBadOnesAreRefused(t *testing.T) {
	u := newUser(t, rigPath)
	u.configure("rig", "ascii = true\nmouse = false\n[keys]\nquit = ['Q']\ntoggle = ['F', 'J']\n")
	u.run(0, "config").prints("ascii = true", "quit = ['Q']", "cancel = ['x']")
	w := u.open().shows("Q quit", "press J to").press("qJ").showsRow("second", "running", "-----").press("Q").exits(0)
	if strings.Contains(w.Raw(), "?1002h") {
		t.Error("it took the mouse")
	}

	u.configure("rig", "[keys]\nquit = ['x']\n")
	u.run(2, "config").says("config.toml, line 2", "quit and cancel")
	if said := u.open("run", "never: gate never").exits(2).Raw(); !strings.Contains(said, "line 2") { // the screen may wrap it
		t.Errorf("it said %q", said)
	}
	if jobs := u.run(0, "jobs").String(); strings.Contains(jobs, "never") {
		t.Errorf("a job was stored: %s", jobs)
	}
}

func TestALimitedTerminalGetsOnlyWhatItCanShow(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{{"run", "gate open"}, {"gate", "open"}} {
		t.Run(command[0], func(t *testing.T) {
			u := newUser(t, rigPath)
			u.env = []string{"LANG=de_DE.ISO-8859-1", "NO_COLOR=yes"}
			w := u.open(command...).showsRow("gate", "-----", "%")
			raw := w.Raw()
			w.press(ctrlC)
			_, err := w.Wait()
			u.check(err)
			if strings.ContainsFunc(raw, func(r rune) bool { return r > unicode.MaxASCII }) || strings.Contains(raw, "38;5") || strings.Contains(w.Raw(), "\x1b]9;4") {
				t.Errorf("it was sent more than plain ASCII: %q", w.Raw())
			}
		})
	}
}

func TestUnderTmuxTheResultIsCopiedThroughTmux(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("tmux", "#!/bin/sh\n[ \"$*\" = 'load-buffer -w -' ] && cat > buffer\n")
	u.check(os.Chmod(u.path("tmux"), 0o700))
	u.env = []string{"TMUX=" + u.path("socket"), "PATH=" + u.dir + ":" + os.Getenv("PATH")}
	u.open("run", "primes 1e6").showsRow("primes", "done").press("y").shows("tmux's paste buffer").press("q").exits(0)
	if !strings.HasPrefix(u.read("buffer"), "78,498 primes\n") {
		t.Errorf("tmux was given %q", u.read("buffer"))
	}
}

func TestLeavingKeepsProgramsRunningAndQuittingStopsOnlyThisCommands(t *testing.T) {
	u := newUser(t, quernPath)
	u.open("run", "first: exec --weight 0 sleep 600").showsRow("first", "running").press("q").shows("Quit and stop first?", "D leave running").press("D").exits(0)
	w := u.open().showsRow("› 1 #1", "first", "running").showsRow("2", "primes", "ready")
	w.press("nsecond: exec --weight 0 sleep 601\r").showsRow("second", "running").press("q").shows("Quit and stop second?").press("y").exits(0)
	u.awaitJob("second", "interrupted")
	u.awaitJob("first", "running")
}

func TestTheDashboardOutlivesTheQueueAndContinuesItsJobs(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open("run", "a: gate a", "b: gate b --after a").showsRow("a", "running")
	u.check(syscall.Kill(u.queue(), syscall.SIGKILL))
	w.shows("queue").showsRow("#1", "interrupted").showsRow("#2", "interrupted")
	u.write("a", "")
	u.write("b", "")
	w.press("S").showsRow("#1", "done").showsRow("#2", "done").press("q").exits(0)
}

func TestPeopleSeeAProgramByItsCommand(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("ask", "read answer; exit 3")
	u.run(0, "add", "exec", "-i", "sh", "ask")
	waiting := u.start("wait").says("[1] sh ask is waiting for input", "attach 1")
	u.open("jobs").showsRow("1", "sh ask", "running").exits(0)
	u.open("attach", "1").shows("Typing into [1] sh ask").press("\r").exits(1)
	waiting.exits(1).says("[1] sh ask failed")
}

func TestAJobThatReadStandardInputIsNotRunAgainWithout(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("rows", "a\nb\n")
	u.launch(u.shell("quern exec wc -l < rows")).exits(0)
	u.open().shows("primes").press("h").showsRow("wc -l", "done").press("r").shows("it read standard input").press("q").exits(0)
	if jobs := u.jobs(); len(jobs) != 1 {
		t.Errorf("there are %d jobs", len(jobs))
	}
}
