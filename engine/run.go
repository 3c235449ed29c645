package engine

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine/internal/guard"
	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/internal/scope"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/resource"
	"github.com/quern-tui/quern/engine/storage"
)

// A run is one call of a task's Run. It holds all that the task's workers share
// with the loop and with the goroutines that save the job.
type run struct {
	// These do not change.
	engine    *Engine
	job       *job // only the loop may read what changes in it
	task      Task
	needs     Needs
	files     storage.Files
	slots     []resource.Slot
	durable   bool // the files outlive the process
	restored  bool
	isSubtask bool // the loop knows nothing of it

	// From the loop to the workers. notifyWorkers follows each change.
	ctx        context.Context
	cancel     context.CancelFunc
	paused     atomic.Bool
	changes    atomic.Uint32
	cores      *pool.Group
	signals    signalQueue
	pauseWatch pauseWatch
	published  atomic.Pointer[publishedStatus]

	// From the workers to the loop.
	root     *scope.Scope // of the task as a whole
	plan     atomic.Pointer[runningPlan]
	report   atomic.Pointer[Report]
	count    atomic.Uint64
	timeLeft atomic.Int64          // a Duration; zero unless the task sets it
	saveErr  atomic.Pointer[error] // a failure to store something, not yet shown
	failErr  atomic.Pointer[error] // see fail

	runOutput
	runLog
	runSnapshots
}

// A publishedStatus is the last that subscribers were sent of a job.
type publishedStatus struct {
	status *Status
	at     time.Time // when status.Elapsed was true
}

// notifyWorkers makes each worker's next Yield look at the run's context, pause and clock.
func (r *run) notifyWorkers() { r.changes.Add(1) }

// elapsed is the job's active time, for a worker.
func (r *run) elapsed() time.Duration {
	p := r.published.Load()
	return p.status.Elapsed + min(time.Since(p.at), maxClockStep)
}

func (r *run) progress() (fraction float64, known bool) {
	if p := r.plan.Load(); p != nil {
		return p.Progress()
	}
	return r.root.Progress()
}

// staysLocal reports whether the task is known by now to send no work to other machines.
func (r *run) staysLocal() bool {
	if p := r.plan.Load(); p != nil {
		return !p.UsesCluster()
	}
	// A task that reports work outside a Plan is taken to have none.
	_, hasProgress := r.root.Progress()
	return !r.needs.SendsItems && !r.computed() && (r.needs.External || hasProgress || r.count.Load() > 0)
}

func (r *run) noteSaveErr(err error) {
	if err != nil {
		r.saveErr.Store(&err)
	}
}

// fail stops the task, and fails the job with err whatever the task returns. It ignores nil.
func (r *run) fail(err error) {
	if err != nil && r.failErr.CompareAndSwap(nil, &err) {
		r.cancel()
		r.notifyWorkers()
	}
}

// finalErr is the first error given to fail, or else the task's err, or else the log's.
func (r *run) finalErr(err error) error {
	if failErr := r.failErr.Load(); failErr != nil {
		return *failErr
	}
	if logErr := r.logErr.Load(); logErr != nil && err == nil {
		return *logErr
	}
	return stoppedIfEnded(r.ctx, err)
}

func (r *run) newWorker() *Worker {
	w := &Worker{run: r, ctx: r.ctx, scope: r.root}
	if !r.needs.External {
		w.ticket = r.cores.NewTicket()
	}
	return w
}

// execute is the run's goroutine. It tells the loop as soon as the task has returned,
// which the user is waiting to see, and again once the last checkpoint is made.
func (r *run) execute() {
	e, j := r.engine, r.job
	if errors.Is(r.files.Check(), storage.ErrTaken) {
		e.post(func() { e.markTaken(j); e.runEnded(j, ErrStopped); e.runClosed(j, false) })
		return
	}
	w := r.newWorker()
	opened := false
	guard.Run(func() error {
		if r.computed() && r.out.Target.IsCommitted(r.ctx, *r.outputFrom) {
			return nil // the process died between the rename and its last save
		}
		if err := r.out.Open(r.ctx, r.outputFrom); err != nil {
			return err
		}
		opened = true
		return r.computeAndCommit(w)
	}, func(err error) {
		w.releaseCore()
		r.signals.setHandler(nil)
		if err != nil {
			err = r.finalErr(err)
			if r.out.Target.PartsDir != nil && r.stoppedWithoutRetry() {
				_ = r.out.Release() // if this fails, the output is kept as a part
			}
			r.annotateReport(w, false)
		}
		e.post(func() { e.runEnded(j, err) })
		if err != nil && opened {
			r.snapshotUnfinished()
		}
		r.noteSaveErr(r.out.Close())
		e.post(func() { e.runClosed(j, opened) })
	})
}

// stoppedWithoutRetry reports whether the job was told to stop, other than by a timeout.
func (r *run) stoppedWithoutRetry() (stopped bool) {
	r.engine.call(func() {
		stop := r.job.attempt.stop
		stopped = stop != nil && !stop.timeout
	})
	return stopped
}

func (r *run) computeAndCommit(w *Worker) error {
	if !r.computed() {
		if err := r.finalErr(r.compute(w)); err != nil {
			return err
		}
		if err := r.out.Release(); err != nil {
			return err
		}
		r.annotateReport(w, true)
	}
	if r.out.Target.IsFile() {
		r.saveComputed()
	}
	return r.out.Commit()
}

// compute calls the task, and then writes the result of one that writes nothing itself.
func (r *run) compute(w *Worker) error {
	if err := w.Yield(); err != nil {
		return err
	}
	if err := r.task.Run(w); err != nil {
		return err
	}
	w.releaseCore()
	if r.needs.Output != OutputValues {
		return nil
	}
	report := r.report.Load()
	text := report.Values.Lines()
	if text == "" && report.Summary != "" {
		text = printable.Text(report.Summary) + "\n"
	}
	_, err := w.Write([]byte(text))
	return err
}

// annotateReport adds to the task's last report what the user must know of its output and log.
func (r *run) annotateReport(w *Worker, computed bool) {
	parts := strings.Join(append(r.out.Parts(r.ctx, computed && !r.keepsParts.Load()), r.taskParts...), ", ")
	if parts != "" {
		w.Log("quern: the output of unfinished attempts is kept in " + printable.Text(parts))
		w.releaseCore()
	}
	report := *r.report.Load()
	report.annotate(earlierOutput, parts)
	report.annotate(logLost, r.log.UnmarkedLoss())
	r.report.Store(&report)
}
