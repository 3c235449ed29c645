package cluster

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A watchdog is a process that kills a worker's programs when their leases run
// out, which a worker that is frozen cannot do. It is told of them in lines of
// a session ID and the Unix time in nanoseconds at which to kill it, or 0 for never.
//
// A nil watchdog does nothing.
type watchdog struct {
	cmd  *exec.Cmd
	pipe *os.File
	err  atomic.Pointer[error] // why it could not be told something
}

func startWatchdog(cmd *exec.Cmd) (*watchdog, error) {
	if cmd == nil {
		return nil, nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	defer theirs.Close()
	// In a session of its own, it is not stopped by a Ctrl-Z that stops the worker.
	cmd.Stdin, cmd.SysProcAttr = theirs, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	return &watchdog{cmd: cmd, pipe: ours}, nil
}

func (w *watchdog) killAt(session int, deadline time.Time) { w.send(session, deadline.UnixNano()) }
func (w *watchdog) forget(session int)                     { w.send(session, 0) }

func (w *watchdog) send(session int, deadline int64) {
	if w == nil || w.err.Load() != nil {
		return
	}
	_ = w.pipe.SetWriteDeadline(time.Now().Add(leaseTime())) // a pipe always takes one
	if _, err := fmt.Fprintln(w.pipe, session, deadline); err != nil {
		w.err.Store(&err)
	}
}

// check returns an error if the watchdog has gone.
func (w *watchdog) check() error {
	if w.forget(0); w == nil || w.err.Load() == nil {
		return nil
	}
	return fmt.Errorf("the worker's watchdog has gone (%w); restart the worker", *w.err.Load())
}

// close must follow the end of every program.
func (w *watchdog) close() {
	if w != nil {
		w.pipe.Close()
		_ = w.cmd.Process.Kill() // it may be stuck
		_ = w.cmd.Wait()
	}
}

// RunWatchdog is the body of [WorkerOptions.Watchdog]. It calls kill with each
// session whose time has come. When input ends, as it does if the worker is
// killed, it kills all that are left and returns.
func RunWatchdog(input io.Reader, kill func(session int)) {
	var mu sync.Mutex
	deadlines := map[int]int64{}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for lines := bufio.NewScanner(input); lines.Scan(); {
			var session int
			var deadline int64
			if _, err := fmt.Sscan(lines.Text(), &session, &deadline); err == nil {
				mu.Lock()
				if deadlines[session] = deadline; deadline == 0 {
					delete(deadlines, session)
				}
				mu.Unlock()
			}
		}
	}()

	var killing sync.WaitGroup
	defer killing.Wait()
	for last := false; !last; {
		select {
		case <-ended:
			last = true
		case <-time.After(heartbeatPeriod):
		}
		mu.Lock()
		for session, deadline := range deadlines {
			if last || time.Now().UnixNano() >= deadline {
				delete(deadlines, session)
				killing.Go(func() { kill(session) })
			}
		}
		mu.Unlock()
	}
}
