package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/resource"
	"github.com/quern-tui/quern/engine/storage"
)

// A run is one call of a task's Run: all that its workers share with the loop
// and the savers.
type run struct {
	engine   *Engine
	job      *job // only the loop may look at what changes in it
	task     Task
	needs    Needs
	folder   storage.Files
	durable  bool // the folder outlives the process
	restored bool
	// logHoldsData is set for a task that writes data and has nowhere else to put it.
	logHoldsData bool
	subtask      bool // it is part of the job's own run, and the loop knows nothing of it
	slots        []resource.Slot

	// From the loop to the workers. Each change is followed by a step of changes.
	ctx        context.Context
	cancel     context.CancelFunc
	paused     atomic.Bool
	changes    atomic.Uint32
	group      *pool.Group
	signals    signalQueue
	pauseWatch pauseWatch
	published  atomic.Pointer[publication]

	// From the workers to the loop and the savers.
	root       *scope
	divided    atomic.Pointer[divided]
	report     atomic.Pointer[Report]
	count      atomic.Uint64
	saveErr    atomic.Pointer[error] // a failure to store something, not yet shown
	failure    atomic.Pointer[error] // see fail
	log        logWriter
	logFailure atomic.Pointer[error] // fails the job if the task returns nil
	out        outputWriter

	timeLeft atomic.Int64 // a Duration; zero unless the task tells it

	snapshotMu sync.Mutex               // keeps latest from going backwards
	latest     atomic.Pointer[snapshot] // nil if the task would start from its beginning

	syncMu     sync.Mutex // taken before snapshotMu
	durableAt  *snapshot  // the newest whose output is known to be on the disk
	syncFailed bool
}

// A snapshot is a checkpoint, with what the job showed at that point.
type snapshot struct {
	checkpoint *checkpoint.Checkpoint
	progress   float64
	report     Report
}

type publication struct {
	status *Status
	at     time.Time // when status.Elapsed was true
}

func (r *run) elapsed() time.Duration {
	p := r.published.Load()
	return p.status.Elapsed + min(time.Since(p.at), maxClockStep)
}

func (r *run) progress() (fraction float64, known bool) {
	if d := r.divided.Load(); d != nil {
		return (*d).Progress()
	}
	return r.root.Fraction()
}

// begun reports whether the task has told of any work outside a Plan.
func (r *run) begun() bool {
	_, known := r.root.Fraction()
	return known || r.count.Load() > 0
}

func (r *run) noteSaveErr(err error) {
	if err != nil {
		r.saveErr.Store(&err)
	}
}

// fail stops the task, and fails the job with err whatever the task returns. It ignores nil.
func (r *run) fail(err error) {
	if err != nil && r.failure.CompareAndSwap(nil, &err) {
		r.cancel()
		r.changes.Add(1)
	}
}

// outcome is the first error given to fail, or else err, or else the log's.
func (r *run) outcome(err error) error {
	if failure := r.failure.Load(); failure != nil {
		return *failure
	}
	if failure := r.logFailure.Load(); failure != nil && err == nil {
		return *failure
	}
	return err
}

func (r *run) newWorker() *Worker {
	w := &Worker{run: r, ctx: r.ctx, scope: r.root}
	if !r.needs.External {
		w.ticket = r.group.NewTicket()
	}
	return w
}

// execute is the run's goroutine. It tells the loop twice: when the task has
// stopped computing, which the user is waiting to see, and when all that it
// leaves is on its way to the store.
func (r *run) execute() {
	w := r.newWorker()
	opened := false
	guard(func() error {
		if r.computed() && r.out.target.Holds(r.ctx, *r.out.from) {
			return nil // the process died between the rename and its last save
		}
		if err := r.out.open(r.ctx, r.out.from); err != nil {
			return err
		}
		opened = true
		return r.complete(w)
	}, func(err error) {
		w.leave()
		r.signals.setHandler(nil)
		if err != nil {
			err = r.outcome(err)
			if r.out.target.PartsDir != nil && r.stoppedForGood() {
				_ = r.out.release(r.ctx) // or it is kept as a part
			}
			r.annotateReport(w, false)
		}
		r.engine.post(func() { r.engine.runEnded(r.job, err) })
		if err != nil && opened {
			r.salvage()
		}
		r.noteSaveErr(r.out.close())
		r.engine.post(func() { r.engine.runSettled(r.job, opened) })
	})
}

// stoppedForGood reports whether the job was told to stop, other than by a timeout.
func (r *run) stoppedForGood() (stopped bool) {
	r.engine.call(func() {
		stop := r.job.attempt.stop
		stopped = stop != nil && !stop.timeout
	})
	return stopped
}

func (r *run) computed() bool {
	from := r.latest.Load()
	return from != nil && from.checkpoint.Computed
}

func (r *run) complete(w *Worker) error {
	if !r.computed() {
		if err := r.outcome(r.compute(w)); err != nil {
			return err
		}
		if err := r.out.release(r.ctx); err != nil {
			return err
		}
		r.annotateReport(w, true)
	}
	if r.out.target.IsFile() {
		r.saveComputed()
	}
	return r.out.commit(r.ctx)
}

func (r *run) compute(w *Worker) error {
	if err := w.Yield(); err != nil {
		return err
	}
	if err := r.task.Run(w); err != nil {
		return stoppedIfEnded(r.ctx, err)
	}
	w.leave()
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
	parts := strings.Join(r.out.parts(r.ctx, computed), ", ")
	if parts != "" {
		w.Log("quern: the output of unfinished attempts is kept in " + printable.Text(parts))
		w.leave()
	}
	report := *r.report.Load()
	report.annotate(earlierOutputValue, parts, "earlier output is kept apart")
	report.annotate(logLostValue, r.log.unmarkedLoss(), "its log is incomplete")
	r.report.Store(&report)
}

// annotate sets one of the engine's own values and adds remark to the summary,
// or takes both away if text is empty.
func (r *Report) annotate(name, text, remark string) {
	remark = " (" + remark + ")"
	if r.Values.Get(name).Name != "" {
		r.Values = slices.DeleteFunc(slices.Clone(r.Values), func(v Value) bool { return v.Name == name })
		r.Summary = strings.Replace(" "+r.Summary, remark, "", 1)
		r.Summary = strings.TrimSpace(r.Summary)
	}
	if text != "" {
		r.Values = append(slices.Clip(r.Values), Text(name, text))
		r.Summary = strings.TrimSpace(r.Summary + remark)
	}
}

// saveComputed comes before the output is renamed, since no earlier checkpoint
// could be continued once it has been.
func (r *run) saveComputed() {
	r.snapshotMu.Lock()
	r.divided.Store(nil)
	r.latest.Store(&snapshot{checkpoint: &checkpoint.Checkpoint{Output: r.out.mark(), Computed: true}, progress: 1, report: *r.report.Load()})
	r.snapshotMu.Unlock()
	saved := make(chan struct{})
	r.engine.post(func() { r.engine.afterSave(r.job, saved) })
	<-saved
}

// salvage makes the last checkpoint of a run that ended unfinished.
func (r *run) salvage() {
	r.acceptLate(r.root)
	if d := r.divided.Load(); d != nil {
		for _, s := range (*d).Scopes() {
			r.acceptLate(s)
		}
	}
	_, err := r.syncedSnapshot(true)
	r.noteSaveErr(err)
}

// planCheckpoint is that of the latest checkpoint, if it has one.
func (r *run) planCheckpoint() *checkpoint.Plan {
	if from := r.latest.Load(); from != nil {
		return from.checkpoint.Plan
	}
	return nil
}

// snapshot returns the newest point that the task could continue from, or nil,
// with its output durable. After an error that is an older one.
func (r *run) snapshot() (*snapshot, error) { return r.syncedSnapshot(r.durable) }

// syncedSnapshot fails the job if the output cannot be synced, and goes back to
// the last point whose output was.
func (r *run) syncedSnapshot(sync bool) (*snapshot, error) {
	r.syncMu.Lock()
	defer r.syncMu.Unlock()
	if r.syncFailed {
		r.latest.Store(r.durableAt)
		return r.durableAt, nil
	}
	err := r.catchUp()
	latest := r.latest.Load()
	if !sync || latest == nil && r.needs.Output != OutputUnrepeatable {
		return latest, err
	}
	if syncErr := r.out.sync(); syncErr != nil {
		r.fail(syncErr)
		r.syncFailed = true
		r.latest.Store(r.durableAt)
		return r.durableAt, err
	}
	r.durableAt = latest
	return latest, err
}

// forgetCheckpoint is for a task that must start from its beginning after all.
func (r *run) forgetCheckpoint() {
	r.syncMu.Lock()
	defer r.syncMu.Unlock()
	r.latest.Store(nil)
	r.durableAt = nil
}

// catchUp brings latest up to date with any Plan. It may wait for a Fold.
func (r *run) catchUp() (err error) {
	r.snapshotMu.Lock()
	defer r.snapshotMu.Unlock()
	if d := r.divided.Load(); d != nil {
		guard(func() error {
			fresh, err := (*d).snapshot()
			if fresh != nil {
				r.latest.Store(fresh)
			}
			return err
		}, func(ended error) { err = ended })
	}
	return err
}
