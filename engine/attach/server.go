package attach

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine/socket"
)

const (
	// maxBacklog is how many pieces of output a viewer may fall behind before it misses some.
	maxBacklog = 256
	// closeTimeout is how long a viewer gets to take the last of the output.
	closeTimeout = time.Second
)

// A Terminal is a job's. Its methods may be called from any goroutine.
type Terminal interface {
	// Writer takes keys. It must not block once the server is being closed.
	io.Writer
	Resize(Size)
	// Recent is the latest output, which a new viewer sees first.
	Recent() string
}

// A Server is the job's side. Several people may be attached at once.
type Server struct {
	terminal   Terminal
	listener   *socket.Listener
	goroutines sync.WaitGroup

	mu      sync.Mutex
	viewers map[net.Conn]chan []byte // nil once it is closed
}

// Listen serves terminal on a new socket until Close.
func Listen(terminal Terminal) (*Server, error) {
	listener, err := socket.Listen("terminal-" + rand.Text()[:10])
	if err != nil {
		return nil, err
	}
	s := &Server{terminal: terminal, listener: listener, viewers: map[net.Conn]chan []byte{}}
	s.goroutines.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.goroutines.Go(func() { s.serve(conn) })
		}
	})
	return s, nil
}

// Path is what to give to [Dial].
func (s *Server) Path() string { return s.listener.Path }

func (s *Server) serve(conn net.Conn) {
	backlog := make(chan []byte, maxBacklog)
	s.mu.Lock()
	if s.viewers == nil {
		close(backlog)
	} else {
		s.viewers[conn] = backlog
	}
	s.mu.Unlock()

	s.goroutines.Go(func() {
		defer conn.Close()
		// The viewer is listed first, so output of this moment may come twice but is never lost.
		_, _ = conn.Write([]byte(s.terminal.Recent()))
		for output := range backlog {
			_, _ = conn.Write(output) // if the viewer has left, receive finds out
		}
	})
	receive(conn, s.terminal)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.viewers == nil {
		return
	}
	close(backlog)
	if delete(s.viewers, conn); len(s.viewers) == 0 {
		s.terminal.Resize(Size{})
	}
}

// Show sends output to all who are attached, without waiting, and reports whether anyone is.
func (s *Server) Show(output []byte) (attached bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, backlog := range s.viewers {
		select {
		case backlog <- bytes.Clone(output):
		default:
		}
	}
	return len(s.viewers) > 0
}

// Close sends the viewers what is left of the output, disconnects them, and waits for that.
func (s *Server) Close() {
	s.listener.Close()
	s.mu.Lock()
	for conn, backlog := range s.viewers {
		_ = conn.SetWriteDeadline(time.Now().Add(closeTimeout))
		close(backlog)
	}
	s.viewers = nil
	s.mu.Unlock()
	s.goroutines.Wait()
}
