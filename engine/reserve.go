package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine/resource"
)

// A reservation is a [resource.Reservation], from the moment that it is asked for.
type reservation struct {
	run     *run
	granted chan struct{}

	// Only the loop writes these. The task may read the slots once granted is closed.
	allotment
	held bool
}

func (r *reservation) Slots() []resource.Slot { return r.slots }

// Reserve waits until the demand can be met, in turn with other jobs, or until
// ctx ends or the job is told to stop. Nothing is granted while the job is paused.
// It is for External tasks, and may be called from any of their goroutines.
func (w *Worker) Reserve(ctx context.Context, demand resource.Demand) (resource.Reservation, error) {
	e, j := w.run.engine, w.run.job
	if demand.Memory > j.limits.Memory {
		return nil, fmt.Errorf("it needs about %s of memory, and this machine can give it %s", humanize.Bytes(demand.Memory), humanize.Bytes(j.limits.Memory))
	}
	reservation := &reservation{run: w.run, granted: make(chan struct{})}
	r := &request{job: j, cores: coreShare(demand.Cores * float64(oneCore)), memory: demand.Memory, uses: demand.Uses, reservation: reservation}
	e.post(func() {
		j.attempt.requests = append(j.attempt.requests, r)
		e.markPending(j)
	})
	var err error
	select {
	case <-reservation.granted:
		return reservation, nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-w.run.ctx.Done():
		err = ErrStopped
	}
	e.post(func() { e.withdraw(r) })
	reservation.Release() // in case it was granted meanwhile
	return nil, err
}

func (e *Engine) withdraw(r *request) {
	e.dequeue(r)
	if a := r.job.attempt; a != nil {
		a.requests = slices.DeleteFunc(a.requests, func(other *request) bool { return other == r })
	}
}

func (e *Engine) grantReservation(r *request, granted allotment) {
	e.withdraw(r)
	held := &r.job.attempt.held
	held.cores, held.memory, held.slots = held.cores+granted.cores, held.memory+granted.memory, append(slices.Clip(held.slots), granted.slots...)
	r.reservation.allotment, r.reservation.held = granted, true
	close(r.reservation.granted)
}

func (r *reservation) Release() {
	e, j := r.run.engine, r.run.job
	e.post(func() {
		if !r.held || j.attempt == nil {
			return
		}
		held := &j.attempt.held
		r.held, held.cores, held.memory = false, held.cores-r.cores, held.memory-r.memory
		held.slots = slices.DeleteFunc(slices.Clone(held.slots), func(slot resource.Slot) bool { return slices.Contains(r.slots, slot) })
		e.releaseSlots(r.slots)
		e.markPending(j)
	})
}

// Slots has one slot for each name in the job's [Spec.Uses].
func (w *Worker) Slots() []resource.Slot { return w.run.slots }

// ID is the job's.
func (w *Worker) ID() ID { return w.run.job.id }

// ResultDir returns a directory of the task's own that lasts until the job is deleted.
func (w *Worker) ResultDir() (string, error) { return w.run.folder.ResultDir() }

// Restored reports whether the job came from a store, so that its task is not the one that was prepared.
func (w *Worker) Restored() bool { return w.run.restored }

// OnMessage has receive called with the text of each [Send] during this run.
// The event loop makes the calls, so receive must not block.
func (w *Worker) OnMessage(receive func(text string)) {
	w.run.engine.call(func() { w.run.job.attempt.receive = receive })
}

// LendCores frees a running job's own cores until takeBack is called. It is for
// a program that waits for other jobs, which may need those cores to end.
func (e *Engine) LendCores(id ID) (takeBack func()) {
	var lender *attempt
	lend := func(change int) {
		lender.lent += change
		e.markPending(lender.job)
	}
	e.call(func() {
		if j := e.byID[id]; j != nil && j.computing() {
			lender = j.attempt
			lend(1)
		}
	})
	return func() {
		if lender != nil {
			e.post(func() { lend(-1) })
		}
	}
}
