package engine

import "time"

// An ID names a job, uniquely within a store.
type ID int

// State is where a job is in its life.
type State string

// The states. Their words are part of quern's public interface.
const (
	Ready       State = "ready"   // not started
	Waiting     State = "waiting" // for a delay, another job, a core or memory
	Running     State = "running"
	Paused      State = "paused"
	Done        State = "done"
	Cancelled   State = "cancelled" // by the user or a timeout
	Failed      State = "failed"
	Interrupted State = "interrupted" // its process ended first
)

// Alive reports whether a job in this state is started and has not ended.
func (s State) Alive() bool { return s == Waiting || s == Running || s == Paused }

// Status is a job at one moment. It is never changed once published.
// The fields with JSON names are the ones that a store keeps.
type Status struct {
	ID ID `json:"id"`
	// Batch is shared by the jobs that last ran in one engine.
	Batch ID `json:"batch"`
	// Name, Line and Reason are the user's text: show them through [Printable].
	Name        string    `json:"name"`
	Line        string    `json:"line"`
	Dir         string    `json:"dir,omitempty"`
	Fingerprint string    `json:"fingerprint,omitempty"`
	Created     time.Time `json:"created"`
	Priority    int       `json:"priority"`
	External    bool      `json:"external,omitempty"` // see [Needs.External]

	// Output is the [Spec.Output].
	Output string `json:"output,omitempty"`

	State State `json:"state"`
	// Reason says what the job waits for, or why it ended unfinished.
	Reason string `json:"reason,omitempty"`
	// Stack is where the task panicked.
	Stack string `json:"stack,omitempty"`
	// Err is the error that failed the job in this process.
	Err error `json:"-"`
	// ExitCode is the ExitCode() of that error, if it has such a method.
	ExitCode int `json:"exit_code,omitempty"`
	// Stopping is set while a job that was told to stop is still running.
	Stopping bool `json:"-"`
	// Pausing is set while a paused job's task has not come to a halt.
	Pausing bool `json:"-"`
	// Stalled is set while progress has stood still for unusually long.
	Stalled bool `json:"-"`

	// After holds the prerequisites that are not done yet.
	After []ID `json:"after,omitempty"`
	// Blocked marks a job that failed only because a prerequisite did.
	Blocked bool `json:"blocked,omitempty"`
	// NotBefore is the end of the job's delay or back-off.
	NotBefore time.Time `json:"not_before,omitzero"`
	// Retried counts the retries used since the job was last started by hand.
	Retried int `json:"retried,omitempty"`

	// Progress runs from 0 to 1, and is 1 only when the job is done.
	// It means nothing unless HasProgress is set.
	Progress    float64 `json:"progress"`
	HasProgress bool    `json:"has_progress,omitempty"`
	// Elapsed is active time, over all the job's runs.
	Elapsed time.Duration `json:"elapsed_ns"`
	// ETA is the active time left, or zero if that is unknown.
	ETA time.Duration `json:"-"`
	// Rate is the recent [Worker.Count] a second, or zero if the task counts nothing.
	Rate float64 `json:"-"`
	// Speeds is the recent history of the job's speed, oldest first, in no particular unit.
	Speeds []float64 `json:"-"`

	// Report is the task's latest. It is the result only when the job is done.
	Report Report `json:"report,omitzero"`

	// Saved is when the job last reached the store; zero if it never has.
	Saved time.Time `json:"saved,omitzero"`
	// SaveError says why the job is not being saved.
	SaveError string `json:"-"`
	// Elsewhere is the process that holds the job, if that is not this one.
	// The engine never sets it; whoever reads a shared store does.
	Elsewhere int `json:"-"`
	// Owner is the process that holds the job, or last did. A manager sets it.
	Owner Owner `json:"-"`
	// EstimatedETA is the time left by earlier runs of the same line, while the
	// job has no progress of its own. It is zero if there were none, or they are overrun.
	EstimatedETA time.Duration `json:"-"`
}

// An Owner is a process on a machine.
type Owner struct {
	Host string // another machine's text: show it through [Printable]
	PID  int    // zero once it no longer holds the job
	// Remote says that Host is not this machine, so the job is as it was last saved.
	Remote bool
}

// An Inspection is a look inside the engine.
type Inspection struct {
	Limits Limits
	// Slots holds a job's ID for each core that it is using or has set aside.
	Slots []ID
	// Memory is the sum of the started jobs' estimates.
	Memory uint64
	// Named are the limits that are set or in use, by name.
	Named []NamedLimit
	// Timers are the pending ones, soonest first.
	Timers []Timer
	// What is alive: jobs in three states, and writes in flight.
	Running, Paused, Waiting, Writes int
	// Machines are those of the cluster, if there is one.
	Machines []Machine
	// Lag is how long this request waited for the loop.
	Lag time.Duration
}

// A NamedLimit is a number of slots, for jobs that name it in [Spec.Uses].
type NamedLimit struct {
	Name       string
	Used, Size int
}

// A Timer is something that the loop will do to a job.
type Timer struct {
	Job  ID
	Kind string // "delay", "retry", "timeout" or "checkpoint"
	In   time.Duration
}
