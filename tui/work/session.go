package work

import (
	"os"
	"os/signal"
	"sync"

	"github.com/quern-tui/quern/tui/work/internal/display"
)

// A session is shared by all the jobs that run at the same time. It has the display, and handles
// Ctrl-C.
type session struct {
	users   int // guarded by current
	display *display.Display
	signals chan os.Signal
	ended   chan struct{}
	watcher sync.WaitGroup

	mu          sync.Mutex
	jobs        map[*job]bool
	interrupted bool
}

// current is the process's session, as it has one standard error.
var current struct {
	sync.Mutex
	*session
}

// joinSession returns the session, begun if need be. Each call needs one of leave.
func joinSession() *session {
	current.Lock()
	defer current.Unlock()
	if current.session == nil {
		s := &session{display: display.Open(os.Stderr), signals: make(chan os.Signal, 1), ended: make(chan struct{}), jobs: map[*job]bool{}}
		if !signal.Ignored(os.Interrupt) { // as it is for a script's background commands
			signal.Notify(s.signals, os.Interrupt)
		}
		s.watcher.Go(s.awaitInterrupt)
		current.session = s
	}
	current.users++
	return current.session
}

// leave reports whether there has been a Ctrl-C.
func (s *session) leave() (interrupted bool) {
	current.Lock()
	defer current.Unlock()
	if s.users--; s.users == 0 {
		close(s.ended)
		s.watcher.Wait()
		s.display.Close()
		current.session = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.interrupted
}

func (s *session) awaitInterrupt() {
	var received os.Signal
	select {
	case received = <-s.signals:
	case <-s.ended:
	}
	signal.Stop(s.signals) // so a second one has its usual effect
	if received == nil && len(s.signals) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupted = true
	for j := range s.jobs {
		j.cancel(ErrInterrupted)
	}
}

func (s *session) add(j *job) {
	s.mu.Lock()
	if s.jobs[j] = true; s.interrupted {
		j.cancel(ErrInterrupted)
	}
	s.mu.Unlock()
	s.display.Add(j)
}

func (s *session) remove(j *job, last display.Row) {
	s.mu.Lock()
	delete(s.jobs, j)
	s.mu.Unlock()
	s.display.Remove(j, last)
}
