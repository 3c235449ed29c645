package app

import (
	"errors"
	"fmt"
	"syscall"
)

// Exit statuses.
const (
	statusFailed = 1
	statusUsage  = 2
	statusSignal = 128 // plus the signal's number
)

// An exitError ends a command with a status. Any other error is bad usage,
// and is followed by a pointer to the help.
type exitError struct {
	status int
	cause  error
	told   bool // the user knows the cause already
}

func (e *exitError) Error() string {
	switch {
	case e.cause != nil:
		return e.cause.Error()
	case e.status > statusSignal:
		return fmt.Sprintf("stopped by signal %d", e.status-statusSignal)
	}
	return "not every job is done"
}

func (e *exitError) Unwrap() error { return e.cause }

// refused marks input that is well formed but cannot be acted on.
func refused(err error) error { return &exitError{status: statusUsage, cause: err} }

// failed marks an error, if there is one, that is no fault of the input.
// A reader that has gone away ends the command as quietly as SIGPIPE would.
func failed(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EPIPE):
		return signalled(syscall.SIGPIPE)
	}
	return &exitError{status: statusFailed, cause: err}
}

func signalled(signal syscall.Signal) error { return &exitError{status: statusSignal + int(signal)} }
