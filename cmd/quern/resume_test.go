package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

func TestResumeBringsBackAKilledQueue(t *testing.T) {
	u := newUser(t, rigPath)
	u.interrupt("running", "older: gate never")
	u.write("a", "")
	p := u.start("run", "a: gate a", "b: gate b --after a", "c: gate c --after b")
	u.awaitJob("c", "waiting")
	u.until("a checkpoint", func() bool { return u.awaitJob("b", "running").Elapsed > 3 })
	p.signal(syscall.SIGKILL)
	p.wait()
	u.awaitJob("b", "interrupted")

	u.write("c", "")
	p = u.start("resume").prints("b running", "c waiting for b")
	u.write("b", "")
	p.exits(0).prints("c done")
	if b := u.awaitJob("b", "done"); b.value("began") == "0" || strings.Contains(p.String(), "older") {
		t.Errorf("b began at %s, in %v", b.value("began"), p)
	}
	u.write("never", "")
	u.run(0, "resume", "--all").prints("older done")
	u.run(0, "resume").says("no job is unfinished")
	u.run(0, "resume", "b").says("is done")
}

func TestAJobBringsItsPrerequisitesAndRequeuesItsDependants(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a", "b", "c"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, rigPath)
			u.write("a", "fail")
			u.write("b", "")
			u.run(1, "run", "a: gate a", "b: gate b --after a", "c: gate b --after b").prints("b failed: needs a, which failed")
			u.write("a", "")
			u.run(0, "resume", name).prints("a done", "b done", "c done")
		})
	}
}

func TestTypingAnUnfinishedLineAgainSaysSo(t *testing.T) {
	u := newUser(t, rigPath)
	first := u.start("gate", "open")
	u.awaitJob("gate", "running")
	u.run(2, "gate", "open").says("job 1", "--again")
	u.run(2, "run", "gate open").says("job 1", "--again")
	u.run(1, "resume", "1").says("job 1 ", "is held by process")
	u.run(1, "resume").says("job 1 ", "is held by process")
	u.run(1, "rm", "1").says("job 1 ", "is held by process")
	second := u.start("run", "gate open", "--again").prints("[2] gate running")

	for _, p := range []*process{first, second} {
		p.signal(syscall.SIGTERM)
		p.exits(143).says("rig resume")
	}
	u.run(2, "show", "gate").says("2 jobs are called gate")
	u.write("open", "")
	u.run(0, "gate", "open").says("'rig resume 2' continues it")
}

func TestAChangedEnvironmentIsRefusedOrAskedAbout(t *testing.T) {
	u := newUser(t, rigPath)
	u.env = []string{"RIG_FINGERPRINT=old"}
	u.interrupt("b running", "a: gate open", "b: gate open")
	u.env = []string{"RIG_FINGERPRINT=new"}
	u.write("open", "")
	u.run(1, "resume").says("job 1: its environment has changed", "--accept-env")
	u.run(0, "resume", "b", "--accept-env")
	u.open().showsRow("1", "a", "interrupted").press("1").shows("has changed", "y continue").press("y").showsRow("a", "done").press("q").exits(0)
}

func TestDataForStandardOutputIsNeverDropped(t *testing.T) {
	u := newUser(t, rigPath)
	p := u.start("gate", "open", "--data")
	u.awaitJob("gate", "running")
	p.signal(syscall.SIGTERM)
	p.exits(143)
	u.write("open", "")
	u.run(1, "resume", "--json").says("went to standard output")
	if p := u.run(0, "resume"); p.stdout.String() != "data" {
		t.Errorf("got %v", p)
	}
}

func TestAListThatWentToStandardOutputIsNotContinued(t *testing.T) {
	u := newUser(t, quernPath)
	p := u.launch(u.shell("exec quern primes 1e13 --list --cores 1 >/dev/null"))
	u.awaitJob("primes", "running")
	p.signal(syscall.SIGTERM)
	if p.exits(143); strings.Contains(p.stderr.String(), "resume") {
		t.Errorf("it offers to resume: %v", p)
	}
	if p := u.run(1, "resume").says("cannot be continued exactly"); p.stdout.String() != "" {
		t.Errorf("got %v", p)
	}
}

func TestDamageIsNamedAndHarmsNoOtherJob(t *testing.T) {
	u := newUser(t, rigPath)
	for range 2 { // so that each has an older record too
		args := []string{"resume"}
		if len(u.jobs()) == 0 {
			args = []string{"run", "hurt: gate open", "lost: gate open", "newer: gate open", "sound: gate open"}
		}
		p := u.start(args...).prints("sound running")
		p.signal(syscall.SIGTERM)
		p.exits(143)
	}
	edit := func(id int, name string, change func([]byte) []byte) {
		path := filepath.Join(u.home, "jobs", strconv.Itoa(id), name)
		text, err := os.ReadFile(path)
		u.check(err)
		u.check(os.WriteFile(path, change(text), 0o600))
	}
	edit(1, "record", func(b []byte) []byte { b[len(b)/2] ^= 1; return b })
	records, _ := filepath.Glob(filepath.Join(u.home, "jobs", "2", "record*"))
	for _, path := range records {
		edit(2, filepath.Base(path), func([]byte) []byte { return nil })
	}
	edit(3, "record", func(b []byte) []byte { return bytes.Replace(b, []byte("quern-job 2"), []byte("quern-job 3"), 1) })

	u.write("open", "")
	u.run(1, "resume", "--all").prints("hurt done", "sound done").says("job 1: ", "is damaged", "job 2: ", "job 3: ", "newer version")
	u.run(1, "resume", "3").says("newer version")
	u.run(0, "rm", "2", "3")
}

func TestAJobThatCannotBeSavedComputesOnAndSaysSo(t *testing.T) {
	u := newUser(t, rigPath)
	u.write("file", "")
	u.home = u.path("file")
	alone := u.start("gate", "open").says("is not being saved", "not a directory")
	w := u.open("run", "gate open").shows("saved")
	u.run(1, "gate", "open", "--detach").says("nothing was queued")
	u.env = []string{"QUERN_HOME=", "HOME="}
	homeless := u.start("run", "gate open").says("is not being saved", "set QUERN_HOME")
	u.write("open", "")
	alone.exits(0)
	homeless.exits(0)
	w.showsRow("gate", "done").press("q").exits(0).shows("is not being saved")
}

// detach gives jobs to the queue, and returns its process.
func (u *user) detach(args ...string) int {
	u.Helper()
	if job := u.run(0, append([]string{"--detach", "--json"}, args...)...).objects()[0]; job.PID != 0 {
		u.Errorf("the job names process %d, which it shares with others", job.PID)
	}
	return u.queue()
}

// queue returns the process of the one queue that is running.
func (u *user) queue() int {
	u.Helper()
	pids := queuetest.PIDs(u.runtime)
	if len(pids) != 1 {
		u.Fatalf("the queues are %v", pids)
	}
	return pids[0]
}

func TestDetachingPromisesOnlyWhatIsAlive(t *testing.T) {
	u := newUser(t, rigPath)
	u.run(0, "gate", "open", "--detach", "--delay", "30s").says("detached")
	u.write("quick", "")
	if p := u.run(0, "gate", "quick", "--detach"); strings.Contains(p.stdout.String(), "done") && p.stderr.String() != "" {
		t.Errorf("nothing is left to watch: %v", p)
	}
}

func TestADetachedJobIsFollowedToItsEnd(t *testing.T) {
	u := newUser(t, rigPath)
	pid := u.detach("gate", "open")
	u.awaitSteps("open", 5)
	if jobs := u.jobs(); len(jobs) != 1 || jobs[0].State != "running" || jobs[0].PID != pid {
		t.Fatalf("jobs %+v", jobs)
	}
	u.run(0, "show", "gate").prints("running", "so far", "Partial results")
	log := u.start("log", "1", "-f").prints("waiting\n")
	u.write("open", "")
	if log.exits(0); log.stdout.String() != "waiting\nopened\n" {
		t.Errorf("got %v", log)
	}
	u.run(0, "jobs").prints("gate open", "done", "steps")
	u.run(0, "log", "gate", "--json").prints(`"line":"opened"`)
}

func TestTheDashboardSteersJobsOfOtherProcesses(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open().showsRow("second", "ready")
	u.detach("run", "far: gate far")
	w.showsRow("3", "far", "running").press("jj ").showsRow("far", "paused")
	u.awaitJob("far", "paused")
	w.press(" ").showsRow("far", "running").press("3").showsRow("far", "cancelled")

	// A job that has ended is free for any process to continue.
	u.until("the queue to let go of it", func() bool { return u.jobs()[0].PID == 0 })
	w.press("3").showsRow("far", "running")
	w.press("q").exits(0)
}

func TestTheDashboardClaimsAStoredJobOnlyWhenItIsStarted(t *testing.T) {
	u := newUser(t, rigPath)
	u.interrupt("b waiting", "a: gate a", "b: gate b --after a", "c: gate c", "doomed: gate d")
	w := u.open().showsRow("2", "b", "interrupted").showsRow("4", "doomed", "interrupted")
	u.write("c", "")
	u.run(0, "resume", "c")
	w.showsRow("3", "c", "done")

	u.write("a", "")
	u.write("b", "")
	w.press("2").showsRow("1", "a", "done").showsRow("2", "b", "done")
	w.press("jjjd").shows("Delete doomed").press("y")
	w.satisfies("the row to go", func(screen string) bool { return findRow(screen, "doomed", "interrupted") == "" })
	w.press("q").exits(0)
	u.run(2, "show", "doomed")
}

func TestAnIdleDashboardSleepsUntilTheStoreChanges(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	u := newUser(t, quernPath)
	u.interrupt("waiting", "old: primes 10 --delay 1h")
	w := u.open().showsRow("old", "interrupted").press("h").showsRow("history")
	reads := func() string {
		counts, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", w.Process().Pid))
		if err != nil {
			t.Skip(err)
		}
		return findRow(string(counts), "syscr")
	}
	u.until("a stretch, longer than that between surveys, in which nothing is read", func() bool {
		before := reads()
		time.Sleep(2500 * time.Millisecond)
		return reads() == before
	})

	u.run(0, "run", "quick: primes 10")
	w.showsRow("quick", "done")
	u.run(0, "rm", "old")
	w.satisfies("the row to go", func(screen string) bool { return !strings.Contains(screen, "interrupted") })
}

func TestTheDashboardSeesThatAnotherProcessWasKilled(t *testing.T) {
	u := newUser(t, rigPath)
	pid := u.detach("run", "far: gate far")
	w := u.open().showsRow("far", "running")
	u.check(syscall.Kill(pid, syscall.SIGKILL))
	w.showsRow("far", "interrupted").press("q").exits(0)
}

func TestAStoreThatCannotBeClaimedSaysWhatFailed(t *testing.T) {
	u := newUser(t, rigPath)
	u.interrupt("running", "gate open")
	holders := filepath.Join(u.home, "holders")
	u.check(errors.Join(os.RemoveAll(holders), os.WriteFile(holders, nil, 0o600)))
	u.run(1, "resume", "1").says("job 1 cannot be continued", holders)
}

func TestResumeBringsBackAllThatRanInOneDashboard(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open().showsRow("second", "ready").press("12").showsRow("first", "running").showsRow("second", "running")
	w.press("q").exits(0)
	u.start("resume").prints("first running", "second running")
}

func TestALibraryTaskIsResumedInItsOwnDirectory(t *testing.T) {
	u := newUser(t, rigPath)
	u.write("order", "fail")
	u.run(1, "run", "--plain", "gate --relative order")
	u.write("order", "")
	u.check(os.Mkdir(u.path("other"), 0o700))
	u.write("other/order", "fail")
	elsewhere := u.command("resume", "--plain", "1")
	elsewhere.Dir = u.path("other")
	u.launch(elsewhere).exits(0)
}
