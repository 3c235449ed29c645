package manager

import (
	"errors"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
)

// A server greets each connection with the line "quern-protocol VERSION PID".
// After that, both sides send gob: a header, and then the body that its method
// calls for. Gob passes over fields that one side lacks, so the version changes
// only when their meaning does.
const (
	greeting        = "quern-protocol"
	protocolVersion = 1
)

type method int

// Requests, with their bodies and those of their replies.
const (
	methodOpen       method = iota + 1 // openRequest; nothing
	methodSubmit                       // submitRequest; Receipt
	methodResume                       // Resumption; resumeReply
	methodInterrupt                    // nothing; nothing
	methodAct                          // engine.Command; idList of the unknown
	methodSettle                       // idList; nothing
	methodAwaitHooks                   // idList; nothing
	methodList                         // idList; eventList
	methodInspect                      // nothing; inspect.Snapshot
	methodLoadLimits                   // nothing; nothing
	methodLendCores                    // idList of one; nothing. It stands to the end of the connection.
	methodSubscribe                    // nothing; an eventList for each batch, to the end of the connection

	// These have no body. The server may send them at any time, and the client echoes a ping.
	methodNotice
	methodPing
)

type header struct {
	Method method
	Call   int        // the same in a reply as in its request
	Fault  *wireError // in a reply, in place of its body
	Notice string
}

// nothing is an empty body. Gob cannot send an empty struct.
type nothing bool

type idList struct{ IDs []engine.ID }

type openRequest struct {
	Command Command
	Tag     string
	PID     int
}

type submitRequest struct {
	Lines                      []submittedLine
	OnEnd                      string
	Again, FromFile, MustStore bool
	HasStdin                   bool // its descriptor came with the request
}

// A submittedLine is a job line, with the parts of its Spec that parsing it again would not give.
type submittedLine struct {
	Line, Dir string
	Force     bool
	At        time.Time // as the submitter's clock and zone read it
	NoAfter   bool      // the line's prerequisites are dropped
}

type resumeReply struct {
	Started []engine.ID
	Faults  []*wireError
}

// A wireError is an error as it crosses the wire: its text, and the causes that callers test for.
type wireError struct {
	Text      string
	Spec      int // the index of the job that was refused, plus one
	Env       *EnvError
	Duplicate *DuplicateError
	Held      bool
}

func toWireError(err error) *wireError {
	if err == nil {
		return nil
	}
	f := &wireError{Text: err.Error()}
	if refusal, ok := errors.AsType[*engine.SpecError](err); ok {
		f.Spec = refusal.Index + 1
	}
	f.Env, _ = errors.AsType[*EnvError](err)
	f.Duplicate, _ = errors.AsType[*DuplicateError](err)
	_, f.Held = errors.AsType[*store.HeldError](err)
	return f
}

func (f *wireError) Error() string { return f.Text }

func (f *wireError) Unwrap() (causes []error) {
	if f.Spec > 0 {
		causes = append(causes, &engine.SpecError{Index: f.Spec - 1, Err: errors.New(f.Text)})
	}
	if f.Env != nil {
		causes = append(causes, f.Env)
	}
	if f.Duplicate != nil {
		causes = append(causes, f.Duplicate)
	}
	if f.Held {
		causes = append(causes, &store.HeldError{Holder: &store.Holder{PID: -1}})
	}
	return causes
}

// An eventList is events as they cross the wire. Status.Err is left out, and a job's Line and
// Dir are sent only with a change of its state.
type eventList struct{ Events []engine.Event }

func toEventList(events []engine.Event) eventList {
	list := eventList{make([]engine.Event, len(events))}
	for i, event := range events {
		switch job := event.Job; {
		case event.Type == engine.MilestoneReached || event.Type == engine.Logged:
			event.Job = &engine.Status{ID: job.ID, Name: job.Name}
		case event.Type == engine.Progressed:
			event.Job = new(*job)
			event.Job.Err, event.Job.Line, event.Job.Dir = nil, "", ""
		case job.Err != nil:
			event.Job = new(*job)
			event.Job.Err = nil
		}
		list.Events[i] = event
	}
	return list
}
