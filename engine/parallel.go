package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/internal/guard"
)

// Parallel calls body for each i from 0 to n-1, on as many cores as the job
// can get, and yields between calls. No two calls with the same lane overlap,
// so lane (below Limits().Cores) can index scratch memory.
//
// After an error or a stop, no further call begins. Parallel returns the first
// error, and only once every call that began has returned.
func (w *Worker) Parallel(n int, body func(w *Worker, lane, i int) error) error {
	if w.keep != nil {
		w.stopsOutsideYield = true
	}
	var next atomic.Int64
	return w.runLanes(min(n, w.Limits().Cores), func(w *Worker, lane int) (more bool, err error) {
		i := int(next.Add(1) - 1)
		if i >= n {
			return false, nil
		}
		return i+1 < n, body(w, lane, i)
	})
}

// runLanes calls step over and over on each of several lanes, with a core, until
// one call says that no more steps are left to begin. The caller's own goroutine
// and core serve lane 0. It returns the first error, once every lane has ended.
func (w *Worker) runLanes(lanes int, step func(w *Worker, lane int) (more bool, err error)) error {
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	// stepsLeft ends the wait of a lane that is queuing for a core when no step is left for it.
	stepsLeft, endSteps := context.WithCancel(ctx)
	defer endSteps()
	var exhausted atomic.Bool

	takeSteps := func(worker *Worker, lane int) error {
		for !exhausted.Load() {
			if !worker.mayContinue() && !worker.acquireCore(stepsLeft) {
				if exhausted.Load() {
					return nil
				}
				return ErrStopped
			}
			more, err := step(worker, lane)
			if err != nil {
				return err
			}
			if !more {
				exhausted.Store(true)
				endSteps()
			}
		}
		return nil
	}
	var firstErr atomic.Pointer[error]
	runLane := func(worker *Worker, lane int) {
		guard.Run(func() error { return takeSteps(worker, lane) }, func(err error) {
			if err != nil && firstErr.CompareAndSwap(nil, &err) {
				cancel()
				w.run.notifyWorkers()
			}
		})
	}

	var others sync.WaitGroup
	var othersRunning atomic.Int32
	for lane := 1; lane < lanes; lane++ {
		worker := &Worker{run: w.run, ctx: ctx, ticket: w.run.cores.NewTicket(), scope: w.scope}
		othersRunning.Add(1)
		others.Go(func() {
			defer othersRunning.Add(-1)
			defer worker.releaseCore()
			runLane(worker, lane)
		})
	}
	func() {
		defer func() { // also if a step ends this goroutine
			if othersRunning.Load() > 0 {
				w.releaseCore()
			}
			others.Wait()
		}()
		runLane(w.derive(ctx, w.scope), 0)
	}()

	if err := firstErr.Load(); err != nil {
		return *err
	}
	if !w.mayContinue() {
		w.acquireCore(w.ctx) // every step is done, so a stop is left for the next Yield to report
	}
	return nil
}
