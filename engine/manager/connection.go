package manager

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/socket"
)

var errHungUp = errors.New("its process has ended")

// A connection calls another process. Calls may overlap.
type connection struct {
	*wire
	done chan struct{} // closed when nothing more can be read

	mu       sync.Mutex
	lastCall int
	replies  map[int]func(*wireError) error // each reads one reply's body
}

func dialWire(ctx context.Context, path string) (*wire, error) {
	conn, err := socket.Dial(path)
	if err != nil {
		return nil, err
	}
	w := newWire(conn)
	return w, w.awaitGreeting(ctx)
}

// dial returns a connection, which must be closed.
func dial(ctx context.Context, path string, notice func(string)) (*connection, error) {
	w, err := dialWire(ctx, path)
	if err != nil {
		return nil, err
	}
	return newConnection(w, notice), nil
}

// newConnection starts the goroutine that reads replies. close waits for it.
func newConnection(w *wire, notice func(string)) *connection {
	c := &connection{wire: w, done: make(chan struct{}), replies: map[int]func(*wireError) error{}}
	go func() {
		defer close(c.done)
		defer c.conn.Close()
		for c.receive(notice) == nil {
		}
	}()
	return c
}

func (c *connection) receive(notice func(string)) error {
	var h header
	if err := c.decoder.Decode(&h); err != nil {
		return err
	}
	switch h.Method {
	case methodNotice:
		notice(h.Notice)
		return nil
	case methodPing:
		return send[nothing](c.wire, h, nil, nil)
	}
	c.mu.Lock()
	read := c.replies[h.Call]
	delete(c.replies, h.Call)
	c.mu.Unlock()
	if read == nil {
		return errors.New("a reply to no call")
	}
	return read(h.Fault)
}

func (c *connection) close() {
	c.conn.Close()
	<-c.done
}

func (c *connection) broken() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// call sends a request, with a file if it is not nil, and waits for the reply.
func call[Reply, Request any](ctx context.Context, c *connection, m method, request Request, file *os.File) (Reply, error) {
	return startCall[Reply](c, m, request, file)(ctx)
}

// startCall sends a request, and returns a function that waits for its reply.
func startCall[Reply, Request any](c *connection, m method, request Request, file *os.File) (wait func(context.Context) (Reply, error)) {
	type answer struct {
		reply Reply
		err   error
	}
	answered := make(chan answer, 1)
	c.mu.Lock()
	c.lastCall++
	number := c.lastCall
	c.replies[number] = func(f *wireError) (err error) {
		var a answer
		if f != nil {
			a.err = f
		} else if err = c.decoder.Decode(&a.reply); err != nil {
			return err
		}
		answered <- a
		return nil
	}
	c.mu.Unlock()

	_ = send(c.wire, header{Method: m, Call: number}, &request, file) // which closes the connection if it fails
	return func(ctx context.Context) (Reply, error) {
		a := answer{err: errHungUp}
		select {
		case a = <-answered:
		case <-ctx.Done():
			a.err = ctx.Err()
		case <-c.done:
			if len(answered) > 0 {
				a = <-answered
			}
		}
		return a.reply, a.err
	}
}

// callForError is call for a reply that has no body.
func callForError[Request any](ctx context.Context, c *connection, m method, request Request) error {
	_, err := call[nothing](ctx, c, m, request, nil)
	return err
}

func (c *connection) act(command engine.Command) ([]engine.ID, error) {
	unknown, err := call[idList](context.Background(), c, methodAct, command, nil)
	return unknown.IDs, err
}

func (c *connection) settle(ctx context.Context, ids []engine.ID) error {
	return callForError(ctx, c, methodSettle, idList{ids})
}

func (c *connection) awaitHooks(ctx context.Context, ids []engine.ID) error {
	return callForError(ctx, c, methodAwaitHooks, idList{ids})
}

func (c *connection) loadLimits(ctx context.Context) error {
	return callForError(ctx, c, methodLoadLimits, nothing(true))
}

func (c *connection) list(ctx context.Context, ids []engine.ID) ([]engine.Status, error) {
	list, err := call[eventList](ctx, c, methodList, idList{ids}, nil)
	jobs := make([]engine.Status, len(list.Events))
	for i, event := range list.Events {
		jobs[i] = *event.Job
	}
	return jobs, err
}

func (c *connection) inspect() (inspect.Snapshot, error) {
	return call[inspect.Snapshot](context.Background(), c, methodInspect, nothing(true), nil)
}
