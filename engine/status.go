package engine

import (
	"time"
)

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
type Status struct {
	ID ID
	// Batch is shared by the jobs that one command submitted. It is the first one's ID.
	Batch ID
	// Name, Line and Reason are the user's text: show them through [printable.Text].
	Name        string
	Line        string
	Dir         string
	Output      string // the path of its output, if it has one
	ToStdout    bool   // its output went to the standard output of the command that submitted it
	Fingerprint string
	Created     time.Time
	Priority    int
	External    bool // see [Needs.External]

	State State
	// Reason says what the job waits for, or why it ended unfinished.
	Reason string
	// Stack is where the task panicked.
	Stack string
	// Err is the error that failed the job in this process.
	Err error
	// ExitCode is what that error's ExitCode method returns, if it has one.
	ExitCode int
	// Stopping is set while a job that was told to stop is still running.
	Stopping bool
	// Restarting is set if a job that is stopping has been told to start again.
	Restarting bool
	// Pausing is set while a paused job's task has not come to a halt.
	Pausing bool
	// AwaitsJobs is set while its program waits for other jobs; see [Engine.LendCores].
	AwaitsJobs bool
	// Stalled is set while progress has stood still for unusually long.
	Stalled bool

	// After holds the prerequisites, from the first that is not known to be done.
	After []ID
	// Blocked marks a job that failed only because a prerequisite did.
	Blocked bool
	// NotBefore is the end of the job's delay or back-off.
	NotBefore time.Time
	// Retried counts the retries used since the job was last started by hand.
	Retried int

	// Progress runs from 0 to 1, and is 1 only when the job is done.
	// It means nothing unless HasProgress is set.
	Progress    float64
	HasProgress bool
	// Elapsed is active time, over all the job's runs.
	Elapsed time.Duration
	// ETA is the active time left, or zero if that is unknown.
	ETA time.Duration
	// Rate is the recent [Worker.Count] a second, or zero if the task counts nothing.
	Rate float64
	// Speeds is the recent history of the job's speed, oldest first, in no particular unit.
	Speeds []float64

	// Report is the task's latest. It is the result only when the job is done.
	Report Report

	// Saved is when the job last reached the store; zero if it never has.
	Saved time.Time
	// SaveError says why the job is not being saved.
	SaveError string
	// Owner is the process that holds the job, or last did.
	Owner Owner
	// EstimatedETA is what is left of [Spec.Estimate], while the job has no progress of
	// its own. It is zero if there is no estimate, or the job has taken longer.
	EstimatedETA time.Duration
}

// An Owner is a process on a machine.
type Owner struct {
	Host string // another machine's text: show it through [printable.Text]
	PID  int    // zero once it no longer holds the job
	// Command is the [Group.Tag] of the command that started or continued the job there.
	Command string
	// Queue says that the process is the background queue.
	Queue bool
	// Remote says that Host is not this machine, so the job is as it was last saved.
	Remote bool
}
