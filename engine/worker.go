package engine

import (
	"context"
	"errors"
	"iter"

	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/internal/scope"
	"github.com/quern-tui/quern/engine/remote"
)

// A Worker is a goroutine's link to its job. Use only the one that you were
// passed. An External task, which takes no core, may share its Worker among
// goroutines that it waits for, except for Yield, Offer and Keep.
type Worker struct {
	run         *run
	ctx         context.Context
	ticket      *pool.Ticket // nil if it takes no core
	scope       *scope.Scope
	seenChanges uint32 // the last run.changes that was acted on

	keep    func() offer // set by Keep
	folding bool         // it is inside a Plan's Fold
	// stopsOutsideYield is set once the task has made a call, other than Yield, that a stop can end.
	stopsOutsideYield bool
}

// derive returns a Worker for the same goroutine and core.
func (w *Worker) derive(ctx context.Context, s *scope.Scope) *Worker {
	return &Worker{run: w.run, ctx: ctx, ticket: w.ticket, scope: s, seenChanges: w.seenChanges}
}

// setScope moves w on to the rest of a unit. State that was given to Keep does not describe that.
func (w *Worker) setScope(s *scope.Scope) { w.scope, w.keep = s, nil }

// Yield must be called every millisecond or so; it costs a few nanoseconds.
// It blocks while the job is paused or it is another's turn, and returns
// [ErrStopped] from the moment that the job is told to stop.
func (w *Worker) Yield() error {
	if w.mayContinue() || w.folding {
		return nil
	}
	changes := w.run.changes.Load()
	if err := w.offerKept(); err != nil {
		return err
	}
	if w.acquireCore(w.ctx) {
		w.seenChanges = changes
		return nil
	}
	_ = w.offerKept() // the stop may have come while it waited
	return ErrStopped
}

// mayContinue reports whether nothing has changed and the worker's time slice lasts.
func (w *Worker) mayContinue() bool {
	return w.run.changes.Load() == w.seenChanges && (w.ticket == nil || w.ticket.MayRun())
}

// acquireCore returns true with a core, or false without one if ctx has ended.
func (w *Worker) acquireCore(ctx context.Context) bool {
	// Read the count before the state that it announces, so that no later change is marked as seen.
	changes := w.run.changes.Load()
	if ctx.Err() != nil {
		w.releaseCore()
		return false
	}
	if w.ticket != nil && (w.run.paused.Load() || !w.ticket.MayRun()) && !w.ticket.Acquire(ctx.Done()) {
		return false
	}
	if w.keep == nil { // else the change may ask for a checkpoint, which only Yield can make
		w.seenChanges = changes
	}
	return true
}

// releaseCore gives up any core, before the worker blocks or ends.
func (w *Worker) releaseCore() {
	if w.ticket != nil {
		w.ticket.Release()
	}
}

// runWithoutCore gives up any core until the next Yield, while the task's code goes on.
func (w *Worker) runWithoutCore() {
	if w.ticket != nil {
		w.ticket.RunWithoutCore()
		wake(w.run.pauseWatch.recheck.Load())
	}
}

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

// Context ends when the job is told to stop, or when the [Worker.Parallel] or
// [Divide] that this Worker serves has failed. A pause does not end it.
// Returning its error is the same as returning [ErrStopped].
func (w *Worker) Context() context.Context { return w.ctx }

// stoppedIfEnded replaces an error that came from the end of ctx with ErrStopped.
func stoppedIfEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return ErrStopped
	}
	return err
}

// Wait runs block, which waits for something other than the processor, without
// a core; the next Yield takes one again. The context ends when the job is
// told to stop, and block should then return.
//
// A pause holds Wait before it calls block. One that comes later does not
// interrupt block, and the job is [Status.Pausing] until the next Yield or Wait.
func (w *Worker) Wait(block func(context.Context) error) error {
	if w.ticket != nil {
		w.stopsOutsideYield = true
		if w.run.paused.Load() && !w.folding {
			w.acquireCore(w.ctx) // after a stop, block finds the context ended
		}
	}
	w.runWithoutCore()
	return block(w.ctx)
}

// Idle is [Worker.Wait] for a block that only waits for another of the job's
// own workers. The job counts as paused meanwhile, as soon as that worker does.
func (w *Worker) Idle(block func(context.Context) error) error {
	w.releaseCore()
	defer w.runWithoutCore()
	return block(w.ctx)
}

// ID is the job's.
func (w *Worker) ID() ID { return w.run.job.id }

// Limits are the most that the job can get. Cores is also the most lanes that Parallel uses.
func (w *Worker) Limits() Limits { return w.run.job.limits }

// Cluster is the job's, or nil if it runs on this machine alone.
func (w *Worker) Cluster() remote.Cluster { return w.run.job.cluster }

// Restored reports whether the job came from a store. Its task was then made
// again from its line, and is not the one that a [Preparer] prepared.
func (w *Worker) Restored() bool { return w.run.restored }

// Dir returns a directory of the task's own that lasts until the job is done.
func (w *Worker) Dir() (string, error) { return w.run.files.Dir() }

// ResultDir returns a directory of the task's own that lasts until the job is deleted.
func (w *Worker) ResultDir() (string, error) { return w.run.files.ResultDir() }
