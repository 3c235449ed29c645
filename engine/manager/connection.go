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
	replies  map[int]func(*fault) error // each reads one reply's body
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

func newConnection(w *wire, notice func(string)) *connection {
	c := &connection{wire: w, done: make(chan struct{}), replies: map[int]func(*fault) error{}}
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
	return begin[Reply](c, m, request, file)(ctx)
}

// begin is the first half of call, and returns the second.
func begin[Reply, Request any](c *connection, m method, request Request, file *os.File) (wait func(context.Context) (Reply, error)) {
	type answer struct {
		reply Reply
		err   error
	}
	answered := make(chan answer, 1)
	c.mu.Lock()
	c.lastCall++
	number := c.lastCall
	c.replies[number] = func(f *fault) (err error) {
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

// order is call for a reply that has nothing in it.
func order[Request any](ctx context.Context, c *connection, m method, request Request) error {
	_, err := call[nothing](ctx, c, m, request, nil)
	return err
}

func (c *connection) act(command engine.Command) ([]engine.ID, error) {
	unknown, err := call[idList](context.Background(), c, methodAct, command, nil)
	return unknown.IDs, err
}

func (c *connection) settle(ctx context.Context, ids []engine.ID) error {
	return order(ctx, c, methodSettle, idList{ids})
}

func (c *connection) awaitHooks(ctx context.Context, ids []engine.ID) error {
	return order(ctx, c, methodAwaitHooks, idList{ids})
}

func (c *connection) loadLimits(ctx context.Context) error {
	return order(ctx, c, methodLoadLimits, nothing(true))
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

// A remoteEvents is another process's events. A suspended process sends none.
type remoteEvents struct {
	*wire
	first []engine.Event               // those that came with the subscription
	known map[engine.ID]*engine.Status // for what the events leave out
}

// subscribe returns once the process has begun to keep its events.
func subscribe(ctx context.Context, path string) (eventSource, error) {
	w, err := dialWire(ctx, path)
	if err != nil {
		return nil, err
	}
	r := &remoteEvents{wire: w, known: map[engine.ID]*engine.Status{}}
	if err = send(w, header{Method: methodSubscribe}, new(nothing), nil); err == nil {
		r.first, err = r.Next(ctx)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *remoteEvents) Next(ctx context.Context) ([]engine.Event, error) {
	if first := r.first; len(first) > 0 {
		r.first = nil
		return first, nil
	}
	defer context.AfterFunc(ctx, r.Close)()
	var h header
	var list eventList
	if err := errors.Join(r.decoder.Decode(&h), r.decoder.Decode(&list)); err != nil {
		return nil, err
	}
	for _, event := range list.Events {
		switch job := event.Job; event.Type {
		case engine.StateChanged:
			r.known[job.ID] = job
		case engine.Progressed:
			if known := r.known[job.ID]; known != nil {
				job.Line, job.Dir, r.known[job.ID] = known.Line, known.Dir, job
			}
		case engine.Released, engine.Removed:
			delete(r.known, job.ID)
		}
	}
	return list.Events, nil
}

func (r *remoteEvents) Close() { r.conn.Close() }
