package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/internal/plan"
)

const (
	defaultWindow = 16 << 20
	// foldTimeout is how long a save waits for a Fold before it makes do with the last checkpoint.
	foldTimeout = time.Second
)

// divided is a planRunner of any types, as the rest of the engine sees it.
type divided interface {
	// Progress is quick, as the loop calls it.
	Progress() (fraction float64, known bool)
	// Scopes are those of the units not yet computed.
	Scopes() []*scope
	// snapshot waits for any Fold under way. It returns nil if that one is
	// held up by its reader, or after one has failed.
	snapshot() (*snapshot, error)
	// usesCluster reports whether units go to a cluster.
	usesCluster() bool
}

// A planRunner has a job's workers compute and fold the units of a Plan's queue.
type planRunner[S, U, R any] struct {
	*plan.Queue[U, R, *scope]
	plan Plan[S, U, R]
	run  *run

	// stateLock is held through each Fold, which may wait long for a reader. Outside
	// it, State and output agree with the queue, unless unsettled is set: a Fold
	// has failed, or the task has State back.
	stateLock *semaphore.Weighted
	output    output.Mark
	unsettled bool
}

type claim[U, R any] = plan.Claim[U, R, *scope]

func newPlanRunner[S, U, R any](w *Worker, p Plan[S, U, R]) (*planRunner[S, U, R], error) {
	if w.run.divided.Load() != nil {
		return nil, errors.New("a task may call Divide only once in a run")
	}
	err := cmp.Or(bytejson.Check[S](), bytejson.Check[U]())
	if !p.Bulky {
		err = cmp.Or(err, bytejson.Check[R]())
	}
	if err != nil {
		return nil, fmt.Errorf("keeping the plan's data: %w", err)
	}
	p.Lanes = min(cmp.Or(p.Lanes, w.Limits().Cores), w.Limits().Cores)
	if p.Weight == nil {
		p.Weight = func(U) float64 { return 1 }
	}
	if p.Size == nil {
		p.Size = func(R) int { return 0 }
	}
	d := &planRunner[S, U, R]{plan: p, run: w.run, stateLock: semaphore.NewWeighted(1)}
	d.Queue = plan.NewQueue(plan.Rules[U, R, *scope]{
		Next: p.Next, Check: p.Kernel.Check, Weight: p.Weight, Total: p.Total,
		Size: p.Size, Window: cmp.Or(p.Window, defaultWindow), Bulky: p.Bulky, NewScope: newScope,
	})

	if w.keep != nil { // or a continued task would repeat some of its way here
		w.run.noteSaveErr(w.run.accept(w.scope, w.keep(), func() error { return nil }))
	}
	w.run.out.replaying = false
	if saved := w.run.planCheckpoint(); saved != nil {
		if err = d.Load(saved); p.State != nil {
			bytejson.Decode(saved.State, p.State, &err)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the checkpoint: %w", err)
		}
	}
	if p.Begin != nil {
		if err := p.Begin(w); err != nil {
			return nil, err
		}
	}
	d.output = w.run.out.mark()
	var divided divided = d
	w.run.divided.Store(&divided)
	return d, nil
}

func (d *planRunner[S, U, R]) compute(w *Worker) error {
	if err := d.fold(w); err != nil { // what the checkpoint had ready
		return err
	}
	if d.usesCluster() {
		return d.computeWithCluster(w)
	}
	return d.computeLocally(w)
}

func (d *planRunner[S, U, R]) computeLocally(w *Worker) error {
	return w.fan(d.plan.Lanes, func(w *Worker, _ int) (more bool, err error) {
		var unit *claim[U, R]
		err = w.retry(func() (changed <-chan struct{}) {
			unit, changed = d.Take(d.noMachines)
			return changed
		})
		if unit == nil {
			return false, err
		}
		if err := w.Yield(); err != nil {
			return false, err
		}
		if unit.Remote != nil {
			return true, d.race(w, unit)
		}
		return true, d.computeUnit(w, unit)
	})
}

// retry calls try until it returns nil. In between it waits, without a slot, for the channel that it returned.
func (w *Worker) retry(try func() (changed <-chan struct{})) error {
	for changed := try(); changed != nil; changed = try() {
		w.leave()
		select {
		case <-changed:
		case <-w.ctx.Done():
			return ErrStopped
		}
	}
	return nil
}

func (d *planRunner[S, U, R]) computeUnit(lane *Worker, unit *claim[U, R]) error {
	w := &Worker{run: lane.run, ctx: lane.ctx, ticket: lane.ticket, scope: unit.Scope, seen: lane.seen}
	result, err := d.plan.Kernel.Compute(w, unit.Rest, func(result R, rest U) error {
		w.keep = nil // it described the unit before this piece was cut off
		w.scope = d.Emit(unit, result, rest)
		if err := d.fold(w); err != nil {
			return err
		}
		return cmp.Or(w.retry(func() <-chan struct{} { return d.Crowded(unit) }), w.Yield())
	})
	if err != nil {
		return err
	}
	d.Finish(unit, result)
	return d.fold(lane)
}

// fold folds all that is ready, unless another lane is doing so already.
func (d *planRunner[S, U, R]) fold(w *Worker) error {
	for result, ready := d.ClaimFolding(false); ready; result, ready = d.ClaimFolding(true) {
		if err := d.foldOne(w, result); err != nil {
			return err // the role is not given up: nothing may be folded after a failure
		}
		// Only a pause or a stop is worth a break, as others may wait for the window.
		if (w.run.paused.Load() || w.ctx.Err() != nil) && !w.takeTurn(w.ctx) {
			return ErrStopped
		}
	}
	return nil
}

func (d *planRunner[S, U, R]) lockState() {
	_ = d.stateLock.Acquire(context.Background(), 1) // it fails only when its context ends
}

func (d *planRunner[S, U, R]) foldOne(w *Worker, result R) error {
	d.lockState()
	defer d.stateLock.Release(1)
	d.unsettled, w.folding = true, true
	err := d.plan.Fold(w, result)
	w.folding = false
	if err != nil {
		return err
	}
	if err := w.run.out.flush(w); err != nil {
		return err
	}
	d.unsettled, d.output = false, w.run.out.mark()
	d.Folded()
	return nil
}

func (d *planRunner[S, U, R]) snapshot() (*snapshot, error) {
	ctx, cancel := context.WithTimeout(context.Background(), foldTimeout)
	defer cancel()
	if locked := d.stateLock.Acquire(ctx, 1) == nil; !locked {
		return nil, nil
	}
	defer d.stateLock.Release(1)
	if d.unsettled {
		return nil, nil
	}
	saved, progress, err := d.Checkpoint()
	if saved.State = bytejson.Encode(d.plan.State, &err); err != nil {
		return nil, fmt.Errorf("encoding the checkpoint: %w", err)
	}
	return &snapshot{
		checkpoint: &checkpoint.Checkpoint{Offered: d.run.root.Offered(), Plan: saved, Output: d.output},
		progress:   progress,
		report:     *d.run.report.Load(),
	}, nil
}

// seal makes the last checkpoint of a finished plan, before the task goes on.
func (d *planRunner[S, U, R]) seal() {
	d.run.noteSaveErr(d.run.catchUp())
	d.lockState()
	defer d.stateLock.Release(1)
	d.unsettled = true
}
