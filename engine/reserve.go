package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine/internal/budget"
	"github.com/quern-tui/quern/engine/resource"
)

// Reserve waits until the demand can be met, in turn with other jobs, or until
// ctx ends or the job is told to stop. Nothing is granted while the job is paused.
// It is for External tasks, and may be called from any of their goroutines.
func (w *Worker) Reserve(ctx context.Context, demand resource.Demand) (resource.Reservation, error) {
	e, j := w.run.engine, w.run.job
	if demand.Memory > j.limits.Memory {
		return nil, fmt.Errorf("it %w", tooLittleMemory(demand.Memory, j.limits.Memory))
	}
	reservation := &reservation{run: w.run, granted: make(chan struct{})}
	r := &request{
		For: requester{job: j, reservation: reservation}, Group: j.group.budget(),
		Cores: budget.Cores(demand.Cores * float64(budget.OneCore)), Memory: demand.Memory, Uses: demand.Uses, StartsPart: demand.OpensFiles,
	}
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

func tooLittleMemory(needed, limit uint64) error {
	return fmt.Errorf("needs about %s of memory, and this machine can give it %s", humanize.Bytes(needed), humanize.Bytes(limit))
}

// Slots has one slot for each name in the job's [Spec.Uses].
func (w *Worker) Slots() []resource.Slot { return w.run.slots }

// A reservation is a [resource.Reservation], from the moment that it is asked for.
type reservation struct {
	run     *run
	granted chan struct{}

	// Only the loop writes these. The task may read the slots once granted is closed.
	allotment budget.Allotment
	held      bool
}

func (r *reservation) Slots() []resource.Slot { return r.allotment.Slots }

func (r *reservation) Release() {
	e, j := r.run.engine, r.run.job
	e.post(func() {
		if !r.held || j.attempt == nil || j.attempt.run != r.run { // the end of a run releases all that it holds
			return
		}
		r.held = false
		j.attempt.held.Subtract(r.allotment)
		j.attempt.reservations--
		e.budget.Release(r.allotment)
		e.markPending(j)
	})
}

// withdraw forgets a reservation's request.
func (e *Engine) withdraw(r *request) {
	e.budget.Dequeue(r)
	if a := r.For.job.attempt; a != nil {
		a.requests = slices.DeleteFunc(a.requests, func(other *request) bool { return other == r })
	}
}

func (e *Engine) grantReservation(r *request, granted budget.Allotment) {
	e.withdraw(r)
	r.For.job.attempt.held.Add(granted)
	r.For.job.attempt.reservations++
	reservation := r.For.reservation
	reservation.allotment, reservation.held = granted, true
	close(reservation.granted)
}

// LendCores frees a running job's cores, or one reservation's share of them, until takeBack
// is called. It is for a program that waits for other jobs, which may need those cores to end.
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
