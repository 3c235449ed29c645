package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"
)

// Retries wait firstBackOff, then twice as long each time up to maxBackOff.
const (
	firstBackOff = time.Second
	maxBackOff   = 5 * time.Minute
)

var errStreamLost = errors.New("its list went to a pipe or a terminal, so it cannot be continued exactly; run it again with --output FILE")

// launch starts a run of j from its last checkpoint.
func (e *Engine) launch(j *job, now time.Time) {
	if j.hasRun && j.needs.Output == OutputStream && j.outputFile == "" {
		j.Err = errStreamLost
		e.setState(j, Failed, errStreamLost.Error())
		return
	}
	r := &run{
		engine: e, job: j, task: j.spec.Task, needs: j.needs, folder: j.folder, durable: j.durable,
		group: e.pool.Group(int(j.ID), j.Priority),
	}
	r.connect(j)
	r.ctx, r.cancel = context.WithCancel(context.Background())

	var inner *UnitState
	if from := j.resumeAt; from != nil {
		inner, j.Progress, j.Report = from.checkpoint.Offered, min(from.progress, almostDone), from.report
		r.latest.Store(from)
	} else {
		j.Progress, j.HasProgress, j.Report = 0, false, Report{Usage: j.Report.Usage.totals()}
		if !j.needs.External { // a program may keep checkpoints of its own
			j.Elapsed = 0
		}
	}
	r.root = newScope(inner)
	r.root.root, r.root.due = true, now.Add(firstSave-tickPeriod) // in time for the first record
	report := j.Report
	r.report.Store(&report)

	j.attempt = &attempt{run: r, clocked: now}
	e.started = append(e.started, j)
	upToDate := j.everSaved && j.due.IsZero()
	j.NotBefore, j.Err, j.Stack, j.ExitCode = time.Time{}, nil, "", 0
	e.setState(j, Running, "")
	if upToDate && !j.target.Exists() {
		// After a crash a waiting job is continued as a running one is, so a short run can do without this save.
		j.due = now.Add(firstSave)
	}
	e.publish() // before any milestone of the task's
	e.goroutines.Go(r.execute)
}

// runEnded gives a job its state once its task has returned.
func (e *Engine) runEnded(j *job, err error) {
	a := j.attempt
	j.sample(time.Now())
	a.ended = true
	a.cancel()
	j.Stopping, j.Pausing, j.Stalled, j.ETA, j.Rate = false, false, false, 0, 0

	if err == nil {
		j.Progress, j.HasProgress = 1, true
		e.setState(j, Done, "")
		for _, dependant := range j.dependants {
			dependant.forgetDonePrerequisites()
			e.saveSoon(dependant)
			e.touch(dependant)
		}
		return
	}

	var exit interface{ ExitCode() int }
	if errors.As(err, &exit) {
		j.ExitCode = exit.ExitCode()
	}
	outcome, retry := stop{state: Failed, reason: err.Error()}, !errors.Is(err, syscall.EPIPE)
	if panicked, ok := errors.AsType[*panicError](err); ok {
		j.Stack = panicked.stack
	}
	if a.stop != nil {
		retry = a.stop.timeout
	}
	if a.stop != nil && j.Stack == "" {
		outcome = *a.stop
	} else {
		j.Err = err
	}
	if !retry || j.Retried >= j.spec.Retries || e.closing || j.removed {
		e.setState(j, outcome.state, outcome.reason)
		return
	}
	j.NotBefore = time.Now().Add(BackOff(j.Retried))
	j.Retried++
	e.setState(j, Waiting, fmt.Sprintf("to retry (%d of %d): %s", j.Retried, j.spec.Retries, outcome.reason))
}

// runSettled takes over the last checkpoint of a run that has ended. If the
// run could not open its output, it has changed nothing.
func (e *Engine) runSettled(j *job, opened bool) {
	j.resumeAt, j.hasRun = j.attempt.latest.Load(), j.hasRun || opened
	if !j.hasRun {
		j.Elapsed = 0 // which is how a record says so
	}
	j.takeTrouble()
	j.attempt = nil
	i := slices.Index(e.started, j)
	e.started = slices.Delete(e.started, i, i+1)
	if j.State == Done {
		j.release()
	}
	e.saveSoon(j)
}
