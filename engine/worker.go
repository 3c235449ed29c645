package engine

import (
	"context"
	"iter"

	"github.com/quern-tui/quern/engine/internal/pool"
)

// A Worker is a goroutine's link to its job. Use only the one that you were
// passed. An External task, which holds no slot, may share its Worker among
// goroutines that it waits for, except for Yield, Offer and Keep.
type Worker struct {
	run    *run
	ctx    context.Context
	ticket *pool.Ticket // nil for an External task
	scope  *scope
	seen   uint32 // the last run.changes that was acted on

	keep    func() offer // set by Keep
	folding bool
	// stopsElsewhere is set once the task has made a call, other than Yield, that a stop can end.
	stopsElsewhere bool
}

// Yield must be called every millisecond or so; it costs a few nanoseconds.
// It blocks while the job is paused or it is another's turn, and returns
// [ErrStopped] from the moment that the job is told to stop.
func (w *Worker) Yield() error {
	if w.undisturbed() || w.folding {
		return nil
	}
	changes := w.run.changes.Load()
	if err := w.offerKept(); err != nil {
		return err
	}
	if w.takeTurn(w.ctx) {
		w.seen = changes
		return nil
	}
	_ = w.offerKept() // the stop may have come while it waited
	return ErrStopped
}

func (w *Worker) undisturbed() bool {
	return w.run.changes.Load() == w.seen && (w.ticket == nil || w.ticket.Fresh())
}

// takeTurn returns true with a slot, or false without one if ctx has ended.
func (w *Worker) takeTurn(ctx context.Context) bool {
	// The count is read before the things that it announces, so a later
	// change leaves seen behind.
	changes := w.run.changes.Load()
	if ctx.Err() != nil {
		w.leave()
		return false
	}
	if w.ticket != nil && (w.run.paused.Load() || !w.ticket.Fresh()) && !w.ticket.Take(ctx.Done()) {
		return false
	}
	if w.keep == nil { // else the change may ask for a checkpoint, which only Yield can make
		w.seen = changes
	}
	return true
}

// leave gives up the worker's slot, before it blocks or ends.
func (w *Worker) leave() {
	if w.ticket != nil {
		w.ticket.Leave()
	}
}

// runUnslotted gives up any slot until the next Yield, while the task's code runs on.
func (w *Worker) runUnslotted() {
	if w.ticket != nil {
		w.ticket.RunUnslotted()
		wake(w.run.pauseWatch.recheck.Load())
	}
}

// Context ends when the job is told to stop, or when the [Worker.Parallel] or
// [Divide] that this Worker serves has failed. A pause does not end it.
// Returning its error is the same as returning [ErrStopped].
func (w *Worker) Context() context.Context { return w.ctx }

// Each calls visit with every item of items, yielding before each one.
// It stops at the first error.
func Each[T any](w *Worker, items iter.Seq[T], visit func(T) error) error {
	for item := range items {
		if err := w.Yield(); err != nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

// Wait runs block, which waits on something other than the processor, without
// a slot; the next Yield takes one again. The context ends when the job is
// told to stop, and block should then return.
//
// A pause holds Wait before it calls block. One that comes later does not
// interrupt block, and the job is [Status.Pausing] until the next Yield or Wait.
func (w *Worker) Wait(block func(context.Context) error) error {
	if w.ticket != nil {
		w.stopsElsewhere = true
		if w.run.paused.Load() && !w.folding {
			w.takeTurn(w.ctx) // after a stop, block finds the context ended
		}
	}
	w.runUnslotted()
	return block(w.ctx)
}

// Idle is [Worker.Wait] for a block that only waits for another of the job's
// own workers, and so halts when a pause halts that one.
func (w *Worker) Idle(block func(context.Context) error) error {
	w.leave()
	defer w.runUnslotted()
	return block(w.ctx)
}

// Limits are the most that the job can get. Cores is also the most lanes that Parallel uses.
func (w *Worker) Limits() Limits { return w.run.job.limits }

// Progress says how much of the work is done, from 0 to 1: of the present unit
// inside a [Kernel], else of the job. Going far back starts the ETA afresh.
func (w *Worker) Progress(fraction float64) { w.scope.setProgress(fraction) }

// Count adds n to the work that the job's rate is measured in; see [Report.Unit].
func (w *Worker) Count(n uint64) { w.run.count.Add(n) }

// Report replaces the job's report.
func (w *Worker) Report(report Report) { w.run.report.Store(&report) }

// Milestone announces a result that is final before the job is. It blocks,
// without a slot, while a lossless reader is behind.
func (w *Worker) Milestone(values ...Value) error {
	event := Event{Type: MilestoneReached, Values: values, Elapsed: w.run.elapsed()}
	w.announce(event)
	if w.run.needs.Output != OutputValues || !w.HasOutput() {
		return nil
	}
	_, err := w.Write([]byte(event.MilestoneText() + "\n"))
	return err
}

func (w *Worker) announce(event Event) {
	if w.run.subtask {
		return
	}
	event.Job = w.run.published.Load().status
	for _, caughtUp := range w.run.engine.subscribers.note(event) {
		w.leave()
		select {
		case <-caughtUp:
		case <-w.ctx.Done():
		}
		w.runUnslotted()
	}
}

// HasOutput reports whether the job has anywhere to write.
func (w *Worker) HasOutput() bool { return w.run.out.target.Exists() }

// HasOutputFile reports whether that is a file of the job's own, which a later
// run can write again. Any other output is gone once it is written.
func (w *Worker) HasOutputFile() bool { return w.run.out.target.IsFile() }

// OutputIsTerminal reports whether a person reads the output as it is written.
func (w *Worker) OutputIsTerminal() bool { return w.run.out.target.OnTerminal }

// Write adds p to the job's output, or discards it if there is none. It blocks,
// without a slot, while the reader is slow. Inside [Divide] only Begin and Fold
// may write, and small writes are gathered; elsewhere each is a system call.
// What comes before or after Divide reaches a continued file only once.
func (w *Worker) Write(p []byte) (int, error) { return w.run.out.write(w, p) }

// Dir returns a directory of the task's own that lasts until the job is done.
func (w *Worker) Dir() (string, error) { return w.run.folder.Dir() }
