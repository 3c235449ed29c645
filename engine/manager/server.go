package manager

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/socket"
)

const (
	// stallTimeout is how long a subscriber may leave its events unread. It is then
	// dropped, so that they do not pile up, and subscribes afresh when it reads again.
	stallTimeout = 30 * time.Second
	// closeTimeout is how long the last events and replies may keep the process.
	closeTimeout = 100 * time.Millisecond
	// mostEvents is the size of one message of events.
	mostEvents = 1000
	// commandPrefix begins the name of a socket that is not a queue's.
	commandPrefix = "command-"
)

// A server lets other processes watch and steer a runner's jobs and, in the queue, submit their own.
type server struct {
	runner     *runner
	closing    context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup
	listenOnce sync.Once
	listener   *socket.Listener // nil if it does not listen

	mu       sync.Mutex
	clients  int // connections, other than subscriptions
	arrivals int // clients ever
	refusing bool
	left     chan struct{} // receives when a client has
}

func newServer(r *runner, listener *socket.Listener) *server {
	s := &server{runner: r, listener: listener, left: make(chan struct{}, 1)}
	s.closing, s.stop = context.WithCancel(context.Background())
	return s
}

// socket starts to serve, the first time, and returns the socket's path. If it
// cannot, that is empty, and others see the jobs as they were last saved.
func (s *server) socket() string {
	s.listenOnce.Do(func() {
		if s.listener == nil {
			s.listener, _ = socket.Listen(commandPrefix + rand.Text()[:16])
		}
		if s.listener != nil {
			s.goroutines.Go(s.accept)
			s.goroutines.Go(func() { sweepSockets(filepath.Dir(s.listener.Path)) })
		}
	})
	if s.listener == nil {
		return ""
	}
	return s.listener.Path
}

func (s *server) accept() {
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, most likely
			time.Sleep(closeTimeout)
		case s.admit():
			s.goroutines.Go(func() { s.serve(conn) })
		default:
			conn.Close()
		}
	}
}

func (s *server) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.refusing {
		s.clients, s.arrivals = s.clients+1, s.arrivals+1
	}
	return !s.refusing
}

func (s *server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients--
	select {
	case s.left <- struct{}{}:
	default:
	}
}

func (s *server) close() {
	s.listenOnce.Do(func() {})
	if s.listener != nil {
		s.listener.Close()
	}
	s.stop()
	s.goroutines.Wait()
}

// sweepSockets removes those of commands that were killed.
func sweepSockets(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), commandPrefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute { // it may be about to listen
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if conn, err := socket.Dial(path); err == nil {
			conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			os.Remove(path)
		}
	}
}

// A serverConn is the server's side of one connection.
type serverConn struct {
	*server
	*wire
	ctx      context.Context // ends with the connection
	session  *session        // nil until it is opened
	handlers sync.WaitGroup
	echoes   chan struct{}
	leave    func()
}

func (s *server) serve(conn *net.UnixConn) {
	ctx, cancel := context.WithCancel(context.Background())
	c := &serverConn{server: s, wire: newWire(conn), ctx: ctx, echoes: make(chan struct{}, 1), leave: sync.OnceFunc(s.leave)}
	defer context.AfterFunc(s.closing, func() { _ = conn.SetDeadline(time.Now().Add(closeTimeout)); _ = conn.CloseRead() })()
	for err := c.greet(); err == nil; {
		err = c.receive()
	}
	if s.closing.Err() == nil {
		conn.Close()
	}
	cancel()
	c.handlers.Wait()
	conn.Close()
	for _, file := range c.files {
		file.Close()
	}
	if c.session != nil {
		c.session.release(1)
	}
	c.leave()
}

// handle reads a request's body and answers it: before the next is read if inTurn, else whenever it is ready.
func handle[Request, Reply any](c *serverConn, h header, inTurn bool, answer func(Request) (Reply, error)) error {
	var request Request
	if err := c.decoder.Decode(&request); err != nil {
		return err
	}
	respond := func() {
		reply, err := answer(request)
		body := &reply
		if h.Fault = toFault(err); err != nil {
			body = nil
		}
		_ = send(c.wire, h, body, nil) // the reader finds that the connection has ended
	}
	if inTurn {
		respond()
	} else {
		c.handlers.Go(respond)
	}
	return nil
}

func (c *serverConn) receive() error {
	var h header
	if err := c.decoder.Decode(&h); err != nil {
		return err
	}
	r := c.runner
	if c.session == nil && slices.Contains([]method{methodSubmit, methodResume, methodInterrupt}, h.Method) {
		return errors.New("no command is open")
	}
	switch h.Method {
	case methodPing:
		c.echoes <- struct{}{}
		return nil
	case methodOpen:
		return handle(c, h, true, c.open)
	case methodSubmit:
		var stdin *os.File
		if len(c.files) > 0 {
			stdin, c.files = c.files[0], c.files[1:]
		}
		return handle(c, h, false, func(request submitRequest) (Receipt, error) { return c.submit(request, stdin) })
	case methodResume:
		return handle(c, h, false, func(request Resumption) (reply resumeReply, _ error) {
			var faults []error
			reply.Started, faults = c.session.resume(request)
			for _, err := range faults {
				reply.Faults = append(reply.Faults, toFault(err))
			}
			return reply, nil
		})
	case methodInterrupt:
		return handle(c, h, false, func(nothing) (nothing, error) { return true, c.session.interrupt() })
	case methodAct:
		return handle(c, h, true, func(command engine.Command) (idList, error) { return idList{r.apply(command)}, nil })
	case methodSettle:
		return handle(c, h, false, func(list idList) (nothing, error) { return true, r.settle(c.ctx, list.IDs) })
	case methodAwaitHooks:
		return handle(c, h, false, func(list idList) (nothing, error) { return true, r.awaitHooks(c.ctx, list.IDs) })
	case methodList:
		return handle(c, h, false, func(list idList) (eventList, error) {
			jobs := r.engine.Lookup(list.IDs)
			events := make([]engine.Event, len(jobs))
			for i := range jobs {
				events[i] = engine.Event{Type: engine.StateChanged, Job: &jobs[i]}
			}
			return toEventList(events), nil
		})
	case methodInspect:
		session := c.session
		return handle(c, h, false, func(nothing) (inspect.Snapshot, error) {
			if session != nil {
				return session.inspect()
			}
			return r.engine.Inspect(), nil
		})
	case methodLoadLimits:
		return handle(c, h, false, func(nothing) (nothing, error) { return true, r.loadLimits() })
	case methodLendCores:
		return handle(c, h, true, func(list idList) (nothing, error) {
			for _, id := range list.IDs {
				context.AfterFunc(c.ctx, r.engine.LendCores(id))
			}
			return true, nil
		})
	case methodSubscribe:
		c.leave()
		c.handlers.Go(c.stream)
		return c.decoder.Decode(new(nothing))
	}
	return errOtherVersion
}

func (c *serverConn) open(request openRequest) (_ nothing, err error) {
	if !c.runner.queue || c.session != nil {
		return false, errors.New("this process takes no jobs")
	}
	notice := func(text string) {
		// A client that has stopped reading must hold up nobody. The connection's end ends this.
		go func() { _ = send[nothing](c.wire, header{Method: methodNotice, Notice: text}, nil, nil) }()
	}
	if c.session, err = c.runner.open(request.Command, request.Tag, notice); err != nil {
		return false, err
	}
	return true, nil
}

func (c *serverConn) submit(request submitRequest, stdin *os.File) (receipt Receipt, err error) {
	var confirm func() error
	if request.HasStdin {
		if stdin == nil {
			return receipt, errors.New("the queue has too many open files to take the job's standard input")
		}
		defer func() {
			if err != nil {
				stdin.Close()
			}
		}()
		confirm = c.ping // an input that ended because the user gave up is not whole
	}
	conserveMemory(len(request.Lines))
	specs := make([]engine.Spec, len(request.Lines))
	for i, line := range request.Lines {
		origin := c.session.origin
		origin.Dir, origin.Stdin = line.Dir, stdin
		if specs[i], err = c.runner.jobs.Catalogue.Parse(line.Line, origin); err != nil {
			return receipt, &engine.SpecError{Index: i, Err: err}
		}
		if specs[i].Force, specs[i].At = line.Force, line.At; line.NoAfter {
			specs[i].After = nil
		}
	}
	submission := Submission{Specs: specs, Again: request.Again, FromFile: request.FromFile, OnEnd: request.OnEnd, MustStore: request.MustStore, Stdin: stdin}
	return c.session.submitIf(submission, confirm)
}

// ping returns nil once the client has shown that it is still there.
func (c *serverConn) ping() error {
	_ = send[nothing](c.wire, header{Method: methodPing}, nil, nil)
	select {
	case <-c.echoes:
		return nil
	case <-c.ctx.Done():
	case <-time.After(answerTimeout):
	}
	return errors.New("the command that submitted it does not answer")
}

// stream sends the engine's events until either side ends.
func (c *serverConn) stream() {
	defer c.conn.Close()
	events, more := c.runner.engine.SubscribeInParts(engine.Latest, mostEvents)
	defer events.Close()
	batch, err := events.Poll()
	for first := true; err == nil; first = false {
		for ; err == nil && (first || len(batch) > 0); first = false {
			part := batch[:min(len(batch), mostEvents)]
			if c.closing.Err() == nil {
				_ = c.conn.SetWriteDeadline(time.Now().Add(stallTimeout))
			}
			err = send(c.wire, header{Method: methodSubscribe}, new(toEventList(part)), nil)
			clear(part)
			batch = batch[len(part):]
		}
		if err != nil {
			return
		}
		if more() {
			batch, err = events.Poll()
		} else if batch, err = events.Next(c.ctx); c.ctx.Err() != nil && err != nil && c.closing.Err() != nil {
			batch, err = events.Poll() // the last ones
		}
	}
}
