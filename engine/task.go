package engine

import (
	"errors"
	"io"
	"io/fs"
	"time"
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

// A Preparer is a task that its job line alone cannot make again.
type Preparer interface {
	Task
	// Prepare is called once, before a new job is stored. It saves and syncs what
	// later runs need in dir, which is the job's [Worker.ResultDir]. It may be
	// slow. An error refuses the job, and all that were submitted with it.
	Prepare(dir string) error
}

// An Instant task can sometimes find its result sooner than an engine would start it.
type Instant interface {
	Task
	// Instantly returns the values of the report that Run would end with. It returns
	// nil if they would take over a few milliseconds, or are not all that Run would say.
	Instantly() Values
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

	// External marks work done by another process. The task holds no slot;
	// instead the job waits until Cores of them can be set aside. Stopping it
	// may lose work, so front ends ask first. See [Worker.OnSignal].
	External bool
	Cores    int
	// SendsItems marks an External task that shares its work with the job's cluster.
	SendsItems bool

	// Fingerprint sums up the surroundings that the result depends on. It is
	// stored, so that a job is not silently continued in different ones.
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
	// a program's. An unfinished attempt's is kept and named in the job's result,
	// or with [Spec.Append] is followed by the next one's.
	OutputUnrepeatable
)

// The range of [Spec.Priority].
const (
	MinPriority = 1
	MaxPriority = 100
)

// A Spec describes a job.
type Spec struct {
	Name string
	Task Task

	// Line and Dir are the job line that makes this Spec again, and the
	// directory it was typed in. The engine only stores them.
	Line, Dir string

	// Priority is the job's share of the cores, relative to the others'.
	// Zero means [MinPriority].
	Priority int
	Delay    time.Duration // before the first start
	Timeout  time.Duration // of active time, for each attempt; zero means none
	Retries  int           // further attempts after a failure or a timeout
	After    []string      // names of jobs that must be done first
	AfterIDs []ID          // more of them, which may be outside the engine; see [Engine.Observe]
	At       time.Time     // of the first start, if it is not zero

	// Memory is set aside for the job, if it is more than the task's own estimate.
	Memory uint64
	// Uses names limits, of each of which the job holds one slot while it is started.
	Uses []string
	// Estimate is how long the job is likely to take, or zero; see [Status.EstimatedETA].
	Estimate time.Duration
	// OnEnd is a shell command that a manager runs when the job has ended.
	OnEnd string

	// Output is the path that takes the job's output. It is written as
	// Output+".partial" and renamed on success; an existing file is replaced
	// only with Force. Stdout takes the output when there is no path.
	Output string
	Force  bool
	Stdout io.Writer
	// Append joins the attempts of a task with [OutputUnrepeatable].
	Append bool
	// Umask, if set, applies to the output file in place of this process's.
	Umask *fs.FileMode
	// OnTerminal says that the job's data, from Stdout or else from its log, is
	// shown on a terminal as it comes.
	OnTerminal bool

	// SettingNames maps "Output", "Force" and "Append" to what the user types to set
	// those fields. An error that advises one of them then uses those words.
	SettingNames map[string]string

	// Transient jobs are not stored if they end within a second.
	Transient bool

	// Stored, if set, makes this the continuation of a job from the store.
	// The engine owns its Folder once Add succeeds. Its own record says what it comes after.
	Stored *Stored
}
