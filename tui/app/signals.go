package app

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"
)

// hangUpDelay is how long after SIGHUP the terminal may go. Some emulators send it first.
const hangUpDelay = 200 * time.Millisecond

// signals are those that a command catches.
type signals struct {
	stops, suspensions, pipes chan os.Signal
	// terminals says which of standard input, output, error and /dev/tty were terminals at the start.
	terminals [4]bool
}

// stopSignals end a command, except those that it was started to ignore, as under nohup.
func stopSignals() []os.Signal {
	return append(slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
}

// catchSignals starts to catch signals. Later calls do nothing.
func (s *session) catchSignals() {
	if s.signals != nil {
		return
	}
	c := &signals{stops: make(chan os.Signal, 4), suspensions: make(chan os.Signal, 1), pipes: make(chan os.Signal, 1), terminals: findTerminals()}
	signal.Notify(c.stops, stopSignals()...)
	signal.Notify(c.suspensions, syscall.SIGTSTP)
	// A broken pipe must be an error from the write, so that jobs are saved.
	// Ignoring SIGPIPE would do that too, but programs would inherit it.
	signal.Notify(c.pipes, syscall.SIGPIPE)
	s.signals = c
}

func (c *signals) release() {
	if c != nil {
		signal.Stop(c.stops)
		signal.Stop(c.suspensions)
		signal.Stop(c.pipes)
	}
}

func findTerminals() (found [4]bool) {
	for fd := range 3 {
		found[fd] = term.IsTerminal(fd) // one that has been hung up on is none
	}
	if fd, err := syscall.Open("/dev/tty", syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		found[3] = true
		syscall.Close(fd)
	}
	return found
}

// terminalIsGone reports whether a terminal that the command had is gone.
func (c *signals) terminalIsGone() bool { return findTerminals() != c.terminals }

// awaitTerminalLoss reports whether the terminal is gone, or goes within hangUpDelay.
func (c *signals) awaitTerminalLoss() bool {
	for deadline := time.Now().Add(hangUpDelay); c.terminals != [4]bool{}; time.Sleep(hangUpDelay / 10) {
		if c.terminalIsGone() {
			return true
		}
		if time.Now().After(deadline) {
			break
		}
	}
	return false
}
