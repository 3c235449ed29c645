package engine

import (
	"errors"
)

// A Task is a computation.
type Task interface {
	// Run computes, calling [Worker.Yield] every millisecond or so, and returns
	// the first error that the Worker gives it. The last [Report] is the result.
	//
	// If Run returns nil the job is done, even when a cancel was on its way.
	// A panic fails this job alone. Run is called again, never concurrently,
	// each time the job is continued.
	Run(w *Worker) error
}

// TaskFunc makes a function a [Task].
type TaskFunc func(w *Worker) error

// Run calls f.
func (f TaskFunc) Run(w *Worker) error { return f(w) }

// ErrStopped is what a [Worker] returns once its job is cancelled or interrupted.
var ErrStopped = errors.New("stopped")

// A Demanding task states what it needs. Any other task has the zero [Needs].
type Demanding interface {
	Task
	// Needs is called once, before the job is accepted, and must be quick.
	Needs(Limits) Needs
}

// A Preparer is a task that needs more than its job line to be made again.
type Preparer interface {
	Task
	// Prepare is called once, before a new job is stored. It saves and syncs what
	// later runs need in dir, which is the job's [Worker.ResultDir]. It may be
	// slow. An error refuses the job, and all that were submitted with it.
	Prepare(dir string) error
}

// Limits are what all the jobs of an engine share.
type Limits struct {
	Cores  int
	Memory uint64 // bytes
}

// Needs are a task's demands on the machine.
type Needs struct {
	// Memory estimates the peak in bytes. A job that can never fit is refused;
	// one that does not fit beside the others waits.
	Memory uint64

	// Output says what the task writes through [Worker.Write].
	Output OutputKind
	// OutputOptional lets the job run with nowhere to write; see [Worker.HasOutput].
	OutputOptional bool
	// OutputBytes estimates the output. A job that will not fit on the disk is refused.
	OutputBytes uint64

	// External marks work done by another process. The task itself takes no core;
	// instead the job waits until Cores cores can be set aside. Stopping it
	// may lose work, so front ends ask first. See [Worker.OnSignal].
	External bool
	Cores    int
	// SendsItems marks an External task that shares its work with the job's cluster.
	SendsItems bool

	// Fingerprint is a digest of the environment that the result depends on. It is
	// stored, so that a job is not silently continued in a different one.
	Fingerprint string
}

// OutputKind says how a job's output relates to its checkpoints.
type OutputKind int

const (
	// OutputValues is for a task that writes nothing itself. The engine writes
	// its milestones and final values (or else its summary) as text, if there is
	// somewhere to write.
	OutputValues OutputKind = iota
	// OutputWhole is data that each run writes from the start.
	OutputWhole
	// OutputStream is data that continues from the checkpoint, and is the same
	// bytes however often it is computed.
	OutputStream
	// OutputUnrepeatable is data that another attempt might not write again, such as
	// a program's. What an unfinished attempt wrote is kept in a file that the job's
	// result names, unless the job has [Spec.Append].
	OutputUnrepeatable
)
