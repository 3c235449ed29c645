package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/internal/plan"
	"github.com/quern-tui/quern/engine/remote"
)

// A Plan is a computation as a series of units, U, whose results, R, are
// folded in order into a state, S. All three are plain data that
// encoding/json brings back as it was, or Divide refuses them. The result must
// not depend on the number of cores, which may differ when a job is continued.
type Plan[S, U, R any] struct {
	// State is what has been folded so far. Divide loads it from the
	// checkpoint, and only Begin and Fold may change it.
	State *S
	// Begin, if set, is called once State is loaded and before anything else.
	Begin func(w *Worker) error

	// Next returns unit number i, given the unit before it (zero for the
	// first), or false if there are no more. Calls never overlap, so
	// a slow one keeps the other cores waiting.
	Next func(i int, previous U) (U, bool)
	// Kernel computes units, several at once.
	Kernel Kernel[U, R]
	// Fold takes each result exactly once, in order, and is the place to
	// Report, Milestone and Write. It is never interrupted, so it should be
	// brief. If it fails, the job goes back to its last checkpoint.
	Fold func(w *Worker, result R) error

	// Weight is proportional to the time that a unit takes; nil means 1 each.
	// Total is the sum over all units, or zero if that is unknown.
	Weight func(U) float64
	Total  float64

	// Lanes caps the units computed at once on this machine; zero means one a core.
	Lanes int
	// Size, if set, is a result's memory in bytes. Computing waits while the
	// results that await folding exceed Window, which defaults to 16 MiB.
	Size   func(R) int
	Window int
	// Bulky results are neither stored nor sent, and need not suit JSON:
	// any that were not folded are computed again.
	Bulky bool
}

// A Kernel computes one kind of unit.
type Kernel[U, R any] struct {
	// Compute returns a unit's result. It should Yield, and may use Progress,
	// Count, Parallel, Keep, Offer and Resume, which all concern this unit.
	Compute func(w *Worker, unit U, emit Emit[U, R]) (R, error)
	// Check, if set, refuses a unit that comes from outside this process and
	// that Compute could not safely take.
	Check func(U) error
	// Memory, if set, estimates a unit's peak in bytes, for a machine that is sent one.
	Memory func(U) uint64

	// Name, if set, lets units travel to other machines that have a Kernel of
	// the same Name and Version. Compute must then depend on the unit alone.
	Name    string
	Version int
}

// Emit hands in the result of the first part of a unit, and the unit that is
// left. The piece is folded like any result, and rest is a point to resume
// from; Progress and offered state then concern rest. Emit yields, and blocks
// while the window is full.
type Emit[U, R any] func(piece R, rest U) error

// defaultWindow is that of a Plan that sets none.
const defaultWindow = 16 << 20

// Divide carries out a plan on every core that the job can get, and takes
// care of progress and checkpoints. A task may call it once in a run.
func Divide[S, U, R any](w *Worker, p Plan[S, U, R]) error {
	r := w.run
	if r.plan.Load() != nil {
		return errors.New("a task may call Divide only once in a run")
	}
	if err := p.checkTypes(); err != nil {
		return fmt.Errorf("keeping the plan's data: %w", err)
	}
	if w.keep != nil { // or a continued task would repeat some of its work before Divide
		r.noteSaveErr(r.writeOffer(w.scope, w.keep(), func() error { return nil }))
	}
	r.replaying = false

	running, saved := new(runningPlan), r.planCheckpoint()
	runner, err := plan.NewRunner(p.forRunner(r, running), saved)
	if saved != nil && p.State != nil {
		bytejson.Decode(saved.State, p.State, &err)
	}
	if err != nil {
		return fmt.Errorf("reading the checkpoint: %w", err)
	}
	if p.Begin != nil {
		if err := p.Begin(w); err != nil {
			return err
		}
	}
	running.Running, running.output = runner, r.out.Mark()
	r.plan.Store(running)
	if err := runner.Run(planWorker{w}); err != nil {
		return stoppedIfEnded(w.ctx, err)
	}
	r.noteSaveErr(r.snapshotPlan())
	runner.Close()
	return nil
}

// A runningPlan is the plan of a run that has called Divide.
type runningPlan struct {
	plan.Running
	output output.Mark // after the latest Fold; the runner's lock guards it
}

func (p Plan[S, U, R]) checkTypes() error {
	err := cmp.Or(bytejson.Check[S](), bytejson.Check[U]())
	if !p.Bulky {
		err = cmp.Or(err, bytejson.Check[R]())
	}
	return err
}

// forRunner fills in p's defaults, and connects it to the run's output and cluster.
func (p Plan[S, U, R]) forRunner(r *run, running *runningPlan) plan.Plan[U, R, planWorker] {
	if p.Weight == nil {
		p.Weight = func(U) float64 { return 1 }
	}
	if p.Size == nil {
		p.Size = func(R) int { return 0 }
	}
	var cluster remote.Cluster
	if p.Kernel.Name != "" && !p.Bulky {
		cluster = r.job.cluster
	}
	cores := r.job.limits.Cores
	return plan.Plan[U, R, planWorker]{
		Rules: plan.Rules[U, R]{
			Next: p.Next, Check: p.Kernel.Check, Weight: p.Weight, Total: p.Total,
			Size: p.Size, Window: cmp.Or(p.Window, defaultWindow), Bulky: p.Bulky,
		},
		Lanes:   min(cmp.Or(p.Lanes, cores), cores),
		Cluster: cluster, Kernel: p.Kernel.Name, Version: p.Kernel.Version,
		Compute: func(w planWorker, unit U, emit func(R, U) error) (R, error) {
			return p.Kernel.Compute(w.Worker, unit, emit)
		},
		Fold: func(w planWorker, result R) error {
			w.folding = true
			err := p.Fold(w.Worker, result)
			if w.folding = false; err == nil {
				err = w.flushOutput()
			}
			running.output = r.out.Mark()
			return err
		},
		EncodeState: func() (state json.RawMessage, err error) {
			state = bytejson.Encode(p.State, &err)
			return state, err
		},
	}
}
