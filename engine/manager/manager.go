// Package manager gives access to all jobs: those that run in this process,
// in the queue or in another command, and those in the store.
//
// A [Local] runs the jobs that it is given in this process. A [Client] hands
// them to the queue, a background process that serves a Local on a socket.
// Both see and control every other job in the same way.
package manager

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
)

// A Manager is one command's access to jobs. Its methods may be called
// concurrently. All but Do, Owns and Dir may wait on a disk or another process.
type Manager interface {
	// Submit stores new jobs, all or none, and starts them. The refusal of one
	// is an [*engine.SpecError].
	Submit(Submission) (Receipt, error)
	// Do applies an action, in the order of the calls, and never blocks. The
	// channel gets one value, once the action has taken effect; it need not be read.
	// [engine.Start] also continues stored jobs, and may fail with an [*EnvError].
	Do(Request) <-chan error
	// List returns jobs, oldest first.
	List(Scope) ([]engine.Status, error)
	// Watch follows jobs. It begins with an event for each, and must be closed.
	Watch(Scope) Watch
	// Owns reports whether this command started or continued the job, so that
	// quitting it stops the job.
	Owns(engine.ID) bool
	// Dir is the job's [engine.Worker.ResultDir], or "" if there is no store.
	Dir(engine.ID) string
	// OpenLog opens a job's log, which only grows. The error matches
	// [os.ErrNotExist] if the job has logged nothing so far.
	OpenLog(engine.ID) (*os.File, error)
	// Inspect tells of the limits that this command's jobs run under, and their use.
	Inspect() inspect.Snapshot
}

// A Scope is a set of jobs.
type Scope int

// The scopes. Each holds the one before.
const (
	Own        Scope = iota // those that this command started or continued
	Unfinished              // and those that are not done; a Watch follows them to their end
	All                     // and the rest of the history
)

// A Submission is new jobs that are accepted together.
type Submission struct {
	Specs []engine.Spec
	// Again allows a line that is running already.
	Again bool
	// FromFile keeps --after NAME from meaning a job that has ended.
	FromFile bool
	// OnEnd is a shell command to run once they have all ended.
	OnEnd string
	// MustStore refuses the jobs if the store fails. Otherwise they run, and say that they are not saved.
	MustStore bool
	// Stdin is the [jobline.Origin.Stdin] that the one job was parsed with, if any.
	Stdin *os.File
	// HidesIDs says that the user sees a Transient job's ID only if the job is stored. Otherwise the ID can be used again.
	HidesIDs bool
}

// A Receipt answers a Submission.
type Receipt struct {
	IDs []engine.ID
	// Unfinished are earlier jobs with the same lines, which could be continued instead.
	Unfinished []engine.ID
}

// A Request is an action on some jobs.
type Request struct {
	Action engine.Action
	IDs    []engine.ID

	Priority int    // for engine.SetPriority
	Message  string // for engine.Send

	// AcceptEnv lets Start go on despite an [EnvError], and Force lets it replace output files.
	AcceptEnv, Force bool
}

func (r Request) command() engine.Command {
	return engine.Command{Action: r.Action, IDs: r.IDs, Priority: r.Priority, Message: r.Message}
}

// An EnvError says that a stored job would not run as it first did.
type EnvError struct {
	ID engine.ID
	// Missing are the secrets that it had and this command lacks. With none, the
	// job's [engine.Needs.Fingerprint] has changed.
	Missing []string
}

func (e *EnvError) Error() string {
	if len(e.Missing) == 0 {
		return fmt.Sprintf("job %d: its environment has changed since it began", e.ID)
	}
	return fmt.Sprintf("job %d began with %s set, and secrets are never stored", e.ID, strings.Join(e.Missing, ", "))
}

// A Watch is a stream of updates for one reader, who slows no job.
type Watch interface {
	// Next blocks until there is an update. Once the manager or the Watch is
	// closed, it returns [engine.ErrClosed].
	Next(context.Context) (Update, error)
	Close()
}

// An Update is all that has happened since the last one.
type Update struct {
	Events []engine.Event
	// Notices are sentences for the user.
	Notices []string
	// HistoryChanged says that List(All) may differ in jobs that no event tells of.
	HistoryChanged bool
}
