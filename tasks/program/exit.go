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
func explainExit(status syscall.WaitStatus, lastLine string) error {
	switch {
	case status.Signaled():
		return &exitError{statusSignalled + int(status.Signal()), fmt.Sprintf("ended by %s (%v)", unix.SignalName(status.Signal()), status.Signal())}
	case status.ExitStatus() == 0:
		return nil
	}
	reason := fmt.Sprint("exit status ", status.ExitStatus())
	if lastLine != "" {
		reason += ": " + lastLine
	}
	return &exitError{status.ExitStatus(), reason}
}
