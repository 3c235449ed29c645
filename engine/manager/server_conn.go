package manager

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
)

// A serverConn is the server's side of one connection.
type serverConn struct {
	*server
	*wire
	ctx      context.Context // ends with the connection
	session  *session        // nil until it is opened
	handlers sync.WaitGroup
	pongs    chan struct{}
	uncount  func() // takes it out of the server's clients, once
}

func (s *server) serve(conn *net.UnixConn) {
	ctx, cancel := context.WithCancel(context.Background())
	c := &serverConn{server: s, wire: newWire(conn), ctx: ctx, pongs: make(chan struct{}, 1), uncount: sync.OnceFunc(s.removeClient)}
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
	c.uncount()
}

// handle reads a request's body and answers it. With inOrder it answers before the next
// request is read, and otherwise on a goroutine of its own.
func handle[Request, Reply any](c *serverConn, h header, inOrder bool, answer func(Request) (Reply, error)) error {
	var request Request
	if err := c.decoder.Decode(&request); err != nil {
		return err
	}
	respond := func() {
		reply, err := answer(request)
		body := &reply
		if h.Fault = toWireError(err); err != nil {
			body = nil
		}
		_ = send(c.wire, h, body, nil) // the reader finds that the connection has ended
	}
	if inOrder {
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
		select {
		case c.pongs <- struct{}{}:
		default: // no ping awaits it
		}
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
			var errs []error
			reply.Started, errs = c.session.resume(request)
			for _, err := range errs {
				reply.Faults = append(reply.Faults, toWireError(err))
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
		return handle(c, h, false, func(list idList) (nothing, error) { return true, r.awaitHooks(c.ctx, list.IDs, c.sendNotice) })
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
		c.uncount()
		c.handlers.Go(c.stream)
		return c.decoder.Decode(new(nothing))
	}
	return errOtherVersion
}

func (c *serverConn) open(request openRequest) (_ nothing, err error) {
	if !c.runner.queue || c.session != nil {
		return false, errors.New("this process takes no jobs")
	}
	if c.session, err = c.runner.open(request.Command, request.Tag, c.sendNotices()); err != nil {
		return false, err
	}
	c.session.origin.PID = request.PID
	return true, nil
}

// sendNotice blocks while the client does not read.
func (c *serverConn) sendNotice(text string) {
	_ = send[nothing](c.wire, header{Method: methodNotice, Notice: text}, nil, nil) // the reader finds that the connection has ended
}

// sendNotices returns a function that sends the client a notice, in order, and never blocks.
// It drops notices if the client is far behind, or has gone while its jobs run on.
func (c *serverConn) sendNotices() (notice func(string)) {
	const maxUnsent = 256
	unsent := make(chan string, maxUnsent)
	c.handlers.Go(func() {
		for c.ctx.Err() == nil || len(unsent) > 0 {
			select {
			case text := <-unsent:
				c.sendNotice(text)
			case <-c.ctx.Done():
			}
		}
	})
	return func(text string) {
		select {
		case unsent <- text:
		default:
		}
	}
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
	}
	// An input that ended because the user gave up is not whole.
	if request.HasStdin || slices.ContainsFunc(request.Lines, func(l submittedLine) bool { return strings.Contains(l.Line, "/fd/") }) {
		confirm = c.ping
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
	case <-c.pongs:
		return nil
	case <-c.ctx.Done():
	case <-time.After(answerTimeout):
	}
	return errors.New("the command that submitted it does not answer")
}

// stream sends the engine's events until either side ends.
func (c *serverConn) stream() {
	defer c.conn.Close()
	events, more := c.runner.engine.SubscribeInParts(engine.Latest, maxEventsPerMessage)
	defer events.Close()
	var pace messagePace
	batch, err := events.Poll()
	for first := true; err == nil; first = false {
		for ; err == nil && (first || len(batch) > 0); first = false { // the first message is sent even if it is empty
			part := batch[:min(len(batch), maxEventsPerMessage)]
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
			continue
		}
		pace.wait()
		if batch, err = events.Next(c.ctx); c.ctx.Err() != nil && err != nil && c.closing.Err() != nil {
			batch, err = events.Poll() // the last ones
		}
	}
}

// A messagePace lets a burst of messages go at once, and then spaces them out. While
// thousands of jobs end each second, a message for each would cost a tenth of their time.
type messagePace struct{ next time.Time }

func (p *messagePace) wait() {
	const period, burst = 5 * time.Millisecond, 16
	if earliest := time.Now().Add(-burst * period); p.next.Before(earliest) {
		p.next = earliest
	}
	p.next = p.next.Add(period)
	time.Sleep(time.Until(p.next))
}
