package manager

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/printable"
)

// hookVariable is set for a hook, so that the default hook does not run for the jobs that it starts.
const hookVariable = "QUERN_HOOK"

const (
	// maxHooks is how many run at once.
	maxHooks = 32
	// maxHookOutput is how much of what a hook prints is logged.
	maxHookOutput = 16 << 10
	// slowHook is how long a command waits for a hook before it says so.
	slowHook = 2 * time.Second
)

// A hook is a shell command that runs when the last of some jobs has ended,
// unless one of them was interrupted and so may yet be continued.
type hook struct {
	script string
	origin jobline.Origin
	notice func(string)
	// ofBatch marks the hook of a whole submission, whose jobs may be continued by other commands.
	ofBatch bool

	// Guarded by the hookRunner's mu.
	ids   []engine.ID
	tally tally
}

// A tally sums up jobs that have ended.
type tally struct {
	counts map[engine.State]int
	total  int
	last   *engine.Status
}

func (t *tally) add(job *engine.Status) {
	if t.counts == nil {
		t.counts = map[engine.State]int{}
	}
	t.counts[job.State]++
	t.total, t.last = t.total+1, job
}

func (t *tally) allEnded() bool {
	return t.counts[engine.Done]+t.counts[engine.Failed]+t.counts[engine.Cancelled] == t.total
}

// variables describe one job, or else their batch.
func (t *tally) variables() []string {
	id, name, state, summary := t.last.ID, t.last.Name, t.last.State, cmp.Or(t.last.Reason, t.last.Report.Summary)
	if t.total > 1 {
		var parts []string
		for _, each := range []engine.State{engine.Done, engine.Cancelled, engine.Failed} {
			if t.counts[each] > 0 {
				state, parts = each, append(parts, fmt.Sprint(t.counts[each], " ", each))
			}
		}
		id, name, summary = t.last.Batch, fmt.Sprint(t.total, " jobs"), strings.Join(parts, ", ")
	}
	return []string{
		hookVariable + "=1", fmt.Sprint("QUERN_ID=", id), "QUERN_NAME=" + printable.Text(name),
		"QUERN_STATE=" + string(state), "QUERN_SUMMARY=" + printable.Text(summary),
	}
}

// newHook returns nil for no script.
func (s *session) newHook(script string, origin jobline.Origin) *hook {
	if script == "" {
		return nil
	}
	return &hook{script: script, origin: origin, notice: s.notice}
}

// newBatchHook is newHook for a whole submission.
func (s *session) newBatchHook(script string, origin jobline.Origin) *hook {
	h := s.newHook(script, origin)
	if h != nil {
		h.ofBatch = true
	}
	return h
}

func hooksOf(hooks ...*hook) []*hook {
	if hooks = slices.DeleteFunc(hooks, func(h *hook) bool { return h == nil }); len(hooks) == 0 {
		return nil
	}
	return slices.Clone(hooks)
}

// A hookRunner runs the hooks of a runner's jobs.
type hookRunner struct {
	runner  *runner
	running sync.WaitGroup

	mu        sync.Mutex
	semaphore chan struct{}
	runs      map[*hookRun]bool
	killed    bool
}

type hookRun struct {
	ids     []engine.ID
	process *os.Process // nil until it has started; guarded by the hookRunner's mu
	done    chan struct{}
}

func (r *hookRunner) include(h *hook, id engine.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h.ids = append(h.ids, id)
}

// jobEnded counts a job's end, and runs the hook if that was its last job.
func (r *hookRunner) jobEnded(h *hook, job *engine.Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h.tally.add(job); h.tally.total < len(h.ids) {
		return
	}
	run, ended := &hookRun{ids: h.ids, done: make(chan struct{})}, h.tally
	h.ids, h.tally = nil, tally{}
	if r.runs == nil {
		r.runs, r.semaphore = map[*hookRun]bool{}, make(chan struct{}, maxHooks)
	}
	r.runs[run] = true
	r.running.Go(func() {
		r.semaphore <- struct{}{}
		_ = r.runner.engine.Settle(context.Background(), run.ids...) // so that it finds them stored
		due := ended.allEnded()
		if h.ofBatch && !ended.last.Saved.IsZero() && ended.last.SaveError == "" {
			ended, due = r.tallySubmission(ended)
		}
		if due {
			r.execute(h, run, ended)
		}
		<-r.semaphore
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.runs, run)
		close(run.done)
	})
}

// tallySubmission counts, from the store, all the jobs that were submitted with those that have
// ended here. Several processes may find that they have all ended, and due is true in only one.
func (r *hookRunner) tallySubmission(here tally) (all tally, due bool) {
	s := r.runner.jobs.store
	jobs := s.SubmittedWith(here.last.ID)
	if len(jobs) == 0 {
		return here, here.allEnded()
	}
	for _, job := range jobs {
		all.add(&job.Status)
	}
	all.last = here.last
	return all, all.allEnded() && s.ClaimEnd(jobs)
}

// execute runs a hook, and adds what it prints to the log of the job that ended last.
func (r *hookRunner) execute(h *hook, run *hookRun, ended tally) {
	output, err := r.runScript(h, run, ended.variables())
	var log strings.Builder
	for line := range strings.Lines(output) {
		log.WriteString("on-end: " + printable.Text(strings.TrimRight(line, "\r\n")) + "\n")
	}
	if err != nil {
		fmt.Fprintf(&log, "quern: its --on-end command failed: %s\n", printable.Text(err.Error()))
		lastLine := strings.TrimSpace(output)
		h.notice(strings.TrimSuffix(fmt.Sprintf("the --on-end command of job %d failed: %v: %s", ended.last.ID, err, lastLine[strings.LastIndexByte(lastLine, '\n')+1:]), ": "))
	}
	if s := r.runner.jobs.store; s != nil && log.Len() > 0 {
		_ = s.AppendLog(ended.last.ID, log.String()) // the job may not be stored
	}
}

func (r *hookRunner) runScript(h *hook, run *hookRun, variables []string) (output string, err error) {
	// A file, unlike a pipe, lets the hook leave a process in the background.
	printed, err := os.CreateTemp("", "quern-hook-")
	if err != nil {
		return "", err
	}
	defer printed.Close()
	os.Remove(printed.Name())

	// The shell is chosen as for a job, by the job's own PATH.
	const launcher = `umask "$1"; command -v bash >/dev/null && exec bash -o pipefail -c "$2"; exec /bin/sh -c "$2"`
	cmd := exec.Command("/bin/sh", "-c", launcher, "sh", fmt.Sprintf("%03o", *h.origin.Umask), h.script)
	cmd.Dir, cmd.Env = h.origin.Dir, append(slices.Clone(h.origin.Environ()), variables...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = printed, printed, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	r.mu.Lock()
	if run.process = cmd.Process; r.killed {
		run.kill()
	}
	r.mu.Unlock()
	err = cmd.Wait()
	r.mu.Lock()
	run.process = nil
	r.mu.Unlock()
	text, _ := io.ReadAll(io.NewSectionReader(printed, 0, maxHookOutput))
	return string(text), err
}

func (run *hookRun) kill() {
	if run.process != nil {
		_ = syscall.Kill(-run.process.Pid, syscall.SIGKILL)
	}
}

// kill ends the hooks that run, and any that start later.
func (r *hookRunner) kill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.killed = true
	for run := range r.runs {
		run.kill()
	}
}

// await waits for the hooks that any of ids has started. With no ids it waits for every hook.
// notice, if set, is told of each that keeps it waiting for long.
func (r *hookRunner) await(ctx context.Context, ids []engine.ID, notice func(string)) error {
	ids = slices.Sorted(slices.Values(ids))
	var runs []*hookRun
	r.mu.Lock()
	for run := range r.runs {
		if len(ids) == 0 || slices.ContainsFunc(run.ids, func(id engine.ID) bool { _, found := slices.BinarySearch(ids, id); return found }) {
			runs = append(runs, run)
		}
	}
	r.mu.Unlock()
	for _, run := range runs {
		slow := time.After(slowHook)
		for waiting := true; waiting; {
			select {
			case <-run.done:
				waiting = false
			case <-slow:
				r.nameSlow(run, notice)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func (r *hookRunner) nameSlow(run *hookRun, notice func(string)) {
	r.mu.Lock()
	process := run.process
	r.mu.Unlock()
	if process != nil && notice != nil {
		notice(fmt.Sprintf("the --on-end command of job %d is still running; 'kill -- -%d' ends it", run.ids[len(run.ids)-1], process.Pid))
	}
}
