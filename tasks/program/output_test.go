package program

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine"
)

// pythonGate lets a Python program wait for the test.
const pythonGate = `
import os, time
def gate(name):
    while not os.path.exists(name):
        time.sleep(0.01)
`

func TestRealTqdmDrivesTheBar(t *testing.T) {
	b := newBench(t)
	b.need("/usr/bin/python3", "-c", "import tqdm")
	b.write("bars.py", pythonGate+`
from tqdm import trange
for i in trange(3, mininterval=0):
    for j in trange(10, mininterval=0, miniters=1):
        if j == 9:
            print("\033]0;title\a", end="", flush=True)
            open(f"at{i}", "w").write("yes")
            gate(f"go{i}")
`)
	j := b.start("/usr/bin/python3 bars.py")
	for i := range 3 {
		b.until("the inner bar", func() bool { return b.read(fmt.Sprint("at", i)) != "" })
		if got := j.reaches((float64(i) + 0.9) / 3); got.Report.Step != fmt.Sprint(i, "/3") {
			t.Errorf("the step is %q", got.Report.Step)
		}
		b.write(fmt.Sprint("go", i), "")
	}
	if got := j.becomes(engine.Done); !strings.Contains(got.Report.Summary, "3/3") || strings.Contains(j.log(), "5/10") {
		t.Errorf("got %q and the log:\n%s", got.Report.Summary, j.log())
	}
}

func TestAProgramThatNeverFlushesIsSeenLive(t *testing.T) {
	b := newBench(t)
	b.need("python3", "--version")
	b.write("slow.py", pythonGate+"print('one')\ngate('go')\nprint('two')\n")
	j := b.start("env -u PYTHONUNBUFFERED python3 slow.py").logs("one")
	if j.status().HasProgress {
		t.Error("it has progress that it never showed")
	}
	b.write("go", "")
	j.gives("one\ntwo\n")
}

func TestTheSecondReportGivesAnETA(t *testing.T) {
	b := newBench(t)
	j := b.start(`printf '\r[1/8]'; until [ -e go ]; do sleep 0.02; done; printf '\r[2/8]'; sleep 1000`)
	if got := j.reaches(0.125); got.ETA != 0 || got.Report.Tail != "[1/8]" {
		t.Errorf("after one report the ETA is %v and the tail %q", got.ETA, got.Report.Tail)
	}
	b.write("go", "")
	if got := j.reaches(0.25); got.ETA == 0 {
		t.Error("there is no ETA")
	}
}

func TestAHundredThousandUpdatesAreOneLine(t *testing.T) {
	newBench(t).start(`seq 100001 200000 | tr '\n' '\r'`).gives("200000\n")
}

func TestTheLogIsWhole(t *testing.T) {
	var want strings.Builder
	for n := range 99_999 {
		fmt.Fprintln(&want, n+1)
	}
	newBench(t).start("seq 99999").gives(want.String())
}

func TestOutputIsByteForByte(t *testing.T) {
	b := newBench(t)
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	want := string(data) + "\r\n" + `{"type":"complete","n":7}` + "\n"
	b.write("data", want)
	j := b.start("--output copy cat data; test -t 2 && ! test -t 1 && echo note >&2")
	if j.gives("note\n"); b.read("copy") != want || j.status().Report.Summary != "n=7" {
		t.Errorf("got %d bytes of %d, and the summary %q", len(b.read("copy")), len(want), j.status().Report.Summary)
	}
}

func TestOutputThatCannotBeWrittenEndsTheProgram(t *testing.T) {
	b := newBench(t)
	b.need("test", "-c", "/dev/full")
	if got := b.start("--output /dev/full yes").becomes(engine.Failed); !strings.Contains(got.Reason, "no space") {
		t.Errorf("the reason is %q", got.Reason)
	}
}

func TestTheProtocolExamplesReportAndContinue(t *testing.T) {
	t.Parallel()
	for interpreter, script := range map[string]string{"python3": "collatz.py", "node": "collatz.js"} {
		t.Run(script, func(t *testing.T) {
			b := newBench(t)
			b.need(interpreter, "--version")
			command := interpreter + " " + example(script)
			if got := b.start(command + " 10000").becomes(engine.Done).Report.Summary; got != "start=6171 steps=261" { // OEIS A006877, A006878
				t.Errorf("got %q", got)
			}

			j := b.start(command + " 1000000000").logs("progress")
			j.do(engine.Cancel).becomes(engine.Cancelled)
			before := j.log()
			j.do(engine.Start).satisfies("reporting again", func(engine.Status) bool { return strings.Contains(j.log()[len(before):], "progress") })
			if first, _, _ := strings.Cut(before, "\n"); strings.Count(j.log(), first) != 1 {
				t.Errorf("it began again:\n%s", j.log())
			}
		})
	}
}
