package program

import (
	"os"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine"
)

func TestWordsAreExactAndScriptsGoToTheShell(t *testing.T) {
	b := newBench(t)
	b.write("bare", "echo no first line")
	b.start(`--no-shell echo '$HOME; *' "a  b"`).gives("$HOME; * a  b\n")
	b.start(`echo b* | tr a-z A-Z # note`).gives("BARE\n")
	b.start(`A=1 printenv A`).gives("1\n")
	b.start(`./bare`).gives("no first line\n")
	b.start(`--no-shell ./bare`).gives("no first line\n")
}

func TestAProgramHasATerminalAndNoInput(t *testing.T) {
	newBench(t).start(`test -t 1 && test -t 2 && ! test -t 0 && cat && stty size <&2`).gives("100 256\n")
}

func TestAFailureHasItsCauseAndStatus(t *testing.T) {
	b := newBench(t)
	b.check(os.WriteFile(b.origin.Path("data"), nil, 0o600))
	b.write("foreign", "\x7fELF\x00\x00\necho ran")
	for line, want := range map[string]exitError{
		"--no-shell ./foreign":          {126, "exec format error"},
		"--no-shell no-such-program x":  {127, "no-such-program: command not found"},
		"no-such-program x":             {127, "no-such-program"},
		"--no-shell ./absent":           {127, "./absent: no such file"},
		"--no-shell ./data":             {126, "./data: permission denied"},
		"echo why; echo; exit 3":        {3, "exit status 3: why"},
		"sh -c 'kill -9 $$' | cat":      {137, "killed by SIGKILL"},
		"(exit 4) | cat":                {4, "exit status 4"},
		"--no-shell sh -c 'kill -9 $$'": {137, "SIGKILL"},
	} {
		if got := b.start(line).becomes(engine.Failed); got.ExitCode != want.status || !strings.Contains(got.Reason, want.reason) {
			t.Errorf("%s: got %d %q, want %+v", line, got.ExitCode, got.Reason, want)
		}
	}
}

func TestAProgramIsDoneWhenItExitsAndOnlyThen(t *testing.T) {
	b := newBench(t)
	j := b.start(`echo '{"type":"complete","n":1}'; exec >&- 2>&-; until [ -e go ]; do sleep 0.02; done`)
	j.satisfies("running with a value", func(s engine.Status) bool { return s.State == engine.Running && len(s.Report.Values) == 1 })
	b.write("go", "")
	j.becomes(engine.Done)

	leash := b.leash()
	b.start(`exec 3>leash; sleep 1000 & echo left`).logs("left\nquern: hung up").becomes(engine.Done)
	b.until("the sleeper to be hung up on", func() bool { return !leash.held() })

	b.start(`trap '' HUP; (until [ -e stop ] || [ ! -e go ]; do sleep 0.02; done; echo yes >lived) &`).becomes(engine.Done)
	b.write("stop", "")
	b.until("what ignores a hang-up to live on", func() bool { return b.read("lived") != "" })
}

func TestAContinuedProgramFindsItsCheckpoint(t *testing.T) {
	j := newBench(t).start(`cd "$QUERN_CHECKPOINT_DIR"; cat state 2>/dev/null && exit; ls -A; echo kept >state; exit 1`)
	j.becomes(engine.Failed)
	j.do(engine.Start).gives("quern: attempt 2\nkept\n")
}

func TestAFileOnStandardInputIsReadAgainAndAPipeIsNot(t *testing.T) {
	b := newBench(t)
	b.write("input", "text\n")
	file, err := os.Open(b.origin.Path("input"))
	b.check(err)
	defer file.Close()
	b.origin.Stdin = file
	j := b.start("cat; false")
	j.becomes(engine.Failed)
	if j.do(engine.Start).becomes(engine.Failed); j.log() != "text\nquern: attempt 2\ntext\n" {
		t.Errorf("the log is %q", j.log())
	}

	for text, reason := range map[string]string{"text\n": errInputGone.Error(), "": "exit status 1"} {
		reader, writer, err := os.Pipe()
		b.check(err)
		defer reader.Close()
		_, err = writer.WriteString(text)
		b.check(err)
		writer.Close()
		b.origin.Stdin = reader
		b.until("the pipe to end, in other tests' children too", func() bool { return text != "" || isEmpty(reader) })
		j = b.start("cat; false")
		j.becomes(engine.Failed)
		if got := j.do(engine.Start).becomes(engine.Failed); got.Reason != reason || j.log() != text+"quern: attempt 2\n" {
			t.Errorf("%q: got %q and the log %q", text, got.Reason, j.log())
		}
	}
}

func TestProgramsWaitForTheirCores(t *testing.T) {
	b := newBench(t)
	heavy := b.start("--weight 99 echo up; sleep 1000").logs("up")
	next := b.start("true")
	b.start("--weight 0 true").becomes(engine.Done)
	if got := next.status(); got.State != engine.Waiting {
		t.Errorf("it is %s beside a program that has every core", got.State)
	}
	heavy.do(engine.Cancel).do(engine.Cancel)
	next.becomes(engine.Done)
}

func TestWorkLeftInTheBackgroundIsFinished(t *testing.T) {
	b := newBench(t)
	for _, mode := range []string{"", "set -m; "} { // the second gives it a process group of its own
		b.start(`--force --output out ` + mode + `echo a; (sleep 0.5; echo b) &`).gives("")
		if b.read("out") != "a\nb\n" {
			t.Errorf("%sthe output is %q", mode, b.read("out"))
		}
	}
}
