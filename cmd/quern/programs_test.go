package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestExecAlonePassesOnBytesAndStatuses(t *testing.T) {
	u := newUser(t, quernPath)
	p := u.launch(u.shell(`printf 'a\r\n\377' | quern exec -- sh -c 'cat; echo "$0" >&2; exit 3' '$x *'`)).exits(3).says("$x *")
	if got := p.stdout.String(); got != "a\r\n\377" {
		t.Errorf("standard output is %q", got)
	}
	u.run(127, "exec", "no-such-program").says("no-such-program: command not found")
	u.run(128+int(syscall.SIGTERM), "exec", "sh", "-c", "kill $$").says("SIGTERM")
	u.launch(u.shell("quern exec yes | head -n 1")).exits(0).prints("y\n")
}

func TestExecAloneShowsItsBarOnATerminal(t *testing.T) {
	u := newUser(t, quernPath)
	w := u.open("exec", "sh", "-c", `test -t 1 && echo '[1/8]'; until [ -e go ]; do sleep 0.02; done`).shows("[1/8]", "12.5%")
	u.write("go", "")
	w.exits(0)
}

func TestAProgramCanCleanUpThoughQuernIgnoresInterrupts(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("tidy", "trap 'echo tidied >note; exit' INT; echo up; while :; do sleep 0.05; done")
	p := u.launch(u.shell("trap '' INT; exec quern exec sh tidy")).prints("up")
	p.signal(syscall.SIGTERM)
	if p.wait(); u.read("note") == "" {
		t.Errorf("it got no interrupt: %v", p)
	}
}

func TestNoProgramRunsTwiceAfterAResume(t *testing.T) {
	t.Parallel()
	// The first run leaves a process in a group of its own that ignores all it
	// can. A run after it fails if that still holds the lock.
	const script = `
import fcntl, os, signal, time
lock = open("lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
marker = os.environ["QUERN_CHECKPOINT_DIR"] + "/ran"
if not os.path.exists(marker):
    open(marker, "w")
    if os.fork() == 0:
        os.setpgid(0, 0)
        for s in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(s, signal.SIG_IGN)
        print("up")
    while os.path.exists("once.py"):
        time.sleep(0.05)
`
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t, quernPath)
			if u.shell("python3 --version").Run() != nil {
				t.Skip("there is no python3")
			}
			u.write("once.py", script)
			p := u.start("run", "once: exec --grace 100ms python3 once.py").prints("| up")
			u.awaitJob("once", "running")
			p.signal(signal)
			p.wait()
			u.run(0, "resume").prints("once done")
		})
	}
}

func TestAProgramDiesWithAKilledQuern(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can see to that")
	}
	u := newUser(t, quernPath)
	p := u.start("exec", "sh", "-c", `trap '' HUP INT TERM; (while [ -d "$PWD" ]; do sleep 0.05; done) & echo "$! up"; wait`).prints(" up")
	id, _, _ := strings.Cut(p.stdout.String(), " ")
	u.awaitJob("exec", "running")
	p.signal(syscall.SIGKILL)
	u.until("the program's child to die", func() bool {
		stat, err := os.ReadFile("/proc/" + id + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestAProgramIsNotContinuedWithoutItsInput(t *testing.T) {
	u := newUser(t, quernPath)
	p := u.launch(u.shell(`echo text >input; exec quern exec --name reader sh -c 'cat; sleep 1000' <input`)).prints("text")
	u.awaitJob("reader", "running")
	p.signal(syscall.SIGTERM)
	p.wait()
	p = u.launch(u.shell(`PATH=$PATH:/more exec quern resume`)).prints("text")
	p.signal(syscall.SIGTERM)
	p.wait()
	u.write("input", "changed")
	u.run(1, "resume").says("standard input")
}

func TestWildOutputLeavesTheScreenIntactAndMemoryFlat(t *testing.T) {
	skipUnderRaceDetector(t, "it takes a minute there")
	const megabytes = 10
	u := newUser(t, quernPath)
	u.write("wild", fmt.Sprintf(`
until [ -e begin ]; do sleep 0.05; done
printf '\033]0;stolen\007\033[2J\033[H\033[?1049l\033c\033[6n\377\376 \033[31mred\n'
head -c %d000000 /dev/zero | tr '\0' x
printf '\033]0;'
head -c %[1]d000000 /dev/zero | tr '\0' y
printf '\nthe end\n\033[1;'
until [ -e go ]; do sleep 0.05; done
`, megabytes))
	w := u.open("run", "wild: exec sh wild").showsRow("wild", "running")
	peakKB := func() (peak int) { // zero without /proc
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.Process().Pid))
		if match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); match != nil {
			peak, _ = strconv.Atoi(string(match[1]))
		}
		return peak
	}
	before := peakKB()
	u.write("begin", "")
	w.shows("the end", "q quit").showsRow("wild", "running")
	if grown := peakKB() - before; grown > 40_000 {
		t.Errorf("quern grew by %d kB", grown)
	}
	u.write("go", "")
	w.showsRow("wild", "done").press("q").exits(0)
	if strings.Contains(w.Raw(), "stolen") {
		t.Error("the program's title reached the terminal")
	}

	log := u.run(0, "log", "wild").stdout.String()
	if x, y := strings.Count(log, "x"), strings.Count(log, "y"); x != megabytes*1e6 || y != megabytes*1e6 || !strings.Contains(log, "\uFFFD\uFFFD ") {
		t.Errorf("the log has %d x and %d y, and begins %.100q", x, y, log)
	}
}
