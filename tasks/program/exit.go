package program

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// Exit statuses, as shells have them.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128 // plus the signal
)

// An exitError is a failure with an exit status.
type exitError struct {
	status int
	reason string
}

func (e *exitError) Error() string { return e.reason }

// ExitCode becomes the job's.
func (e *exitError) ExitCode() int { return e.status }

// explainExit returns the error of a program that has ended, if it failed. Its last line is usually the cause.
func explainExit(status syscall.WaitStatus, lastLine string, outOfMemory func() bool) error {
	code := status.ExitStatus()
	if status.Signaled() {
		code = statusSignalled + int(status.Signal())
	}
	// A shell gives the signal that ended its command as a status, after a notice that says no more than that.
	switch signal := syscall.Signal(code - statusSignalled); {
	case code == 0:
		return nil
	case signal == syscall.SIGKILL && outOfMemory():
		return &exitError{code, "out of memory: the kernel killed it with SIGKILL"}
	case signal == syscall.SIGKILL:
		return &exitError{code, "killed by SIGKILL"}
	case status.Signaled(), signal == syscall.SIGSEGV, signal == syscall.SIGBUS, signal == syscall.SIGILL, signal == syscall.SIGTERM:
		return &exitError{code, fmt.Sprintf("ended by %s (%v)", unix.SignalName(signal), signal)}
	case lastLine == "":
		return &exitError{code, fmt.Sprint("exit status ", code)}
	}
	return &exitError{code, fmt.Sprintf("exit status %d: %s", code, lastLine)}
}
