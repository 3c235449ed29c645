package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/internal/bytejson"
)

// A remoteAttempt is a unit being computed on another machine. A local lane that has nothing
// else to do races it, and the first to finish hands in all the pieces, so
// each is folded once whatever the cluster repeats or loses.
type remoteAttempt struct {
	// ctx ends when the unit is computed, here or there.
	ctx    context.Context
	finish context.CancelFunc
	done   float64 // the weight that the other machine has got through
}

func (d *planRunner[S, U, R]) usesCluster() bool {
	return d.run.job.cluster != nil && d.Kernel.Name != "" && !d.Bulky
}

// computeWithCluster is computeLocally with the cluster's help.
func (d *planRunner[S, U, R]) computeWithCluster(w *Worker) error {
	ctx, fail := context.WithCancelCause(w.ctx)
	defer fail(nil)
	abort := func(err error) {
		if err != nil {
			fail(err)
			d.run.changes.Add(1)
		}
	}
	dispatching, stopDispatching := context.WithCancel(ctx)
	defer stopDispatching()

	var senders sync.WaitGroup
	var logged atomic.Bool
	spawn := func(work func() error) { senders.Go(func() { guard(work, abort) }) }
	spawn(func() error {
		for {
			unit, t := d.nextToSend(ctx, dispatching.Done())
			if unit == nil {
				return nil
			}
			spawn(func() error { return d.send(&Worker{run: d.run, ctx: ctx, scope: w.scope}, unit, t, &logged) })
		}
	})
	guard(func() error {
		return d.computeLocally(&Worker{run: d.run, ctx: ctx, seat: w.seat, scope: w.scope, seen: w.seen})
	}, abort)
	stopDispatching()
	w.leave()
	senders.Wait()
	return stoppedIfEnded(w.ctx, context.Cause(ctx))
}

// nextToSend waits for a unit and room for it. It returns nil once stop closes.
func (d *planRunner[S, U, R]) nextToSend(ctx context.Context, stop <-chan struct{}) (unit *openUnit[U, R], t *remoteAttempt) {
	for ctx.Err() == nil {
		capacity, resized := d.run.job.cluster.Capacity()
		changed := d.unless(func() bool {
			if d.remoteUnits < capacity {
				// State from inside a unit stays here, and is worth more than a fresh start.
				unit = d.vacant(func(u *openUnit[U, R]) bool { return !u.declined && u.scope.inner.Load() == nil })
			}
			if unit != nil {
				t = &remoteAttempt{}
				t.ctx, t.finish = context.WithCancel(ctx)
				unit.remote = t
				d.remoteUnits++
			}
			return unit != nil
		})
		if changed == nil {
			return unit, t
		}
		select {
		case <-changed:
		case <-resized:
		case <-stop:
			return nil, nil
		}
	}
	return nil, nil
}

// send has the cluster compute one unit. logged is whether the job's log has said
// why a unit was declined.
func (d *planRunner[S, U, R]) send(w *Worker, unit *openUnit[U, R], t *remoteAttempt, logged *atomic.Bool) error {
	pieces, err := d.call(unit, t)
	declined := errors.Is(err, ErrDeclined)
	d.mu.Lock()
	d.remoteUnits--
	unit.declined, t.done = declined, 0
	if declined && !unit.taken {
		unit.remote = nil
		defer t.finish()
	}
	d.wake()
	d.mu.Unlock()

	switch {
	case t.ctx.Err() != nil:
		return nil
	case declined:
		if !logged.Swap(true) {
			w.Log("computing a unit here, as it was " + Printable(err.Error()))
		}
		return nil
	case err != nil:
		return err
	}
	d.submitAll(unit, t, pieces)
	return d.fold(w)
}

func (d *planRunner[S, U, R]) call(unit *openUnit[U, R], t *remoteAttempt) (pieces []R, err error) {
	d.mu.Lock()
	whole, weight := unit.rest, unit.weight
	d.mu.Unlock()
	call := Call{Kernel: d.Kernel.Name, Version: d.Kernel.Version, Unit: encode(whole, &err)}
	if err != nil {
		return nil, err
	}
	var counted uint64
	result, err := d.run.job.cluster.Compute(t.ctx, call, func(beat Heartbeat) (pause bool) {
		left := weight
		guard(func() error { // this goroutine is the cluster's
			rest, err := d.Kernel.decodeUnit(beat.Rest)
			if err == nil {
				left = d.Weight(rest)
			}
			return err
		}, func(error) {}) // without a sound rest, Progress is that of the whole
		d.mu.Lock()
		defer d.mu.Unlock()
		t.done = min(max(t.done, weight-left*(1-beat.Progress)), weight)
		if beat.Count > counted {
			d.run.count.Add(beat.Count - counted)
			counted = beat.Count
		}
		return d.run.paused.Load()
	})
	if err != nil {
		return nil, err
	}
	if bytejson.Unmarshal(result, &pieces) != nil || len(pieces) == 0 {
		return nil, fmt.Errorf("%w: its result could not be read", ErrDeclined)
	}
	return pieces, nil
}

// slowestRemote is the remote unit that no lane is racing and that has the most left to
// do, or the first such unit while there are more to issue.
func (d *planRunner[S, U, R]) slowestRemote() (slowest *openUnit[U, R]) {
	for _, unit := range d.open {
		if unit.remote != nil && !unit.taken && !unit.computed &&
			(slowest == nil || unit.weight-unit.remote.done > slowest.weight-slowest.remote.done) {
			if slowest = unit; !d.exhausted {
				break
			}
		}
	}
	return slowest
}

// orphanedRemote is a remote unit that no machine is left to compute.
func (d *planRunner[S, U, R]) orphanedRemote() *openUnit[U, R] {
	if d.remoteUnits == 0 {
		return nil
	}
	if capacity, _ := d.run.job.cluster.Capacity(); capacity > 0 {
		return nil
	}
	return d.slowestRemote()
}

// race computes here a unit that another machine also has.
func (d *planRunner[S, U, R]) race(lane *Worker, unit *openUnit[U, R], t *remoteAttempt) error {
	ctx, cancel := context.WithCancel(lane.ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, func() { cancel(); d.run.changes.Add(1) })()
	d.mu.Lock()
	whole, s := unit.rest, unit.scope
	d.mu.Unlock()
	if s == nil { // the other machine has won already
		return nil
	}

	var pieces []R
	w := &Worker{run: d.run, ctx: ctx, seat: lane.seat, scope: s, seen: lane.seen}
	last, err := d.Kernel.Compute(w, whole, func(piece R, _ U) error {
		pieces = append(pieces, piece)
		w.keep, w.scope = nil, newScope(nil)
		return w.Yield()
	})
	if err != nil {
		if t.ctx.Err() != nil && lane.ctx.Err() == nil {
			return nil
		}
		return err
	}
	d.submitAll(unit, t, append(pieces, last))
	return d.fold(lane)
}

// submitAll queues the pieces of the whole unit, unless the other side of a race has.
func (d *planRunner[S, U, R]) submitAll(unit *openUnit[U, R], t *remoteAttempt, results []R) {
	defer t.finish()
	pieces, bytes := make([]piece[U, R], len(results)), 0
	for i, result := range results {
		pieces[i] = piece[U, R]{result: result, bytes: d.Size(result)}
		bytes += pieces[i].bytes
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !unit.computed {
		unit.pieces, unit.computed, unit.scope = append(unit.pieces, pieces...), true, nil
		d.queuedBytes += bytes
	}
}
