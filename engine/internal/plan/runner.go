// Package plan runs an engine.Plan. It has a job's workers and other machines
// compute the units, folds their results in order, and makes checkpoints.
package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/scope"
	"github.com/quern-tui/quern/engine/remote"
)

// foldTimeout is how long a checkpoint waits for a fold, which a slow reader of the output may hold up.
const foldTimeout = time.Second

// A Worker is one goroutine's link to the job. W is the type that implements it.
type Worker[W any] interface {
	// Context, Yield, Count and Log are as on an engine.Worker.
	Context() context.Context
	Yield() error
	Count(n uint64)
	Log(lines ...string)

	// Paused reports whether the job is.
	Paused() bool
	// YieldIfPaused is Yield that gives way only to a pause or a stop, not to other jobs.
	YieldIfPaused() error
	// ReleaseCore gives up the worker's core until the next Yield.
	ReleaseCore()
	// Await blocks, without a core, until changed closes. It fails if Context ends first.
	Await(changed <-chan struct{}) error
	// RunLanes calls step over and over on n workers, until one step says that no more are left.
	RunLanes(n int, step func(W) (more bool, err error)) error

	// ForUnit returns a worker for the same goroutine, whose progress and offers go to s.
	ForUnit(s *scope.Scope) W
	// SetScope gives a worker from ForUnit the scope of the rest of its unit.
	SetScope(s *scope.Scope)
	// WithCancel returns a worker for the same goroutine, which stops when cancel is called.
	WithCancel() (w W, cancel context.CancelCauseFunc)
	// WithoutCore returns a worker for another goroutine, which only waits and folds.
	WithoutCore() W
}

// A Plan is an engine.Plan with its defaults filled in.
type Plan[U, R any, W Worker[W]] struct {
	Rules[U, R]
	Lanes   int
	Compute func(w W, unit U, emit func(piece R, rest U) error) (R, error)
	Fold    func(w W, result R) error
	// EncodeState returns what has been folded so far.
	EncodeState func() (json.RawMessage, error)

	// Cluster is nil if no unit may leave this machine. Kernel and Version name Compute there.
	Cluster remote.Cluster
	Kernel  string
	Version int
}

// Running is a [Runner] of any types, as other goroutines see it.
type Running interface {
	// Progress is the part of the total weight that has been computed. It never waits for the plan's code.
	Progress() (fraction float64, known bool)
	// Scopes are those of the units not yet computed.
	Scopes() []*scope.Scope
	// UsesCluster reports whether units are sent to other machines.
	UsesCluster() bool
	// Checkpoint calls take between two folds. It does not call it if a fold takes
	// over a second, after one has failed, or after Close.
	Checkpoint(take func(saved *checkpoint.Plan, progress float64)) error
}

// A Runner carries out one Plan.
type Runner[U, R any, W Worker[W]] struct {
	*queue[U, R]
	plan Plan[U, R, W]

	// stateLock is held through each fold. It is a semaphore so that Checkpoint can time out.
	stateLock *semaphore.Weighted
	// stateInvalid says that the state may not match the queue: a fold has failed, or the task has the state back.
	stateInvalid bool
}

// NewRunner returns a runner that continues from saved, or with nil starts from the beginning.
func NewRunner[U, R any, W Worker[W]](p Plan[U, R, W], saved *checkpoint.Plan) (*Runner[U, R, W], error) {
	r := &Runner[U, R, W]{queue: newQueue(p.Rules), plan: p, stateLock: semaphore.NewWeighted(1)}
	if saved == nil {
		return r, nil
	}
	return r, r.load(saved)
}

// Run returns once every result is folded, or after the first error. Its goroutines have ended by then.
func (r *Runner[U, R, W]) Run(w W) error {
	if err := r.foldReady(w); err != nil { // the checkpoint may hold results
		return err
	}
	if r.UsesCluster() {
		return r.computeWithCluster(w)
	}
	return r.computeLocally(w)
}

func (r *Runner[U, R, W]) computeLocally(w W) error {
	return w.RunLanes(r.plan.Lanes, func(lane W) (more bool, err error) {
		unit, changed := r.take(r.noMachines)
		for ; changed != nil; unit, changed = r.take(r.noMachines) {
			if err := lane.Await(changed); err != nil {
				return false, err
			}
		}
		if unit == nil {
			return false, nil
		}
		if err := lane.Yield(); err != nil {
			return false, err
		}
		if unit.remote != nil {
			return true, r.race(lane, unit)
		}
		return true, r.computeUnit(lane, unit)
	})
}

func (r *Runner[U, R, W]) computeUnit(lane W, unit *claim[U, R]) error {
	w := lane.ForUnit(unit.scope)
	result, err := r.plan.Compute(w, unit.rest, func(piece R, rest U) error {
		w.SetScope(r.emit(unit, piece, rest))
		if err := r.foldReady(w); err != nil {
			return err
		}
		for changed := r.awaitWindow(unit); changed != nil; changed = r.awaitWindow(unit) {
			if err := w.Await(changed); err != nil {
				return err
			}
		}
		return w.Yield()
	})
	if err != nil {
		return err
	}
	r.finish(unit, result)
	return r.foldReady(lane)
}

// foldReady folds the results at the front of the queue, unless another goroutine is doing so.
func (r *Runner[U, R, W]) foldReady(w W) error {
	for result, ready := r.claimFolding(false); ready; result, ready = r.claimFolding(true) {
		if err := r.fold(w, result); err != nil {
			return err // this goroutine stays the folder, so nothing is folded after a failure
		}
		// Other lanes may be waiting for the window to drain, so this one keeps its core.
		if err := w.YieldIfPaused(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner[U, R, W]) fold(w W, result R) error {
	r.lockState()
	defer r.stateLock.Release(1)
	r.stateInvalid = true // in case Fold panics
	if err := r.plan.Fold(w, result); err != nil {
		return err
	}
	r.stateInvalid = false
	r.dropFolded()
	return nil
}

func (r *Runner[U, R, W]) lockState() {
	_ = r.stateLock.Acquire(context.Background(), 1) // it fails only when its context ends
}

// Checkpoint implements [Running].
func (r *Runner[U, R, W]) Checkpoint(take func(saved *checkpoint.Plan, progress float64)) error {
	ctx, cancel := context.WithTimeout(context.Background(), foldTimeout)
	defer cancel()
	if locked := r.stateLock.Acquire(ctx, 1) == nil; !locked {
		return nil
	}
	defer r.stateLock.Release(1)
	if r.stateInvalid {
		return nil
	}
	saved, progress, err := r.save()
	if err == nil {
		saved.State, err = r.plan.EncodeState()
	}
	if err != nil {
		return fmt.Errorf("encoding the checkpoint: %w", err)
	}
	take(saved, progress)
	return nil
}

// Close hands the state back to the task. No checkpoint reads it afterwards.
func (r *Runner[U, R, W]) Close() {
	r.lockState()
	defer r.stateLock.Release(1)
	r.stateInvalid = true
}
