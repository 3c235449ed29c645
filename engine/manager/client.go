package manager

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/jobline"
)

// A Client is a [Manager] whose command's jobs run in the queue, and go on when it is closed.
type Client struct{ *Jobs }

// A NoQueueError says why no queue could be started.
type NoQueueError struct{ Err error }

func (e *NoQueueError) Error() string { return "no queue can start: " + e.Err.Error() }
func (e *NoQueueError) Unwrap() error { return e.Err }

// Connect makes jobs part of a Client. It starts the queue if none is running,
// and again if that dies. If it fails with a [*NoQueueError], jobs can still be given to [RunHere].
func Connect(jobs *Jobs, command Command, queue Queue) (*Client, error) {
	if err := jobs.needStore(); err != nil {
		return nil, &NoQueueError{err}
	}
	if command.Dir == "" { // the queue's own would stand in for it
		return nil, &NoQueueError{errors.New("the working directory is gone")}
	}
	q := &queueBackend{jobs: jobs, queue: queue, request: openRequest{Command: command, Tag: rand.Text()[:10], PID: os.Getpid()}}
	if _, err := q.connect(); err != nil {
		return nil, err
	}
	jobs.backend, jobs.tag = q, q.request.Tag
	return &Client{jobs}, nil
}

// A queueBackend is a command's connection to the queue.
type queueBackend struct {
	jobs    *Jobs
	queue   Queue
	request openRequest

	mu     sync.Mutex
	peer   *connection // nil at first
	socket string
}

// connect returns a connection that has not been seen to fail.
func (q *queueBackend) connect() (*connection, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.peer != nil && !q.peer.broken() {
		return q.peer, nil
	}
	w, socket, err := q.queue.connect(q.jobs)
	if err != nil {
		return nil, &NoQueueError{err}
	}
	peer := q.jobs.addPeer(socket, newConnection(w, q.jobs.Notice))
	// The queue opens the command before it reads on, and only reaching a cluster can fail.
	if opened := startCall[nothing](peer, methodOpen, q.request, nil); len(q.request.Command.Cluster) > 0 {
		if _, err := opened(q.jobs.ctx); err != nil {
			peer.close()
			return nil, err
		}
	}
	q.peer, q.socket = peer, socket
	return peer, nil
}

// current returns the last connection, and starts no queue.
func (q *queueBackend) current() *connection {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.peer
}

func (q *queueBackend) submit(submission Submission) (Receipt, error) {
	peer, err := q.connect()
	if err != nil {
		return Receipt{}, err
	}
	conserveMemory(len(submission.Specs))
	request := submitRequest{
		Lines: make([]submittedLine, len(submission.Specs)), OnEnd: submission.OnEnd,
		Again: submission.Again, FromFile: submission.FromFile, MustStore: submission.MustStore, HasStdin: submission.Stdin != nil,
	}
	for i, spec := range submission.Specs {
		if belongsToProcess(spec.Output) {
			return Receipt{}, &engine.SpecError{Index: i, Err: fmt.Errorf("%s belongs to this command, which the job may outlast; give --output a file", spec.Output)}
		}
		request.Lines[i] = submittedLine{Line: spec.Line, Dir: spec.Dir, Force: spec.Force, At: spec.At, NoAfter: len(spec.After) == 0}
	}
	receipt, err := call[Receipt](q.jobs.ctx, peer, methodSubmit, request, submission.Stdin)
	if errors.Is(err, errHungUp) {
		err = fmt.Errorf("the queue died before it answered; '%s jobs' shows whether it had stored the work", q.jobs.Name)
	}
	return receipt, err
}

// belongsToProcess reports whether a path would mean something else in another process.
func belongsToProcess(path string) bool {
	_, isDescriptor := jobline.Descriptor(path)
	return isDescriptor || strings.HasPrefix(path, "/proc/self/") || path == "/dev/tty"
}

func (q *queueBackend) resume(resumption Resumption) (started []engine.ID, errs []error) {
	peer, err := q.connect()
	if err != nil {
		return nil, []error{err}
	}
	reply, err := call[resumeReply](q.jobs.ctx, peer, methodResume, resumption, nil)
	if err != nil {
		return nil, []error{fmt.Errorf("asking the queue: %w", err)}
	}
	for _, err := range reply.Faults {
		errs = append(errs, err)
	}
	return reply.Started, errs
}

func (q *queueBackend) interrupt() error {
	if err := callForError(q.jobs.ctx, q.current(), methodInterrupt, nothing(true)); !errors.Is(err, errHungUp) {
		return err
	}
	return nil // its jobs have stopped with it
}

func (q *queueBackend) act(command engine.Command) ([]engine.ID, error) {
	return q.current().act(command)
}
func (q *queueBackend) inspect() (inspect.Snapshot, error) { return q.current().inspect() }

func (q *queueBackend) settle(ctx context.Context, ids []engine.ID) error {
	return q.current().settle(ctx, ids)
}

func (q *queueBackend) list(ctx context.Context, ids []engine.ID) ([]engine.Status, error) {
	return q.current().list(ctx, ids)
}

func (q *queueBackend) follow() (eventSource, string, error) {
	q.mu.Lock()
	socket := q.socket
	q.mu.Unlock()
	ctx, cancel := context.WithTimeout(q.jobs.ctx, answerTimeout)
	defer cancel()
	source, err := subscribe(ctx, socket)
	return source, socket, err
}
