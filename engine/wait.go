package engine

import (
	"context"
	"slices"
)

// Wait blocks until nothing is alive: no job is running, paused or waiting,
// and every write is done. It returns early, with its error, if ctx ends.
func (e *Engine) Wait(ctx context.Context) error {
	idle := make(chan struct{})
	e.post(func() { e.idleWaiters = append(e.idleWaiters, idle) })
	select {
	case <-idle:
	case <-e.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// Settle returns once every earlier action on the jobs has taken effect and been
// saved: none is stopping, pausing or waiting for the store. It returns early,
// with its error, if ctx ends.
func (e *Engine) Settle(ctx context.Context, ids ...ID) error {
	waiter := &settleWaiter{ctx: ctx, ids: ids, settled: make(chan struct{})}
	e.post(func() { e.settleWaiters = append(e.settleWaiters, waiter) })
	select {
	case <-waiter.settled:
		e.awaitSignals()
	case <-e.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

func (e *Engine) idle() bool {
	return e.writes == 0 && len(e.backlog) == 0 && len(e.started) == 0 && e.counts[Waiting]+e.counts[Running]+e.counts[Paused] == 0
}

// A settleWaiter is a call of [Engine.Settle].
type settleWaiter struct {
	ctx     context.Context
	ids     []ID // that have not been seen to settle
	settled chan struct{}
}

// answer wakes the waiter if all its jobs have settled. It reports whether the waiter can be forgotten.
func (e *Engine) answer(w *settleWaiter) bool {
	if w.ctx.Err() != nil { // it has returned by itself
		return true
	}
	for ; len(w.ids) > 0; w.ids = w.ids[1:] {
		if j := e.byID[w.ids[0]]; j != nil && !j.settled() {
			return false
		}
	}
	close(w.settled)
	return true
}

func (j *job) settled() bool {
	if a := j.attempt; a != nil {
		return !a.ended && a.stop == nil && !a.pausing && (j.state == Running || !j.writing)
	}
	return !j.writing && !j.backlogged && j.outcome == nil && !j.removed
}

// answerWaiters ends the calls of Wait and Settle that have nothing more to wait for.
func (e *Engine) answerWaiters() {
	e.settleWaiters = slices.DeleteFunc(e.settleWaiters, e.answer)
	if e.idle() {
		for _, waiter := range e.idleWaiters {
			close(waiter)
		}
		e.idleWaiters = nil
	}
}
