package app

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/store"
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
	status   int
	cause    error
	reported bool // the user knows the cause already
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

// printError prints an error, or each of several that were joined. Nil prints nothing.
func (p *program) printError(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && strings.Contains(err.Error(), "\n") && len(joined.Unwrap()) > 0 {
		for _, each := range joined.Unwrap() {
			p.printError(each)
		}
	} else if err != nil {
		p.printNotice(err.Error())
	}
}

// maxErrors is how many jobs an error names.
const maxErrors = 20

// explain adds to an error about jobs, or each of several, what the user can do next.
func (p *program) explain(err error) error {
	if several, ok := err.(interface{ Unwrap() []error }); ok && strings.Contains(err.Error(), "\n") {
		var explained []error
		for _, each := range several.Unwrap() {
			explained = append(explained, p.explain(each))
		}
		return errors.Join(explained...)
	}
	if changed, ok := errors.AsType[*manager.EnvError](err); ok && len(changed.Missing) > 0 {
		return fmt.Errorf("%w; set what it needs, or add --accept-env to go on without", err)
	} else if ok {
		return fmt.Errorf("%w; restore that, or add --accept-env", err)
	}
	if held, ok := errors.AsType[*store.HeldError](err); ok && held.Holder.Remote() {
		return fmt.Errorf("%w; stop it there, or wait until that machine has been silent for %.0f minutes", err, store.SilenceLimit.Minutes())
	} else if ok {
		return fmt.Errorf("%w; '%s' shows it, and it must stop first", err, p.Name)
	}
	return err
}
