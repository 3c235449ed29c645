package engine

import (
	"encoding/json"
	"fmt"

	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/plan"
	"github.com/quern-tui/quern/engine/internal/scope"
	"github.com/quern-tui/quern/engine/remote"
)

// Portable is a [Kernel] of any types. A machine that serves others keeps a list of them.
type Portable interface {
	// Identity is the kernel's Name and Version.
	Identity() (name string, version int)
	// Accept checks a unit that another machine has sent. It returns the task
	// that computes it, and the place where that task puts its progress and result.
	Accept(unit json.RawMessage) (Task, *remote.Unit, error)
}

// Identity implements [Portable].
func (k Kernel[U, R]) Identity() (name string, version int) { return k.Name, k.Version }

// Accept implements [Portable].
func (k Kernel[U, R]) Accept(encoded json.RawMessage) (Task, *remote.Unit, error) {
	unit, err := plan.DecodeUnit(encoded, k.Check)
	if err != nil {
		return nil, nil, fmt.Errorf("not a valid %s unit: %w", k.Name, err)
	}
	task := &unitTask[U, R]{kernel: k, unit: unit}
	if k.Memory != nil {
		task.memory = k.Memory(unit)
	}
	return task, &task.state, nil
}

// A unitTask computes one unit for another machine.
type unitTask[U, R any] struct {
	kernel Kernel[U, R]
	unit   U
	memory uint64
	state  remote.Unit
}

func (t *unitTask[U, R]) Needs(Limits) Needs { return Needs{Memory: t.memory} }

func (t *unitTask[U, R]) Run(w *Worker) error {
	// Each part has a scope of its own, so that a heartbeat never pairs one part with another's progress.
	begin := func(rest json.RawMessage) {
		part := scope.New(nil)
		w.setScope(part)
		t.state.SetHeartbeat(func() remote.Heartbeat {
			progress, _ := part.Progress()
			return remote.Heartbeat{Rest: rest, Progress: progress, Count: w.run.count.Load()}
		})
	}
	begin(nil)
	var pieces []R
	last, err := t.kernel.Compute(w, t.unit, func(piece R, rest U) error {
		encoded, err := bytejson.Marshal(rest)
		if err != nil {
			return err
		}
		pieces = append(pieces, piece)
		begin(encoded)
		return w.Yield()
	})
	t.state.SetResult(bytejson.Encode(append(pieces, last), &err))
	return err
}
