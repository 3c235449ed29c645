package manager

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine/socket"
)

const (
	// stallTimeout is how long a subscriber may leave its events unread. It is then
	// dropped, so that they do not pile up, and subscribes afresh when it reads again.
	stallTimeout = 30 * time.Second
	// closeTimeout is how long the last events and replies may keep the process.
	closeTimeout = 100 * time.Millisecond
	// maxEventsPerMessage is the size of one message of events.
	maxEventsPerMessage = 1000
	// commandPrefix begins the name of a socket that is not a queue's.
	commandPrefix = "command-"
)

// A server lets other processes watch and control a runner's jobs and, in the queue, submit their own.
type server struct {
	runner     *runner
	closing    context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup
	listenOnce sync.Once
	listener   *socket.Listener // nil if it does not listen

	mu         sync.Mutex
	clients    int           // connections, other than subscriptions
	arrivals   int           // how many clients there have ever been
	refusing   bool          // it is about to exit, and takes no new client
	clientLeft chan struct{} // receives when a client has gone
}

func newServer(r *runner, listener *socket.Listener) *server {
	s := &server{runner: r, listener: listener, clientLeft: make(chan struct{}, 1)}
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
			s.goroutines.Go(func() { removeStaleSockets(filepath.Dir(s.listener.Path)) })
		}
	})
	if s.listener == nil {
		return ""
	}
	return s.listener.Path
}

func (s *server) accept() {
	for conn, err := s.listener.Accept(); err == nil; conn, err = s.listener.Accept() {
		if s.addClient() {
			s.goroutines.Go(func() { s.serve(conn) })
		} else {
			conn.Close()
		}
	}
}

func (s *server) addClient() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.refusing {
		s.clients, s.arrivals = s.clients+1, s.arrivals+1
	}
	return !s.refusing
}

func (s *server) removeClient() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients--
	select {
	case s.clientLeft <- struct{}{}:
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

// removeStaleSockets removes the sockets of commands that were killed.
func removeStaleSockets(dir string) {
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
