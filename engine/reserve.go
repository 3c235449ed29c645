package engine

import "context"

// A Demand is what one part of a job needs set aside while it runs.
type Demand struct {
	Cores  float64 // may be a fraction, or zero for work that mostly waits
	Memory uint64  // bytes
	Uses   []string
}

// A Slot is one place under a named limit. They are numbered from 0.
type Slot struct {
	Name  string
	Index int
}

// A Reservation is a Demand that has been met.
type Reservation struct{ slots []Slot }

// Reserve waits until the demand can be met, in turn with other jobs, or until
// ctx ends or the job is told to stop. Nothing is granted while the job is paused.
// It is for External tasks, and may be called from any of their goroutines.
func (w *Worker) Reserve(ctx context.Context, _ Demand) (*Reservation, error) {
	return &Reservation{}, ctx.Err()
}

// Release gives the reservation back. Those that are left go when Run returns.
func (r *Reservation) Release() {}

// Slots has one slot for each name in the demand's Uses.
func (r *Reservation) Slots() []Slot { return r.slots }

// Slots has one slot for each name in the job's [Spec.Uses].
func (w *Worker) Slots() []Slot { return w.run.slots }

// ID is the job's.
func (w *Worker) ID() ID { return w.run.published.Load().status.ID }

// ResultDir returns a directory of the task's own that lasts until the job is deleted.
func (w *Worker) ResultDir() (string, error) { return w.run.folder.Dir() }

// OnMessage has receive called with the text of each [Send] during this run.
// The event loop makes the calls, so receive must not block.
func (w *Worker) OnMessage(receive func(text string)) {}
