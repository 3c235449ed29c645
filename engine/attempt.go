package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/storage"
)

// Retries wait firstBackOff, then twice as long each time up to maxBackOff.
const (
	firstBackOff = time.Second
	maxBackOff   = 5 * time.Minute
)

// launch starts a run of j from its last checkpoint.
func (e *Engine) launch(j *job, granted allotment, now time.Time) {
	if j.hasRun && j.needs.Output == OutputStream && j.outputFile == "" {
		e.releaseSlots(granted.slots)
		err := fmt.Errorf("its output went to a pipe or a terminal, so it cannot be continued exactly; run it again with %s", j.spec.settings().Output)
		j.failure = &failure{err: err}
		e.setState(j, Failed, err.Error())
		return
	}
	var quota *pool.Quota
	if j.group.Cores > 0 {
		quota = &j.group.quota
	}
	r := &run{
		engine: e, job: j, task: j.spec.Task, needs: j.needs, folder: j.folder, durable: j.durable, restored: j.restored,
		group: e.pool.Group(int(j.id), j.priority, quota), slots: granted.slots,
	}
	r.connect(j)
	r.ctx, r.cancel = context.WithCancel(context.Background())

	var offered *checkpoint.UnitState
	if from := j.resumeAt; from != nil {
		offered, j.progress, j.report = from.checkpoint.Offered, min(from.progress, almostDone), &from.report
		r.latest.Store(from)
	} else {
		j.progress, j.hasProgress, j.report = 0, false, &Report{Usage: j.report.Usage.Totals()}
		if !j.needs.External { // a program may keep checkpoints of its own
			j.elapsed = 0
		}
	}
	r.root = newScope(offered)
	r.root.root, r.root.due = true, now.Add(firstSave-tickPeriod) // in time for the first record
	r.report.Store(j.report)

	j.attempt = &attempt{run: r, clocked: now, held: granted}
	e.started = append(e.started, j)
	upToDate := j.everSaved && j.due.IsZero()
	j.notBefore, j.failure = time.Time{}, nil
	e.setState(j, Running, "")
	if upToDate && j.needs.Output != OutputStream {
		// After a crash a waiting job is continued as a running one is, so a short run can do without this save.
		j.due = now.Add(firstSave)
	}
	e.publish() // before any milestone of the task's
	e.goroutines.Go(func() {
		if errors.Is(r.folder.Check(), storage.ErrTaken) {
			e.post(func() { e.loseJob(j); e.runEnded(j, ErrStopped); e.runSettled(j, false) })
			return
		}
		r.execute()
	})
}

// runEnded decides what becomes of a job whose task has returned.
func (e *Engine) runEnded(j *job, err error) {
	a := j.attempt
	j.sample(time.Now())
	a.ended = true
	a.cancel()
	e.markPending(j)

	if err == nil {
		e.conclude(j, stop{state: Done})
		return
	}
	j.failure = &failure{}
	exit, exited := errors.AsType[interface {
		error
		ExitCode() int
	}](err)
	if exited {
		j.failure.exitCode = exit.ExitCode()
	}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		j.failure.stack = panicked.stack
	}

	// A failure that came before the stop, or that the stop cannot explain, stands.
	ownFault := j.failure.stack != "" || exited && !errors.Is(err, ErrStopped) || a.failure.Load() != nil
	outcome, retry := stop{state: Failed, reason: err.Error()}, !errors.Is(err, syscall.EPIPE)
	if a.stop != nil {
		retry = a.stop.timeout
	}
	if a.stop != nil && !ownFault {
		outcome = *a.stop
	} else {
		j.failure.err = err
	}
	switch {
	case e.closing || j.removed || j.taken:
		e.conclude(j, outcome)
	case a.restart:
		j.failure, j.retried = nil, 0
		e.setState(j, Waiting, "")
	case retry && j.retried < j.spec.Retries:
		j.notBefore = time.Now().Add(BackOff(j.retried))
		j.retried++
		e.setState(j, Waiting, fmt.Sprintf("to retry (%d of %d): %s", j.retried, j.spec.Retries, outcome.reason))
	default:
		e.conclude(j, outcome)
	}
}

// conclude ends a job. One that is stored is done or failed only once the store
// says so, so that a crash cannot run it again after anything has counted on it.
// A stop is shown at once, since the user waits to see it.
func (e *Engine) conclude(j *job, outcome stop) {
	if j.durable && !j.removed && !j.unsavable && (j.everSaved || !j.spec.Transient) && (outcome.state == Done || outcome.state == Failed) {
		j.outcome = &outcome
		return
	}
	e.setState(j, outcome.state, outcome.reason)
}

// runSettled takes over the last checkpoint of a run that has ended. If the
// run could not open its output, it has changed nothing.
func (e *Engine) runSettled(j *job, opened bool) {
	a := j.attempt
	j.resumeAt, j.hasRun = a.latest.Load(), j.hasRun || opened
	if !j.hasRun {
		j.elapsed = 0 // which is how a record says so
	}
	j.takeRunError()
	for _, r := range a.requests {
		e.dequeue(r)
	}
	e.releaseSlots(a.held.slots)
	j.attempt = nil
	i := slices.Index(e.started, j)
	e.started = slices.Delete(e.started, i, i+1)
	if j.state == Done {
		j.dropTask()
	}
	e.saveSoon(j)
}

// loseJob stops a job that another process has taken, and never writes to its folder again.
func (e *Engine) loseJob(j *job) {
	j.taken, j.unsavable = true, true
	e.stop(j, stop{state: Interrupted, reason: storage.ErrTaken.Error()})
}
