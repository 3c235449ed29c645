package manager

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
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
	Call   int    // the same in a reply as in its request
	Fault  *fault // in a reply, in place of its body
	Notice string
}

type nothing bool

type idList struct{ IDs []engine.ID }

type openRequest struct {
	Command Command
	Tag     string
}

type submitRequest struct {
	Lines                      []submittedLine
	OnEnd                      string
	Again, FromFile, MustStore bool
	HasStdin                   bool // its descriptor came with the request
}

// A submittedLine is a Spec, as far as its line does not make it again.
type submittedLine struct {
	Line, Dir string
	Force     bool
	At        time.Time // as the submitter's clock and zone read it
	NoAfter   bool      // the line's prerequisites are dropped
}

type resumeReply struct {
	Started []engine.ID
	Faults  []*fault
}

// A fault is an error, with what callers look for in one.
type fault struct {
	Text      string
	Spec      int // the index of the job that was refused, plus one
	Env       *EnvError
	Duplicate *DuplicateError
	Held      bool
}

func toFault(err error) *fault {
	if err == nil {
		return nil
	}
	f := &fault{Text: err.Error()}
	if refusal, ok := errors.AsType[*engine.SpecError](err); ok {
		f.Spec = refusal.Index + 1
	}
	f.Env, _ = errors.AsType[*EnvError](err)
	f.Duplicate, _ = errors.AsType[*DuplicateError](err)
	_, f.Held = errors.AsType[*store.HeldError](err)
	return f
}

func (f *fault) Error() string { return f.Text }

func (f *fault) Unwrap() (causes []error) {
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

// An eventList is events with less in them: an error cannot travel, and what
// never changes in a job is sent only with a change of its state.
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

// A wire is one end of a connection.
type wire struct {
	conn    *net.UnixConn
	reader  *bufio.Reader
	decoder *gob.Decoder
	pid     int        // of the server, once it has greeted
	files   []*os.File // that have arrived and are not taken; the reader's

	sendMu  sync.Mutex
	writer  *bufio.Writer
	encoder *gob.Encoder
	attach  *os.File // to go with the next write
}

func newWire(conn *net.UnixConn) *wire {
	w := &wire{conn: conn}
	w.reader, w.writer = bufio.NewReader(w), bufio.NewWriter(w)
	w.decoder, w.encoder = gob.NewDecoder(w.reader), gob.NewEncoder(w.writer)
	return w
}

func (w *wire) Read(p []byte) (int, error) {
	var control [64]byte
	n, controlSize, _, _, err := w.conn.ReadMsgUnix(p, control[:])
	messages, _ := syscall.ParseSocketControlMessage(control[:max(controlSize, 0)])
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, fd := range descriptors {
			w.files = append(w.files, os.NewFile(uintptr(fd), "standard input"))
		}
	}
	return max(n, 0), err
}

func (w *wire) Write(p []byte) (int, error) {
	if w.attach == nil {
		return w.conn.Write(p)
	}
	rights := syscall.UnixRights(int(w.attach.Fd()))
	w.attach = nil
	if _, _, err := w.conn.WriteMsgUnix(p[:1], rights, nil); err != nil {
		return 0, err
	}
	n, err := w.conn.Write(p[1:])
	return n + 1, err
}

// send writes a header, with a file if it is not nil, and then a body if that is not.
func send[Body any](w *wire, h header, body *Body, file *os.File) error {
	w.sendMu.Lock()
	defer w.sendMu.Unlock()
	w.attach = file
	err := w.encoder.Encode(h)
	if err == nil && body != nil {
		err = w.encoder.Encode(body)
	}
	if err == nil {
		err = w.writer.Flush()
	}
	if err != nil {
		w.conn.Close() // the stream cannot go on after a part of a message
	}
	return err
}

func (w *wire) greet() error {
	_, err := fmt.Fprintln(w.conn, greeting, protocolVersion, os.Getpid())
	return err
}

var errOtherVersion = errors.New("it is of another release, which this one cannot talk to")

// awaitGreeting closes the connection if it fails, or if ctx ends first.
func (w *wire) awaitGreeting(ctx context.Context) error {
	stop := context.AfterFunc(ctx, func() { w.conn.Close() })
	line, err := w.reader.ReadString('\n')
	var word string
	var version int
	if !stop() {
		err = ctx.Err()
	} else if _, _ = fmt.Sscan(line, &word, &version, &w.pid); err == nil && (word != greeting || version != protocolVersion) {
		err = errOtherVersion
	}
	if err != nil {
		w.conn.Close()
	}
	return err
}
