package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/guard"
	"github.com/quern-tui/quern/engine/internal/scope"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/remote"
)

// UsesCluster implements [Running].
func (r *Runner[U, R, W]) UsesCluster() bool { return r.plan.Cluster != nil }

func (r *Runner[U, R, W]) noMachines() bool {
	capacity, _ := r.plan.Cluster.Capacity()
	return capacity <= 0
}

// computeWithCluster is computeLocally, beside a goroutine for each unit that the cluster has room for.
func (r *Runner[U, R, W]) computeWithCluster(task W) error {
	w, cancel := task.WithCancel()
	defer cancel(nil)
	failOnError := func(err error) {
		if err != nil {
			cancel(err)
		}
	}
	var senders sync.WaitGroup
	spawn := func(work func() error) { senders.Go(func() { guard.Run(work, failOnError) }) }

	var logDecline sync.Once
	lanesEnded := make(chan struct{})
	spawn(func() error {
		for {
			unit := r.nextToSend(w.Context(), lanesEnded)
			if unit == nil {
				return nil
			}
			spawn(func() error { return r.send(w.WithoutCore(), unit, &logDecline) })
		}
	})
	guard.Run(func() error { return r.computeLocally(w) }, func(err error) {
		failOnError(err)
		close(lanesEnded)
		w.ReleaseCore()
		senders.Wait()
	})
	return context.Cause(w.Context())
}

// nextToSend waits for a unit and for room in the cluster. It returns nil once stop closes.
func (r *Runner[U, R, W]) nextToSend(ctx context.Context, stop <-chan struct{}) *claim[U, R] {
	for ctx.Err() == nil {
		capacity, resized := r.plan.Cluster.Capacity()
		unit, changed := r.takeRemote(ctx, capacity)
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

// send has the cluster compute one unit. The job's log tells only of the first that is declined.
func (r *Runner[U, R, W]) send(w W, unit *claim[U, R], logDecline *sync.Once) error {
	pieces, err := r.computeRemotely(w, unit)
	unwanted, declined := unit.remote.ctx.Err() != nil, errors.Is(err, remote.ErrDeclined)
	r.returned(unit, declined)
	switch {
	case unwanted:
		return nil
	case declined:
		logDecline.Do(func() { w.Log("computing a unit here, as it was " + printable.Text(err.Error())) })
		return nil
	case err != nil:
		return err
	}
	r.finish(unit, pieces...)
	return r.foldReady(w)
}

func (r *Runner[U, R, W]) computeRemotely(w W, unit *claim[U, R]) (pieces []R, err error) {
	call := remote.Call{Kernel: r.plan.Kernel, Version: r.plan.Version, Unit: bytejson.Encode(unit.rest, &err)}
	if err != nil {
		return nil, fmt.Errorf("encoding a unit for another machine: %w", err)
	}
	var counted atomic.Uint64
	result, err := r.plan.Cluster.Compute(unit.remote.ctx, call, func(beat remote.Heartbeat) (pause bool) {
		r.advance(unit, unit.weight-r.weightOfRest(unit, beat.Rest)*(1-beat.Progress))
		if before := counted.Load(); beat.Count > before && counted.CompareAndSwap(before, beat.Count) {
			w.Count(beat.Count - before)
		}
		return w.Paused()
	})
	if err != nil {
		return nil, err
	}
	if bytejson.Unmarshal(result, &pieces) != nil || len(pieces) == 0 {
		return nil, fmt.Errorf("%w: its result could not be read", remote.ErrDeclined)
	}
	return pieces, nil
}

// weightOfRest weighs what a heartbeat says is left of a unit. If the heartbeat has
// no rest, or one that the plan's code refuses or panics on, that is the whole unit.
func (r *Runner[U, R, W]) weightOfRest(unit *claim[U, R], encoded json.RawMessage) float64 {
	weight := unit.weight
	guard.Run(func() error {
		rest, err := DecodeUnit(encoded, r.plan.Check)
		if err == nil {
			weight = r.plan.Weight(rest)
		}
		return err
	}, func(error) {})
	return weight
}

// race computes here a unit that another machine also has, until either has finished it.
func (r *Runner[U, R, W]) race(lane W, unit *claim[U, R]) error {
	unfinished := unit.remote.ctx
	if unfinished.Err() != nil { // the other machine has finished already, or the job is stopping
		return lane.Yield()
	}
	w, cancel := lane.ForUnit(unit.scope).WithCancel()
	defer cancel(nil)
	defer context.AfterFunc(unfinished, func() { cancel(nil) })()

	var pieces []R
	last, err := r.plan.Compute(w, unit.rest, func(piece R, _ U) error {
		pieces = append(pieces, piece)
		w.SetScope(scope.New(nil))
		return w.Yield()
	})
	if err != nil {
		if unfinished.Err() != nil && lane.Context().Err() == nil {
			return nil
		}
		return err
	}
	r.finish(unit, append(pieces, last)...)
	return r.foldReady(lane)
}

// DecodeUnit reads a unit that comes from outside this process. It refuses one
// with unknown fields, or that check refuses; check may be nil.
func DecodeUnit[U any](encoded json.RawMessage, check func(U) error) (unit U, err error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(new(U))
	if bytejson.Decode(encoded, &unit, &err); err == nil && check != nil {
		err = check(unit)
	}
	return unit, err
}
