package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

// add queues a job, and returns its ID.
func (u *user) add(args ...string) string {
	u.Helper()
	id := u.run(0, append([]string{"add"}, args...)...).stdout.String()
	if _, err := strconv.Atoi(strings.TrimSuffix(id, "\n")); err != nil {
		u.Fatalf("add printed %q", id)
	}
	return strings.TrimSpace(id)
}

// held is a job line for a program that notes its start in the file "started", and ends once a file of its name exists.
func held(name string, flags ...string) string {
	return fmt.Sprintf("%s: exec %s echo %[1]s >> started; until [ -e %[1]s ]; do sleep 0.02; done", name, strings.Join(flags, " "))
}

func (u *user) awaitStarted(names ...string) {
	u.Helper()
	u.until(fmt.Sprint(names, " to start"), func() bool { return len(strings.Fields(u.read("started"))) >= len(names) })
	if got := strings.Fields(u.read("started")); !slices.Equal(got, names) {
		u.Fatalf("%q started, want %q", got, names)
	}
}

// wantStates checks how the jobs stand now, in order.
func (u *user) wantStates(want string) {
	u.Helper()
	var states []string
	for _, job := range u.jobs() {
		states = append(states, job.State)
	}
	if got := strings.Join(states, " "); got != want {
		u.Fatalf("the jobs are %s, want %s", got, want)
	}
}

func TestJobsOutliveTheTerminalAndTheQueueEndsAfterThem(t *testing.T) {
	u := newUser(t, rigPath)
	first := u.open().showsRow("second", "ready").press("12").showsRow("first", "running").showsRow("second", "running")
	queue := u.queue()
	first.HangUp()
	first.ends(129)

	u.add("--after", "first", "third: gate three")
	second := u.open().showsRow("first", "running").showsRow("second", "running").showsRow("third", "waiting")
	waiting := u.start("wait")
	for _, name := range []string{"one", "two", "three"} {
		u.write(name, "")
	}
	waiting.exits(0)
	second.showsRow("third", "done").press("q").exits(0)
	u.until("the queue to end", func() bool { return queuetest.HasEnded(queue) })
	if left, _ := filepath.Glob(filepath.Join(u.runtime, "queue-*")); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
}

func TestQuittingStopsOnlyTheCommandsOwnJobs(t *testing.T) {
	u := newUser(t, rigPath)
	u.add("other: gate other")
	u.open("run", "left: gate left").showsRow("left", "running").press("D").exits(0).shows("2 jobs go on in the queue")
	w := u.open("run", "mine: gate mine").showsRow("mine", "running")
	u.add("--after", "mine", "later: gate later")
	w.press("q").exits(1)
	u.wantStates("running running interrupted waiting")

	waiting := u.start("wait", "later").says("for mine, which is interrupted")
	u.write("mine", "")
	u.write("later", "")
	u.run(0, "resume", "mine")
	waiting.exits(0)
}

func TestTheDashboardContinuesTheJobsOfAQueueThatDied(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open("run", "mine: gate open").showsRow("mine", "running")
	u.check(syscall.Kill(u.queue(), syscall.SIGKILL))
	w.shows("queue has died").showsRow("mine", "interrupted").press("1").showsRow("mine", "running")
	u.write("open", "")
	w.showsRow("mine", "done").press("q").exits(0)
}

func TestWithNoQueueTheDashboardRunsItsJobsAndAddRefuses(t *testing.T) {
	u := newUser(t, rigPath)
	u.write("file", "")
	u.env = []string{"QUERN_RUNTIME_DIR=" + u.path("file")}
	u.run(1, "add", "gate", "open").says("no queue can start", u.path("file"))
	w := u.open("run", "gate open").shows("jobs run in this process").showsRow("gate", "running")
	w.HangUp()
	u.awaitSteps("open", 5)
	u.write("open", "")
	w.ends(0)
	u.wantStates("done")
}

func TestCommandsShareOneBudgetAndOneOrder(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "limit", "cores", "1")
	u.add(held("a"))
	u.run(0, "run", "--detach", held("b"), held("c"))
	u.add("--priority", "2", held("d"))
	u.run(0, "priority", "3", "c")
	u.awaitStarted("a")
	u.wantStates("running waiting waiting waiting")

	u.run(0, "pause", "a") // which frees its core
	u.awaitStarted("a", "c")
	u.run(0, "start", "a")
	u.wantStates("waiting waiting running waiting")
	u.run(0, "limit", "cores", "2")
	u.awaitStarted("a", "c", "d")
	u.run(0, "limit", "cores", "1")
	u.run(0, "limit", "--json", "cores").prints(`{"name":"cores","limit":1,"used":2}`)

	u.run(0, "cancel", "2-4")
	u.wantStates("running cancelled cancelled cancelled")
	u.write("a", "")
	u.run(1, "wait").says("[2] b cancelled", "[4] d cancelled")
	u.run(0, "wait") // it tells of nothing twice
}

func TestCoresGovernOnlyTheirCommandsJobs(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "limit", "cores", "2")
	u.run(0, "run", "--detach", "--cores", "1", held("a"), held("b"))
	u.awaitStarted("a")
	u.add(held("c"))
	u.awaitStarted("a", "c")
	u.wantStates("running waiting running")
}

func TestNamedLimitsBindEveryProcess(t *testing.T) {
	u := newUser(t, quernPath)
	u.env = []string{"CUDA_VISIBLE_DEVICES=4,6"}
	u.run(0, "limit", "gpu", "2")
	line := func(name string) string {
		return strings.Replace(held(name, "--uses gpu --weight 0"), "echo", "echo $QUERN_SLOT:$CUDA_VISIBLE_DEVICES > "+name+".slot; echo", 1)
	}
	u.add(line("a"))
	u.awaitStarted("a")
	u.add(line("b"))
	u.awaitStarted("a", "b")
	u.run(0, "pause", "b") // which keeps its slot
	foreground := u.start("run", line("c")).prints("c waiting for gpu")
	u.run(0, "limit").prints("gpu")
	u.run(0, "cancel", "b")
	u.awaitStarted("a", "b", "c")
	if got := u.read("a.slot") + u.read("b.slot") + u.read("c.slot"); got != "0:4\n1:6\n1:6\n" {
		t.Errorf("the slots were %q", got)
	}
	u.add(line("d"))
	u.awaitJob("d", "waiting")
	u.run(0, "cancel", "c")
	foreground.exits(1)
	u.awaitStarted("a", "b", "c", "d")
}

func TestMemoryIsSetAside(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "limit", "memory", "3G")
	u.run(2, "add", "--memory", "4G", "true").says("4.0 GB", "3.0 GB")
	u.add(held("a", "--memory 2G --weight 0"))
	u.add(held("b", "--memory 2G --weight 0"))
	if job := u.awaitJob("b", "waiting"); job.Reason != "for memory" {
		t.Errorf("it waits %s", job.Reason)
	}
	u.awaitStarted("a")
	u.write("a", "")
	u.awaitStarted("a", "b")
}

func TestAfterReachesAJobOfAnyProcess(t *testing.T) {
	u := newUser(t, quernPath)
	foreground := u.start("run", held("a"), "bad: exec --after a test -e mended").prints("a running")
	u.add("--after", "1", "next: echo next >> started")
	u.add("--after", "bad", "last: echo last >> started")
	u.write("a", "")
	foreground.exits(1)
	u.run(1, "wait").says("last failed: needs bad, which failed")
	u.awaitStarted("a", "next")

	u.run(0, "rm", "a") // a prerequisite that was done need not be kept
	u.write("mended", "")
	u.run(0, "start", "bad")
	u.run(0, "wait")
	u.awaitStarted("a", "next", "last")

	u.write("jobs", "--after last true")
	u.run(2, "run", "-f", "jobs").says("jobs:1: --after last", "in this file")
	u.run(0, "run", "exec --after last true")
}

func TestAJobCarriesItsSubmittersSurroundingsButNoSecret(t *testing.T) {
	u := newUser(t, quernPath)
	u.add("true") // the queue starts with other surroundings
	const secret = "hunter2"
	u.check(os.Mkdir(u.path("caf\xe9"), 0o700))
	u.write("show", `echo "$SEED $API_TOKEN $DATABASE $DISPLAY $LATER $(umask) $(ls ../go)" > seen; test -e ../go`)
	u.launch(u.shell("cd caf*; umask 027; SEED=$(printf '7\\351') API_TOKEN=" + secret + " DATABASE=pg://me:" + secret + "@db DISPLAY=:1 quern add sh ../show")).exits(0)
	u.run(1, "wait")
	seen := func(want string) {
		t.Helper()
		if got := u.read("caf\xe9/seen"); got != want {
			t.Errorf("it saw %q, want %q", got, want)
		}
	}
	seen("7\xe9 hunter2 pg://me:hunter2@db :1  0027 \n")
	u.launch(u.shell("! grep -r " + secret + " $QUERN_HOME")).exits(0)

	u.write("go", "")
	u.env = []string{"SEED=8", "DISPLAY=:2", "LATER=1", "DATABASE=new"}
	u.run(1, "resume").says("API_TOKEN", "--accept-env")
	u.env = append(u.env, "API_TOKEN=fresh")
	u.run(0, "resume")
	seen("7\xe9 fresh new :2  0027 ../go\n")
	u.launch(u.shell("! grep -r SEED $QUERN_HOME")).exits(0)
}

func TestHooksRunOnceAndAreWaitedFor(t *testing.T) {
	u := newUser(t, quernPath)
	const hook = `sleep 0.1; echo "$QUERN_ID|$QUERN_NAME|$QUERN_STATE|$QUERN_SUMMARY" >> hooks`
	want := func(lines ...string) {
		t.Helper()
		if got := u.read("hooks"); got != strings.Join(append(lines, ""), "\n") {
			t.Errorf("the hooks wrote %q, want %q", got, lines)
		}
		os.Remove(u.path("hooks"))
	}
	u.add("--on-end", hook, "--name", "$(x)", "sh", "-c", "echo oops; exit 3")
	u.run(1, "wait")
	want("1|$(x)|failed|exit status 3: oops")
	u.run(1, "run", "--on-end", hook, "true", "test -e go")
	want("2|2 jobs|failed|1 done, 1 failed")
	u.write("go", "")
	u.run(0, "resume")
	want("2|2 jobs|done|2 done")
	u.interrupt("running", held("stopped", "--on-end 'echo no >> hooks'"))
	want()

	u.check(os.MkdirAll(u.path(".config/quern"), 0o700))
	u.write(".config/quern/config.toml", `on_end = "quern add true; echo $QUERN_NAME >> hooks; echo said"`)
	u.run(0, "run", "--detach", "true", "true")
	u.run(0, "wait")
	want("2 jobs")
	if jobs := u.jobs(); len(jobs) != 7 {
		t.Errorf("%d jobs", len(jobs))
	}
}

func TestAJobCanWaitForThoseItAdds(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "limit", "cores", "1") // which each must lend, and neither may wait for the other
	const parent = "parent: quern add 'echo child >> ran' && quern wait && echo parent >> ran"
	u.run(0, "run", "--detach", parent, parent)
	u.run(0, "wait")
	if got := u.read("ran"); got != "child\nchild\nparent\nparent\n" {
		t.Errorf("ran %q", got)
	}
}

func TestWaitNamesAPausedJob(t *testing.T) {
	u := newUser(t, rigPath)
	u.add("gate", "open")
	u.run(0, "cancel", u.add("gate", "unwanted"))
	u.run(0, "pause", "--all")
	w := u.open("wait", "1").shows("[1] gate is paused")
	u.write("open", "")
	u.run(0, "start", "--all")
	w.exits(0)
	u.wantStates("done cancelled")
}

func TestTheHookOfARunWaitsForAJobThatWasStartedAgain(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "run", "--detach", "--on-end", "echo $QUERN_SUMMARY >> hook", held("a", "--weight 0"), held("b", "--weight 0"))
	u.run(0, "cancel", "a")
	u.run(0, "start", "a")
	u.write("b", "")
	u.run(0, "wait", "b")
	u.write("a", "")
	if u.run(0, "wait"); u.read("hook") != "2 done\n" {
		t.Errorf("the hook wrote %q", u.read("hook"))
	}
}

func TestNoJobIsQueuedFromADirectoryThatIsGone(t *testing.T) {
	u := newUser(t, quernPath)
	u.launch(u.shell("mkdir gone; cd gone; rmdir ../gone; quern add ls")).exits(1).says("working directory is gone")
}

func TestAQueueThatHasLostItsSocketIsNotTakenForTheNext(t *testing.T) {
	u := newUser(t, rigPath)
	u.add("gate", "open")
	first := u.queue()
	defer u.until("the first queue to end", func() bool { _ = syscall.Kill(first, syscall.SIGTERM); return queuetest.HasEnded(first) })
	u.launch(u.shell("rm $QUERN_RUNTIME_DIR/queue-*")).exits(0)
	u.add("gate", "other")
	u.run(1, "cancel", "1").says("socket was deleted")
}

func TestDetachPassesOnItsInputAndAddReadsNone(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("list", "a\nb\n")
	u.launch(u.shell(`while read x; do quern add "cat >> added; echo $x >> added"; quern wait; done < list
		seq 3 | quern exec --detach -o piped wc -l; quern exec --detach -o file cat < list; quern wait`)).exits(0)
	if got := u.read("added") + strings.TrimSpace(u.read("piped")) + u.read("file"); got != "a\nb\n3a\nb\n" {
		t.Errorf("got %q", got)
	}
}

func TestAProgramResumedAloneWritesItsDataWhole(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(1, "exec", "sh", "-c", `printf 'a\tb\n'; test -e go && echo c`)
	u.write("go", "")
	if p := u.run(0, "resume"); p.stdout.String() != "a\tb\nc\n" {
		t.Errorf("got %v", p)
	}
}

func TestEarlierRunsGiveAnEstimateAndNoProgress(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "exec", "sleep", "1.2")
	reports := slices.DeleteFunc(u.run(0, "exec", "--json", "--interval", "1ms", "sleep", "1.2").objects(), func(o object) bool { return o.Type != "progress" })
	if len(reports) == 0 || reports[0].EstimatedETA == 0 || reports[0].ETA != 0 || reports[0].Progress != 0 {
		t.Errorf("reports %+v", reports)
	}
}

func TestJobsAreChosenByRangeAndFilter(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(1, "run", "true", "false", "1: true")
	u.run(0, "run", "=x: exec true")
	ids := func(args ...string) (text string) {
		for _, job := range u.run(0, append([]string{"jobs", "--json"}, args...)...).objects() {
			text += strconv.Itoa(job.ID)
		}
		return text
	}
	for args, want := range map[string]string{"2-9": "234", "--state done": "134", "--batch 2": "123", "--older 1h": "", "--older 0 --state=failed,running": "2", "#1": "1"} {
		if got := ids(strings.Fields(args)...); got != want {
			t.Errorf("%s gives %q, want %q", args, got, want)
		}
	}
	u.run(0, "jobs", "--csv").prints("id,name,state,", `4,"'=x",done,`)
	u.run(2, "rm", "1").says("both an ID and the name of job 3")
	u.run(2, "jobs", "--state", "dnoe").says("dnoe")
	u.run(0, "rm", "--batch", "1").says("spared 1 of 3")
	u.run(0, "rm", "4")
	if u.run(0, "run", "true"); ids() != "25" {
		t.Errorf("jobs %s are left", ids())
	}
	u.run(0, "rm", "--state", "failed,done")
	u.launch(u.shell(`test -z "$(find $QUERN_HOME/jobs $QUERN_HOME/*finished -mindepth 1)"`)).exits(0)
}

func TestTwentyClientsAtOnceGetOneQueueAndTheirOwnIDs(t *testing.T) {
	u := newUser(t, quernPath)
	var clients []*process
	for range 20 {
		clients = append(clients, u.start("add", "--weight", "0", "echo $PPID >> parents; until [ -e go ]; do sleep 0.1; done"))
	}
	ids := map[string]bool{}
	for _, client := range clients {
		ids[client.exits(0).stdout.String()] = true
	}
	queue := u.queue()
	u.write("go", "")
	u.run(0, "wait")
	if want := strings.Repeat(fmt.Sprintln(queue), 20); len(ids) != 20 || u.read("parents") != want {
		t.Errorf("%d IDs, and parents %q", len(ids), u.read("parents"))
	}
}

func TestAClientThatStopsReadingSlowsNobody(t *testing.T) {
	u := newUser(t, quernPath)
	w := u.open().shows("quit")
	u.check(w.Process().Signal(syscall.SIGSTOP))
	u.write("jobs", strings.Repeat("seq 2000\n", 100))
	u.run(0, "run", "--detach", "-f", "jobs")
	u.run(0, "wait")
	u.check(w.Process().Signal(syscall.SIGCONT))
	w.shows("100 done").press("q").exits(0)
}

func TestAStaleSocketAChangedBinaryAndADeletedStoreAreSurvived(t *testing.T) {
	u := newUser(t, quernPath)
	u.launch(u.shell(`cp "$(command -v quern)" copy`)).exits(0)
	u.launch(u.prepare(exec.Command("./copy", "add", held("a")))).exits(0)
	u.check(os.Remove(u.path("copy")))
	u.run(0, "wait", u.add("--weight", "0", "true"))

	u.check(os.Rename(u.home, u.path("deleted"))) // all at once, as its job may be being saved
	u.run(0, "wait", u.add("--weight", "0", "true"))
	u.write("a", "")

	queue := u.queue()
	u.check(syscall.Kill(queue, syscall.SIGKILL))
	u.until("the queue to die", func() bool { return queuetest.HasEnded(queue) })
	u.run(0, "wait", u.add("true"))
	u.wantStates("done done")
}

func TestAQueueLongerThanTheFileLimitRuns(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("jobs", strings.Repeat("exec --weight 0 true\n", 300))
	u.launch(u.shell("ulimit -n 160; quern run -f jobs")).exits(0)
}

func TestResumesAtOnceRunEveryJobOnce(t *testing.T) {
	u := newUser(t, quernPath)
	lines := []string{"a: test -e go"}
	for i := range 20 {
		lines = append(lines, fmt.Sprintf("exec --after a echo %d >> ran", i))
	}
	u.run(1, append([]string{"run"}, lines...)...)
	u.write("go", "")
	for _, p := range []*process{u.start("resume"), u.start("resume"), u.start("resume", "--detach")} {
		p.wait()
	}
	u.run(0, "wait", "1-21")
	if ran := strings.Fields(u.read("ran")); len(ran) != 20 || len(slices.Compact(slices.Sorted(slices.Values(ran)))) != 20 {
		t.Errorf("ran %q", ran)
	}
}

func TestWaitMeansTheCurrentJobOfANameAndForgetsNoFailure(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(1, "wait", u.add("x: false"))
	u.run(0, "wait", u.add("x: true"))
	u.run(0, "wait", "x")
	u.run(0, "priority", "5", "1")
	u.run(1, "wait").says("[1] x failed")
}
