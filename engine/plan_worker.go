package engine

import (
	"context"

	"github.com/quern-tui/quern/engine/internal/scope"
)

// A planWorker is a Worker with the further methods of a [plan.Worker], which tasks must not call.
type planWorker struct{ *Worker }

func (w planWorker) Paused() bool { return w.run.paused.Load() }
func (w planWorker) ReleaseCore() { w.releaseCore() }

func (w planWorker) YieldIfPaused() error {
	if (w.Paused() || w.ctx.Err() != nil) && !w.acquireCore(w.ctx) {
		return ErrStopped
	}
	return nil
}

func (w planWorker) Await(changed <-chan struct{}) error {
	w.releaseCore()
	select {
	case <-changed:
		return nil
	case <-w.ctx.Done():
		return ErrStopped
	}
}

func (w planWorker) RunLanes(n int, step func(planWorker) (more bool, err error)) error {
	return w.runLanes(n, func(lane *Worker, _ int) (bool, error) { return step(planWorker{lane}) })
}

func (w planWorker) ForUnit(s *scope.Scope) planWorker { return planWorker{w.derive(w.ctx, s)} }
func (w planWorker) SetScope(s *scope.Scope)           { w.setScope(s) }

func (w planWorker) WithCancel() (planWorker, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(w.ctx)
	return planWorker{w.derive(ctx, w.scope)}, func(cause error) {
		cancel(cause)
		w.run.notifyWorkers()
	}
}

func (w planWorker) WithoutCore() planWorker {
	return planWorker{&Worker{run: w.run, ctx: w.ctx, scope: w.scope}}
}
