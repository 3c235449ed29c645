package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// Parallel calls body for each i from 0 to n-1, on as many cores as the job
// can get, and yields between calls. No two calls with the same lane overlap,
// so lane (below Limits().Cores) can index scratch memory.
//
// After an error or a stop, no further call begins. Parallel returns the first
// error, and only once every call that began has returned.
func (w *Worker) Parallel(n int, body func(w *Worker, lane, i int) error) error {
	if w.keep != nil {
		w.stopsElsewhere = true
	}
	var next atomic.Int64
	return w.fan(min(n, w.Limits().Cores), func(w *Worker, lane int) (more bool, err error) {
		i := int(next.Add(1) - 1)
		if i >= n {
			return false, nil
		}
		return i+1 < n, body(w, lane, i)
	})
}

// fan calls step over and over on each of several lanes, with a slot, until
// one of them finds that no more steps are left to begin. The caller's own
// goroutine and slot serve lane 0.
func (w *Worker) fan(lanes int, step func(w *Worker, lane int) (more bool, err error)) error {
	ctx, fail := context.WithCancel(w.ctx)
	defer fail()
	// A lane that waits for a slot between steps is let off when nothing is left.
	needed, dismiss := context.WithCancel(ctx)
	defer dismiss()
	var exhausted atomic.Bool

	work := func(worker *Worker, lane int) error {
		for !exhausted.Load() {
			if !worker.undisturbed() && !worker.takeTurn(needed) {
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
				dismiss()
			}
		}
		return nil
	}
	var failure atomic.Pointer[error]
	serve := func(worker *Worker, lane int) {
		guard(func() error { return work(worker, lane) }, func(err error) {
			if err != nil && failure.CompareAndSwap(nil, &err) {
				fail()
				w.run.changes.Add(1)
			}
		})
	}

	var helpers sync.WaitGroup
	var busy atomic.Int32
	for lane := 1; lane < lanes; lane++ {
		helper := &Worker{run: w.run, ctx: ctx, ticket: w.run.group.NewTicket(), scope: w.scope}
		busy.Add(1)
		helpers.Go(func() {
			defer busy.Add(-1)
			defer helper.leave()
			serve(helper, lane)
		})
	}
	first := &Worker{run: w.run, ctx: ctx, ticket: w.ticket, scope: w.scope, seen: w.seen}
	serve(first, 0)
	if busy.Load() > 0 {
		w.leave()
	}
	helpers.Wait()

	if err := failure.Load(); err != nil {
		return *err
	}
	// Being stopped just now is no failure of the loop: the next Yield will tell.
	if !w.undisturbed() {
		w.takeTurn(w.ctx)
	}
	return nil
}

// stoppedIfEnded reports an error that a stop brought about as the stop it is.
func stoppedIfEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return ErrStopped
	}
	return err
}
