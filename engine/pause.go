package engine

import (
	"sync/atomic"
	"time"
)

// pauseCheckPeriod is how often a paused job is checked while its task still runs. A task
// that yields as it should has halted before the first check, and is never shown as pausing.
const pauseCheckPeriod = 50 * time.Millisecond

// Busy is for an External task that goes on for a while after it has handled
// [SignalPause]. The job is [Status.Pausing] while busy, which must be quick, returns true.
func (w *Worker) Busy(busy func() bool) { w.run.pauseWatch.busy.Store(&busy) }

// A pauseWatch keeps Status.Pausing up to date.
type pauseWatch struct {
	busy atomic.Pointer[func() bool]
	// recheck is set while the job is paused. A send wakes the goroutine that watches that pause.
	recheck atomic.Pointer[chan struct{}]
}

// updateWorkers tells a job's workers what its state and priority now are.
func (e *Engine) updateWorkers(j *job) {
	r, paused := j.attempt.run, !e.active(j)
	r.paused.Store(paused)
	r.cores.Set(j.priority, paused)
	r.sendSignal(func(s *signalState) { s.paused = paused })
	r.notifyWorkers()

	switch watch := &r.pauseWatch; {
	case j.state != Paused:
		j.attempt.pausing = false
		wake(watch.recheck.Swap(nil))
	case watch.recheck.Load() == nil:
		recheck := make(chan struct{}, 1)
		watch.recheck.Store(&recheck)
		j.attempt.pausing = r.cores.RunningWithoutCore() > 0 || watch.taskIsBusy()
		e.goroutines.Go(func() { r.watchPause(&recheck) })
	}
}

func wake(recheck *chan struct{}) {
	if recheck != nil {
		select {
		case *recheck <- struct{}{}:
		default:
		}
	}
}

func (p *pauseWatch) taskIsBusy() bool {
	busy := p.busy.Load()
	return busy != nil && (*busy)()
}

// stillRuns reports whether any of a paused task's code may still be running.
func (r *run) stillRuns() bool {
	if !r.needs.External {
		return r.cores.Running() > 0
	}
	_, delivered := r.signals.state()
	return r.pauseWatch.taskIsBusy() || !delivered.paused && r.pauseWatch.busy.Load() == nil
}

// watchPause keeps the job's status up to date for the length of one pause.
func (r *run) watchPause(recheck *chan struct{}) {
	current := func() bool { return r.pauseWatch.recheck.Load() == recheck && r.ctx.Err() == nil }
	for current() {
		select {
		case <-time.After(pauseCheckPeriod):
		case <-r.ctx.Done():
			return
		}
		pausing := r.stillRuns()
		r.engine.post(func() {
			if current() {
				r.engine.setPausing(r.job, pausing)
			}
		})
		if !pausing {
			select {
			case <-*recheck:
			case <-r.ctx.Done():
			}
		}
	}
}

// setPausing also takes the task's latest report, as the loop does not sample a paused job.
func (e *Engine) setPausing(j *job, pausing bool) {
	if a := j.attempt; pausing || a.pausing || a.pauseWatch.busy.Load() != nil {
		a.pausing, j.report = pausing, a.report.Load()
		if fraction, known := a.progress(); known {
			j.progress, j.hasProgress = unfinished(fraction), true
		}
		e.markChanged(j)
	}
}
