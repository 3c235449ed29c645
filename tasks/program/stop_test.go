package program

import (
	"os"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine"
)

// allStopped reports whether every process that the log names is stopped, and so uses no processor time.
func (j job) allStopped() bool {
	for id := range strings.FieldsSeq(j.log()) {
		if stat, err := os.ReadFile("/proc/" + id + "/stat"); err == nil && !strings.Contains(string(stat), ") T ") {
			return false
		}
	}
	return true
}

func TestCancellingLeavesNoDescendant(t *testing.T) {
	t.Parallel()
	const sleeper = `sh -c 'echo up; exec sleep 1000'`
	for name, c := range map[string]struct{ grace, inner, needs string }{
		"a sleeper":          {"1h", sleeper + "; exit", "true"},
		"in the background":  {"1h", sleeper + " & wait", "true"},
		"TERM is ignored":    {"200ms", "trap '' INT TERM; " + sleeper + "; exit", "true"},
		"in its own group":   {"1h", "timeout 1000 " + sleeper + "; exit", "timeout"},
		"in its own session": {"1h", "setsid " + sleeper + " & wait", "setsid"},
	} {
		for suffix, paused := range map[string]bool{"": false, ", paused": true} {
			t.Run(name+suffix, func(t *testing.T) {
				b := newBench(t)
				b.need(c.needs, "--version")
				leash := b.leash()
				b.write("outer", "#!/bin/sh\nexec 3>leash\n./inner\nexit\n")
				b.write("inner", "#!/bin/sh\n"+c.inner+"\n")
				j := b.start("--grace " + c.grace + " ./outer").logs("up")
				if paused {
					j.do(engine.Pause).becomes(engine.Paused)
				}
				if !leash.held() {
					t.Fatal("nothing is running")
				}
				if j.do(engine.Cancel).becomes(engine.Cancelled); leash.held() {
					t.Error("a descendant is left")
				}
			})
		}
	}
}

func TestACancelledProgramCleansUpUndisturbed(t *testing.T) {
	b := newBench(t)
	b.need("python3", "--version")
	b.write("work.py", `
import os, subprocess, time
try:
    bystander = subprocess.Popen("trap '' INT; echo up; exec sleep 1000", shell=True)
    time.sleep(1000)
except KeyboardInterrupt:
    pass
finally:
    bystander.wait()  # until TERM has gone round
    print("cleaned up")
`)
	// Neither the death of a wrapper nor a status of 0 may change the outcome.
	b.write("wrapper", "#!/usr/bin/env python3\nimport os, signal\nsignal.signal(2, signal.SIG_DFL)\nos.spawnlp(os.P_WAIT, 'python3', 'python3', 'work.py')\n")
	for _, command := range []string{"./wrapper", "python3 work.py", "python3 work.py; echo next"} {
		j := b.start("--grace 1h " + command).logs("up")
		if j.do(engine.Cancel).becomes(engine.Cancelled); j.log() != "up\ncleaned up\n" {
			t.Errorf("%s: the log is %q", command, j.log())
		}
	}
}

func TestASecondCancelKills(t *testing.T) {
	j := newBench(t).start(`--grace 1h trap 'echo no' INT; echo up; while :; do sleep 0.05; done`).logs("up")
	j.do(engine.Cancel).logs("no").do(engine.Cancel).becomes(engine.Cancelled)
}

func TestQuittingWaitsForTheProgram(t *testing.T) {
	b := newBench(t)
	b.start(`--grace 1h trap 'sleep 0.1; echo saved >state; exit' INT; echo up; while :; do sleep 0.05; done`).logs("up")
	if b.engine.Close(); b.read("state") != "saved\n" || b.engine.Jobs()[0].State != engine.Interrupted {
		t.Errorf("got %q and %+v", b.read("state"), b.engine.Jobs())
	}
}

func TestAPausedPipelineUsesNoProcessor(t *testing.T) {
	b := newBench(t)
	b.need("test", "-e", "/proc/self/stat")
	b.write("spin", "#!/bin/sh\necho $$ >&2\nuntil [ -e go ]; do :; done\n")
	j := b.start("./spin | timeout 1000 ./spin | setsid -w ./spin")
	b.until("all three to start", func() bool { return strings.Count(j.log(), "\n") == 3 })

	resume := b.engine.Suspend()
	b.until("Ctrl-Z to stop them", j.allStopped)
	resume()
	b.until("them to go on", func() bool { return !j.allStopped() })

	j.do(engine.Pause)
	b.until("a pause to stop them", j.allStopped)
	b.write("go", "")
	j.do(engine.Start).becomes(engine.Done)
}

func TestACancelledJobIsNotRetried(t *testing.T) {
	b := newBench(t)
	j := b.start(`--retries 5 trap 'exit 1' INT; echo up; while :; do sleep 0.05; done`).logs("up")
	j.do(engine.Cancel).becomes(engine.Cancelled)
	if b.check(b.engine.Wait(t.Context())); j.status().State != engine.Cancelled || j.log() != "up\n" {
		t.Errorf("it is %s, with the log %q", j.status().State, j.log())
	}
}

func TestAFailureLeavesNothingToRunBesideARetry(t *testing.T) {
	b := newBench(t)
	leash := b.leash()
	if b.start(`exec 3>leash; trap '' HUP; sleep 1000 & exit 1`).becomes(engine.Failed); leash.held() {
		t.Error("the sleeper is left")
	}
}

func TestOnlyAProgramsOwnFailureHasAnExitCode(t *testing.T) {
	b := newBench(t)
	j := b.start(`trap 'exit 3' INT; echo up; while :; do sleep 0.05; done`).logs("up")
	if got := j.do(engine.Cancel).becomes(engine.Cancelled); got.ExitCode != 0 {
		t.Errorf("a cancelled program has the status %d", got.ExitCode)
	}

	// What it leaves behind keeps the job running after the program has exited.
	j = b.start(`--grace 1h trap '' HUP INT TERM; (while kill -0 $$ 2>/dev/null; do sleep 0.02; done; echo gone; sleep 1000) & exit 3`).logs("gone")
	j.do(engine.Cancel).do(engine.Cancel)
	if got := j.satisfies("over", func(s engine.Status) bool { return !s.State.Alive() }); got.ExitCode != 3 {
		t.Errorf("got %s with the status %d", got.State, got.ExitCode)
	}
}
