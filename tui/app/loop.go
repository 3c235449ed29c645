package app

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

// viewTimeout is how long a view gets to finish after a signal, once the jobs are saved.
const viewTimeout = time.Second

// A view shows a session's jobs. A write to a terminal or a pipe may block for ever, so views run on
// goroutines that the main loop need not wait for.
type view struct {
	// show returns once the jobs have stopped and their results are printed, or on an error.
	show func() error
	// staysOpen keeps the session open when no job is alive.
	staysOpen bool
	// suspend, if set, answers SIGTSTP in place of [session.suspend].
	suspend func()
	// abandon, if set, restores the terminal without blocking when show does not return in time.
	abandon func()
}

// run is the main loop of a command whose jobs have started. The error is nil
// only if those that it named are all done, or were left in the queue.
//
// The first signal stops and saves the jobs, and then gives the view viewTimeout.
// A second kills the programs that are slow to stop. A third stops waiting for the jobs.
func (s *session) run(v view, named []engine.ID) error {
	s.catchSignals()
	if !v.staysOpen {
		go s.quitWhenIdle()
	}
	context.AfterFunc(s.quitting, s.stopJobs)
	shown := make(chan error, 1)
	go func() {
		defer s.quit()
		shown <- v.show()
	}()
	if v.suspend == nil {
		v.suspend = func() { s.suspend(nil) }
	}

	var caught os.Signal
	var viewErr error
	var repeats int
	var timeout <-chan time.Time
	for stopped := s.stopped; stopped != nil || shown != nil; {
		select {
		case <-s.signals.suspensions:
			v.suspend()
		case sig := <-s.signals.stops:
			if sig == syscall.SIGHUP && s.signals.awaitTerminalLoss() {
				s.loseTerminal()
				continue
			}
			if s.quitting.Err() != nil && sig != syscall.SIGHUP { // a hang-up often comes twice
				repeats++
				s.killJobs()
			}
			if caught == nil {
				caught = sig
			}
			s.quit()
			if repeats > 1 && stopped != nil {
				s.abandoned, stopped = true, nil
			}
		case <-stopped:
			stopped = nil
		case viewErr = <-shown:
			shown = nil
		case <-timeout:
			shown = nil
			if v.abandon != nil {
				v.abandon()
			}
		}
		if (caught != nil || s.terminalLost.Load()) && stopped == nil && timeout == nil {
			timeout = time.After(viewTimeout)
		}
	}

	switch {
	case caught != nil:
		return signalled(caught.(syscall.Signal))
	case s.terminalLost.Load() && s.isLeaving():
		return signalled(syscall.SIGHUP)
	case viewErr != nil:
		return failed(viewErr)
	}
	return s.outcome(named)
}

// quitWhenIdle is for jobs that run in this process. It returns at the latest when they are stopped.
func (s *session) quitWhenIdle() {
	_ = s.local.Wait(s.quitting)
	s.quit()
}

// loseTerminal lets the jobs go on: in the queue, or else here until they end.
func (s *session) loseTerminal() {
	switch {
	case s.terminalLost.Swap(true):
	case s.local == nil:
		s.leave()
	default:
		go s.quitWhenIdle()
	}
}

// suspend freezes any jobs of this process and stops it until it is continued.
// If tidy is not nil, it gets a moment to hand the terminal back first.
func (s *session) suspend(restore func()) {
	if !terminal.HasJobControl() {
		return
	}
	if s.local != nil {
		defer s.local.Suspend()()
	}
	if restore != nil {
		restored := make(chan struct{})
		go func() { restore(); close(restored) }()
		select {
		case <-restored:
		case <-time.After(viewTimeout):
		}
	}
	terminal.StopProcess()
}

// isTerminalLoss reports whether a write failed because the terminal is gone. A pipe's reader may have
// gone with it.
func (s *session) isTerminalLoss(err error) bool {
	if (errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EPIPE)) && !s.terminalLost.Load() && s.signals.terminalIsGone() {
		s.loseTerminal()
	}
	return s.terminalLost.Load()
}
