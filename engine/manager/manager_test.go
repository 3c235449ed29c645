package manager_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/goleak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A script is a task that does what its one word says: "hold" until it is
// stopped, "fail", "need" the variable SSH_GO, or else nothing.
type script struct {
	word   string
	origin jobline.Origin
}

func (script) Needs(engine.Limits) engine.Needs { return engine.Needs{External: true} }

func (s script) Run(w *engine.Worker) error {
	w.Report(engine.Report{Summary: "caf\xe9", Tail: "live", Values: engine.Values{engine.Text("seed", s.origin.Getenv("SEED"))}})
	switch {
	case s.word == "hold":
		<-w.Context().Done()
		return engine.ErrStopped
	case s.word == "fail", s.word == "need" && s.origin.Getenv("SSH_GO") == "":
		return errors.New("no luck")
	}
	return nil
}

var catalogue = jobline.Catalogue{{Name: "do", Files: true, Define: func(*pflag.FlagSet) jobline.Builder {
	return func(input jobline.Input) (engine.Task, error) { return script{input.Args[0], input.Origin}, nil }
}}}

// A command stands for one process. Those of one test share a store.
type command struct {
	*manager.Local
	t      *testing.T
	origin jobline.Origin
}

func newStore(t *testing.T) {
	sockets, err := os.MkdirTemp("/tmp", "quern-test-") //nolint:usetesting // t.TempDir is too long
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(sockets) })
	t.Setenv("QUERN_RUNTIME_DIR", sockets)
	t.Setenv("QUERN_HOME", t.TempDir())
}

func newCommand(t *testing.T, dir string, env ...string) command {
	settings := manager.Command{Dir: dir, Env: env}
	jobs := manager.Open(manager.Config{Name: "test", Catalogue: catalogue})
	local, err := manager.RunHere(jobs, settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { local.Close(); jobs.Close() })
	return command{local, t, settings.Origin()}
}

func (c command) trySubmit(lines ...string) (manager.Receipt, error) {
	var submission manager.Submission
	for _, line := range lines {
		spec, err := catalogue.Parse(line, c.origin)
		if err != nil {
			c.t.Fatal(err)
		}
		submission.Specs = append(submission.Specs, spec)
	}
	return c.Submit(submission)
}

func (c command) submit(lines ...string) {
	c.t.Helper()
	if _, err := c.trySubmit(lines...); err != nil {
		c.t.Fatal(err)
	}
}

func (c command) do(action engine.Action, ids ...engine.ID) {
	c.t.Helper()
	if err := <-c.Do(manager.Request{Action: action, IDs: ids}); err != nil {
		c.t.Fatal(err)
	}
}

// wantStates waits for the command's own jobs, and checks how all stand.
func (c command) wantStates(want string) []engine.Status {
	c.t.Helper()
	if err := c.Wait(c.t.Context()); err != nil {
		c.t.Fatal(err)
	}
	jobs, err := c.List(manager.All)
	var states []string
	for _, job := range jobs {
		states = append(states, string(job.State))
	}
	if got := strings.Join(states, " "); got != want || err != nil {
		c.t.Fatalf("the jobs are %q (%v), want %q", got, err, want)
	}
	return jobs
}

func await(t *testing.T, watch manager.Watch, holds func(engine.Event) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for {
		update, err := watch.Next(ctx)
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(update.Events, holds) {
			return
		}
	}
}

func TestAJobOfAnotherCommandIsWatchedAndSteered(t *testing.T) {
	newStore(t)
	owner, other := newCommand(t, "/"), newCommand(t, "/")
	watch := other.Watch(manager.Unfinished)
	defer watch.Close()
	owner.submit("do hold")
	await(t, watch, func(e engine.Event) bool {
		return e.Type == engine.Progressed && e.Job.Line == "do hold" && e.Job.Report.Summary == "caf\xe9" && e.Job.Report.Tail == "live"
	})
	if other.do(engine.Cancel, 1); other.Owns(1) {
		t.Error("cancelling a job made it the command's own")
	}
	owner.wantStates("cancelled")

	other.do(engine.Start, 1)
	if _, errs := owner.Resume(manager.Resumption{IDs: []engine.ID{1}}); len(errs) != 1 || !errors.As(errs[0], new(*store.HeldError)) || !other.Owns(1) {
		t.Errorf("continuing it twice: %v", errs)
	}
	owner.do(engine.Remove, 1)
	await(t, watch, func(e engine.Event) bool { return e.Type == engine.Removed })
	other.wantStates("")
}

func TestOneRuleTellsDuplicates(t *testing.T) {
	newStore(t)
	first := newCommand(t, "/a")
	first.submit("do hold", "do fail")
	if _, err := newCommand(t, "/a").trySubmit("do nothing", "do hold"); !errors.As(err, new(*manager.DuplicateError)) {
		t.Errorf("a live line again: %v", err)
	}
	first.do(engine.Cancel, 1)
	first.wantStates("cancelled failed")
	for dir, want := range map[string][]engine.ID{"/a": {2}, "/b": nil} {
		if receipt, err := newCommand(t, dir).trySubmit("do fail"); err != nil || !slices.Equal(receipt.Unfinished, want) {
			t.Errorf("in %s: %+v, %v", dir, receipt, err)
		}
	}
}

func TestResumeBringsWhatAJobNeedsAndWhatItBlocked(t *testing.T) {
	newStore(t)
	first := newCommand(t, "/", "SEED=7", "API_KEY=old")
	first.submit("a: do need", "b: do nothing --after a", "c: do nothing --after b", "x: do fail", "d: do nothing --after a --after x")
	first.wantStates("failed failed failed failed failed")

	resumption := manager.Resumption{IDs: []engine.ID{2}}
	started, errs := newCommand(t, "/").Resume(resumption)
	if missing, ok := errors.AsType[*manager.EnvError](errors.Join(errs...)); len(started) > 0 || !ok || !slices.Equal(missing.Missing, []string{"API_KEY"}) {
		t.Errorf("with no secret: %v, %v", started, errs)
	}
	second := newCommand(t, "/", "SEED=8", "API_KEY=new", "SSH_GO=1")
	if started, errs := second.Resume(resumption); !slices.Equal(started, []engine.ID{1, 2, 3, 5}) || len(errs) > 0 {
		t.Errorf("started %v, with %v", started, errs)
	}
	if jobs := second.wantStates("done done done failed failed"); jobs[2].Report.Values.String() != "seed=7" || jobs[4].Reason != "needs x, which failed" {
		t.Errorf("jobs %+v", jobs)
	}
}

func TestAPrerequisiteThatHasFailedOrIsDeletedFailsANewJob(t *testing.T) {
	newStore(t)
	first, second := newCommand(t, "/"), newCommand(t, "/")
	first.submit("bad: do fail", "idle: do hold")
	first.do(engine.Interrupt, 2)
	first.wantStates("failed interrupted")
	second.submit("do one --after bad", "do two --after 2")
	if err := first.Remove([]engine.ID{2}); err != nil {
		t.Fatal(err)
	}
	if jobs := second.wantStates("failed failed failed"); !strings.HasSuffix(jobs[1].Reason, "failed") || !strings.HasSuffix(jobs[2].Reason, "deleted") {
		t.Errorf("the reasons are %q and %q", jobs[1].Reason, jobs[2].Reason)
	}
}
