package program

import (
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/attach"
)

func TestUsageCoversDescendantsAndEveryAttempt(t *testing.T) {
	b := newBench(t)
	b.need("python3", "--version")
	b.write("spin.py", `
import os, time
held = b"x" * 80_000_000
os.setsid()
while not os.path.exists("go") or time.process_time() < 0.2: pass
`)
	j := b.start("python3 spin.py; exit 1")
	j.satisfies("busy and large", func(s engine.Status) bool { return s.Report.Usage.CPU > 0 && s.Report.Usage.Memory > 80e6 })
	b.write("go", "")
	first := j.becomes(engine.Failed).Report.Usage
	if first.CPU != 0 || first.CPUTime < 200*time.Millisecond || first.PeakMemory < 80e6 || len(first.MemoryCurve.Points) == 0 {
		t.Errorf("got %+v", first)
	}
	if both := j.do(engine.Start).becomes(engine.Failed).Report.Usage; both.CPUTime < first.CPUTime+200*time.Millisecond {
		t.Errorf("%v for two attempts, and %v for one", both.CPUTime, first.CPUTime)
	}
}

func TestASilentProgramHasABarUntilItsReadingEnds(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows how far a file has been read")
	}
	b := newBench(t)
	b.write("list", strings.Repeat("x\n", 100_000))
	j := b.start(`while [ ! -e go ] && read -r x; do sleep 0.02; done <list; sleep 1000`)
	if got := j.satisfies("showing a bar", func(s engine.Status) bool { return s.HasProgress }); got.Report.Following != "list" || got.Progress > 0.1 {
		t.Errorf("it is at %v of %q", got.Progress, got.Report.Following)
	}
	b.write("go", "")
	j.satisfies("back to a spinner", func(s engine.Status) bool { return !s.HasProgress && s.Report.Following == "" })
}

func TestAProgramsQuestionToItsTerminalIsAnswered(t *testing.T) {
	newBench(t).start(`printf 'a\nbc\033[6n'; read -rd R answer <&2; echo " ${answer#??}"`).gives("a\nbc 2;3\n")
}

func TestAKillByTheKernelIsCalledOutOfMemory(t *testing.T) {
	const exitedWith137 = 137 << 8
	if err := explainExit(exitedWith137, "1261 Done | cat", func() bool { return true }); !strings.HasPrefix(err.Error(), "out of memory") {
		t.Errorf("got %q", err)
	}
}

// answer waits for the job to ask, and types keys.
func (j job) answer(question, keys string) *attach.Conn {
	j.Helper()
	asking := j.satisfies("asking", func(s engine.Status) bool { return s.Report.AwaitsInput && s.Report.Tail == question })
	conn, err := attach.Dial(asking.Report.Socket, attach.Size{Rows: 30, Columns: 90})
	j.check(err)
	j.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, keys)
	j.check(err)
	return conn
}

func TestAnInteractiveProgramCanBeAnswered(t *testing.T) {
	j := newBench(t).start(`-i printf 'Name: '; read name; read -sp 'Password: ' word </dev/tty; echo; stty size; echo $name $word; exit 3`)
	j.answer("Name: ", "Al\r").Close()
	seen, err := io.ReadAll(j.answer("Password: ", "pw\r"))
	j.check(err)
	got := j.becomes(engine.Failed)
	if got.ExitCode != 3 || j.log() != "Name: Al\nPassword: \n30 90\nAl pw\n" || !strings.HasSuffix(string(seen), "Al pw\r\n") || got.Report.Socket != "" {
		t.Errorf("got %+v, the log %q and the output %q", got, j.log(), seen)
	}
}

func TestAnInteractiveProgramsDescendantsAreNotHungUpOn(t *testing.T) {
	b := newBench(t)
	b.need("python3", "--version")
	b.write("child", `trap 'while kill -0 $PPID 2>/dev/null; do sleep 0.02; done; sleep 0.1; echo cleaned up; exit' INT; echo up; while :; do sleep 0.02; done`)
	b.write("wrapper", "#!/usr/bin/env python3\nimport os, signal\nsignal.signal(2, signal.SIG_DFL)\nos.spawnlp(os.P_WAIT, 'sh', 'sh', 'child')\n")
	j := b.start("-i --grace 1h ./wrapper").logs("up")
	if j.do(engine.Cancel).becomes(engine.Cancelled); j.log() != "up\ncleaned up\n" {
		t.Errorf("the log is %q", j.log())
	}
}
