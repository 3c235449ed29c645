package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/backoff"
	"github.com/quern-tui/quern/engine/internal/budget"
	"github.com/quern-tui/quern/engine/internal/guard"
	"github.com/quern-tui/quern/engine/internal/pace"
	"github.com/quern-tui/quern/engine/internal/scope"
	"github.com/quern-tui/quern/engine/resource"
)

// maxClockStep is the most active time that can pass between two readings of
// the clock. A longer gap means that the process was stopped or the machine slept.
const maxClockStep = time.Second

// An attempt is the loop's side of a run.
type attempt struct {
	*run
	active    time.Duration
	coreTime  time.Duration // summed over its cores
	clocked   time.Time     // when those two were last brought up to date
	poolSpent time.Duration // the pool's figure for the run at that time
	meter     pace.Meter
	lastSaved activity

	held     budget.Allotment // for the job itself and its reservations
	requests []*request       // of reservations that are not granted yet
	receive  func(text string)

	stop         *ending // set once it has been told to stop
	restart      bool    // it has since been told to start again
	pausing      bool
	reservations int  // that it holds
	lent         int  // how many calls of LendCores are in force
	ended        bool // the task has returned
}

// An ending is the state in which a job ends, and why.
type ending struct {
	state   State
	reason  string
	timeout bool
}

// An activity is the figures of a run that change whenever its task does anything.
type activity struct {
	poolSpent time.Duration
	progress  float64
	report    *Report
}

// advanced reports whether the task may have done anything since the last call.
func (a *attempt) advanced() bool {
	before := a.lastSaved
	a.lastSaved = activity{poolSpent: a.poolSpent, report: a.report.Load()}
	a.lastSaved.progress, _ = a.progress()
	return a.lastSaved != before || a.needs.External
}

// clock adds the time since the last call to the job's active time. It must be
// called before every change to whether the job is active.
func (j *job) clock(now time.Time) {
	a := j.attempt
	step, spent := now.Sub(a.clocked), a.cores.Spent()
	if !a.paused.Load() && step > 0 {
		counted := min(step, maxClockStep)
		a.active += counted
		j.elapsed += counted
		a.coreTime += time.Duration(float64(spent-a.poolSpent) * float64(counted) / float64(step))
	}
	a.clocked, a.poolSpent = now, spent
}

// sample brings the job up to date with its workers.
func (j *job) sample(now time.Time) {
	j.clock(now)
	a := j.attempt
	fraction, known := a.progress()
	if known {
		j.progress, j.hasProgress = unfinished(fraction), true
	} else if a.needs.External {
		j.progress, j.hasProgress = 0, false
	}
	j.report, j.staysLocal = a.report.Load(), j.cluster != nil && a.staysLocal()
	a.meter.Add(pace.Sample{
		Active: a.active, CoreTime: a.coreTime, Count: a.count.Load(),
		Progress: fraction, HasProgress: known, Busy: j.report.Usage.Busy(),
	})
	j.speeds = a.meter.Speeds()
}

// launch starts a run of j from its last checkpoint.
func (e *Engine) launch(j *job, granted budget.Allotment, now time.Time) {
	if j.hasRun && j.needs.Output == OutputStream && j.outputFile == "" {
		e.budget.Release(granted)
		err := fmt.Errorf("its output went to a pipe or a terminal, so it cannot be continued exactly; run it again with %s", j.spec.settings().Output)
		j.failure = &failure{err: err}
		e.setState(j, Failed, err.Error())
		return
	}
	r := e.newRun(j, granted.Slots, now)
	j.attempt = &attempt{run: r, clocked: now, held: granted}
	e.started = append(e.started, j)
	upToDate := j.everSaved && j.saveDue.IsZero()
	j.notBefore, j.failure = time.Time{}, nil
	e.setState(j, Running, "")
	if upToDate && j.needs.Output != OutputStream {
		// After a crash a waiting job is continued as a running one is, so a short run can do without this save.
		j.saveDue = now.Add(firstSave)
	}
	e.publish() // before any milestone of the task's
	e.goroutines.Go(r.execute)
}

// newRun also takes the job's progress and report back to the point from which the run starts.
func (e *Engine) newRun(j *job, slots []resource.Slot, now time.Time) *run {
	r := &run{
		engine: e, job: j, task: j.spec.Task, needs: j.needs, files: j.folder, durable: j.durable, restored: j.restored,
		cores: e.pool.Group(int(j.id), j.priority, j.group.budget().Quota), slots: slots,
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.connectLog(j)
	r.connectOutput(j)

	var offered *checkpoint.UnitState
	if from := j.resumeAt; from != nil {
		offered, j.progress, j.report = from.checkpoint.Offered, unfinished(from.progress), &from.report
		r.latest.Store(from)
		r.synced = from
	} else {
		j.progress, j.hasProgress, j.report = 0, false, &Report{Usage: j.report.Usage.Totals()}
		if !j.needs.External { // a program may keep checkpoints of its own
			j.elapsed = 0
		}
	}
	r.root = scope.New(offered)
	r.root.OfferDue = now.Add(firstSave - tickPeriod) // in time for the first save
	r.report.Store(j.report)
	return r
}

// runEnded decides what becomes of a job whose task has returned.
func (e *Engine) runEnded(j *job, err error) {
	a := j.attempt
	j.sample(time.Now())
	a.ended = true
	a.cancel()
	e.markPending(j)

	if err == nil {
		e.finish(j, ending{state: Done})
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
	if panicked, ok := errors.AsType[*guard.PanicError](err); ok {
		j.failure.stack = panicked.Stack
	}

	// A job that was told to stop ends as it was told, unless it has failed for a reason of its own.
	ownFault := j.failure.stack != "" || exited && !errors.Is(err, ErrStopped) || a.failErr.Load() != nil
	outcome, retry := ending{state: Failed, reason: err.Error()}, !errors.Is(err, syscall.EPIPE)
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
		e.finish(j, outcome)
	case a.restart:
		j.failure, j.retried = nil, 0
		e.setState(j, Waiting, "")
	case retry && j.retried < j.spec.Retries:
		j.notBefore = time.Now().Add(backoff.After(j.retried))
		j.retried++
		e.setState(j, Waiting, fmt.Sprintf("to retry (%d of %d): %s", j.retried, j.spec.Retries, outcome.reason))
	default:
		e.finish(j, outcome)
	}
}

// finish ends a job. A stored job is shown as done or failed only once that is saved.
// Otherwise a crash could run it again after a dependant or the user had counted on it.
// A cancel or an interruption is shown at once, since the user is waiting to see it.
func (e *Engine) finish(j *job, outcome ending) {
	if j.durable && !j.removed && !j.unsavable && (j.everSaved || !j.spec.Transient) && (outcome.state == Done || outcome.state == Failed) {
		j.outcome = &outcome
		return
	}
	e.setState(j, outcome.state, outcome.reason)
}

// runClosed takes over the last checkpoint of a run that has ended, and frees what it
// held. opened is false for a run that could not open its output, and so has done nothing.
func (e *Engine) runClosed(j *job, opened bool) {
	a := j.attempt
	j.resumeAt, j.hasRun = a.latest.Load(), j.hasRun || opened
	if !j.hasRun {
		j.elapsed = 0 // restore takes any time to mean that it has run
	}
	j.takeRunError()
	for _, r := range a.requests {
		e.budget.Dequeue(r)
	}
	e.dropRequest(j) // a request to go on after a pause must not start the next run
	e.budget.Release(a.held)
	j.attempt = nil
	i := slices.Index(e.started, j)
	e.started = slices.Delete(e.started, i, i+1)
	if j.state == Done {
		j.dropTask()
	}
	e.saveSoon(j)
}
