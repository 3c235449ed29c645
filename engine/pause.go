package engine

import (
	"sync/atomic"
	"time"
)

// pauseCheck is how often a paused job that runs on is looked at. A task that
// yields as it should has stopped before the first look, and is never shown as pausing.
const pauseCheck = 50 * time.Millisecond

// Busy is for an External task that obeys a pause only after its handler has
// returned. The job is [Status.Pausing] while busy, which must be quick, returns true.
func (w *Worker) Busy(busy func() bool) { w.run.pauseWatch.busy.Store(&busy) }

// pauseWatch is what it takes to keep Status.Pausing true.
type pauseWatch struct {
	busy atomic.Pointer[func() bool]
	// recheck is set while the job is paused. It wakes the goroutine that watches it.
	recheck atomic.Pointer[chan struct{}]
}

// steer tells a job's workers what its state and priority now are.
func (e *Engine) steer(j *job) {
	r, paused := j.attempt.run, !e.active(j)
	r.paused.Store(paused)
	r.group.Set(j.priority, paused)
	r.sendSignal(func(s *signalState) { s.paused = paused })
	r.changes.Add(1)

	switch watch := &r.pauseWatch; {
	case j.state != Paused:
		j.attempt.pausing = false
		wake(watch.recheck.Swap(nil))
	case watch.recheck.Load() == nil:
		recheck := make(chan struct{}, 1)
		watch.recheck.Store(&recheck)
		j.attempt.pausing = r.group.Unslotted() > 0 || watch.taskIsBusy()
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

// runsOn reports whether any of a paused task's code may still be running.
func (r *run) runsOn() bool {
	if !r.needs.External {
		return r.group.Running() > 0
	}
	_, delivered := r.signals.state()
	return r.pauseWatch.taskIsBusy() || !delivered.paused && r.pauseWatch.busy.Load() == nil
}

// watchPause keeps the job's status up to date for the length of one pause.
func (r *run) watchPause(recheck *chan struct{}) {
	current := func() bool { return r.pauseWatch.recheck.Load() == recheck && r.ctx.Err() == nil }
	for current() {
		select {
		case <-time.After(pauseCheck):
		case <-r.ctx.Done():
			return
		}
		pausing := r.runsOn()
		r.engine.post(func() {
			if current() {
				r.engine.showPausing(r.job, pausing)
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

func (e *Engine) showPausing(j *job, pausing bool) {
	if pausing || j.attempt.pausing || j.attempt.pauseWatch.busy.Load() != nil {
		j.attempt.pausing, j.report = pausing, j.attempt.report.Load()
		if fraction, known := j.attempt.progress(); known {
			j.progress, j.hasProgress = min(max(fraction, 0), almostDone), true
		}
		e.touch(j)
	}
}
