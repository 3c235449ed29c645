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

// failed marks an error that the input did not cause, and passes nil on. A broken pipe ends the
// command quietly, as SIGPIPE would.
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

// split returns the errors that err joins, or else err alone, or nothing for nil.
func split(err error) (errs []error) {
	if err == nil {
		return nil
	}
	// An error with several %w also unwraps to a list, but is one line.
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || !strings.Contains(err.Error(), "\n") {
		return []error{err}
	}
	for _, each := range joined.Unwrap() {
		errs = append(errs, split(each)...)
	}
	return errs
}

// printError prints a line for each error that err joins.
func (p *program) printError(err error) {
	for _, each := range split(err) {
		p.printNotice(each.Error())
	}
}

// maxErrors is how many jobs an error names.
const maxErrors = 20

// explain adds to an error about jobs, or each of several, what the user can do next.
func (p *program) explain(err error) error {
	errs := split(err)
	for i := range errs {
		errs[i] = p.explainOne(errs[i])
	}
	return errors.Join(errs...)
}

func (p *program) explainOne(err error) error {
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
