package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/plan"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/remote"
)

func (d *planRunner[S, U, R]) usesCluster() bool {
	return d.run.job.cluster != nil && d.plan.Kernel.Name != "" && !d.plan.Bulky
}

func (d *planRunner[S, U, R]) noMachines() bool {
	capacity, _ := d.run.job.cluster.Capacity()
	return capacity <= 0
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
			unit := d.nextToSend(ctx, dispatching.Done())
			if unit == nil {
				return nil
			}
			spawn(func() error { return d.send(&Worker{run: d.run, ctx: ctx, scope: w.scope}, unit, &logged) })
		}
	})
	guard(func() error {
		return d.computeLocally(&Worker{run: d.run, ctx: ctx, ticket: w.ticket, scope: w.scope, seen: w.seen})
	}, abort)
	stopDispatching()
	w.leave()
	senders.Wait()
	return stoppedIfEnded(w.ctx, context.Cause(ctx))
}

// nextToSend waits for a unit and room for it. It returns nil once stop closes.
func (d *planRunner[S, U, R]) nextToSend(ctx context.Context, stop <-chan struct{}) *claim[U, R] {
	for ctx.Err() == nil {
		capacity, resized := d.run.job.cluster.Capacity()
		unit, changed := d.TakeRemote(ctx, capacity)
		if unit != nil {
			return unit
		}
		select {
		case <-changed:
		case <-resized:
		case <-stop:
			return nil
		}
	}
	return nil
}

// send has the cluster compute one unit. logged is whether the job's log has said
// why a unit was declined.
func (d *planRunner[S, U, R]) send(w *Worker, unit *claim[U, R], logged *atomic.Bool) error {
	pieces, err := d.call(unit)
	unwanted, declined := unit.Remote.Context().Err() != nil, errors.Is(err, remote.ErrDeclined)
	d.Returned(unit, declined)
	switch {
	case unwanted:
		return nil
	case declined:
		if !logged.Swap(true) {
			w.Log("computing a unit here, as it was " + printable.Text(err.Error()))
		}
		return nil
	case err != nil:
		return err
	}
	d.Finish(unit, pieces...)
	return d.fold(w)
}

func (d *planRunner[S, U, R]) call(unit *claim[U, R]) (pieces []R, err error) {
	kernel := d.plan.Kernel
	call := remote.Call{Kernel: kernel.Name, Version: kernel.Version, Unit: bytejson.Encode(unit.Rest, &err)}
	if err != nil {
		return nil, err
	}
	var counted atomic.Uint64
	result, err := d.run.job.cluster.Compute(unit.Remote.Context(), call, func(beat remote.Heartbeat) (pause bool) {
		left := unit.Weight
		guard(func() error { // this goroutine is the cluster's
			rest, err := plan.DecodeUnit(beat.Rest, kernel.Check)
			if err == nil {
				left = d.plan.Weight(rest)
			}
			return err
		}, func(error) {}) // without a sound rest, Progress is that of the whole
		d.Advance(unit, unit.Weight-left*(1-beat.Progress))
		if before := counted.Load(); beat.Count > before && counted.CompareAndSwap(before, beat.Count) {
			d.run.count.Add(beat.Count - before)
		}
		return d.run.paused.Load()
	})
	if err != nil {
		return nil, err
	}
	if bytejson.Unmarshal(result, &pieces) != nil || len(pieces) == 0 {
		return nil, fmt.Errorf("%w: its result could not be read", remote.ErrDeclined)
	}
	return pieces, nil
}

// race computes here a unit that another machine also has.
func (d *planRunner[S, U, R]) race(lane *Worker, unit *claim[U, R]) error {
	unfinished := unit.Remote.Context()
	if unfinished.Err() != nil { // the other machine has won already, or the job is stopping
		return lane.Yield()
	}
	ctx, cancel := context.WithCancel(lane.ctx)
	defer cancel()
	defer context.AfterFunc(unfinished, func() { cancel(); d.run.changes.Add(1) })()

	var pieces []R
	w := &Worker{run: d.run, ctx: ctx, ticket: lane.ticket, scope: unit.Scope, seen: lane.seen}
	last, err := d.plan.Kernel.Compute(w, unit.Rest, func(piece R, _ U) error {
		pieces = append(pieces, piece)
		w.keep, w.scope = nil, newScope(nil)
		return w.Yield()
	})
	if err != nil {
		if unfinished.Err() != nil && lane.ctx.Err() == nil {
			return nil
		}
		return err
	}
	d.Finish(unit, append(pieces, last)...)
	return d.fold(lane)
}
