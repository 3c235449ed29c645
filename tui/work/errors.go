package work

import (
	"context"
	"fmt"
	"strings"

	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/format"
)

const (
	// maxListed is how many errors a message lists. All can be unwrapped.
	maxListed = 10
	// maxDescription is how many characters of an item an error shows.
	maxDescription = 200
)

// The causes of a stop. Both match [context.Canceled].
var (
	ErrCancelled   error = stopError("cancelled")   // by the job's key
	ErrInterrupted error = stopError("interrupted") // by Ctrl-C
)

type stopError string

func (e stopError) Error() string { return string(e) }
func (e stopError) Unwrap() error { return context.Canceled }

// An ItemError is the failure of one item of [Each] or [Map].
type ItemError struct {
	Job   string
	Index int    // in the slice
	Item  string // as fmt prints it, shortened and safe to print
	Err   error
}

func (e *ItemError) Error() string { return e.Job + " " + e.Item + ": " + e.Err.Error() }
func (e *ItemError) Unwrap() error { return e.Err }

// A PanicError is the error of a function that panicked.
type PanicError = items.PanicError

func describe[T any](item T) string {
	return printable.Text(fmt.Sprintf("%.*s", maxDescription, fmt.Sprint(item)))
}

// joined is errors.Join with a message that stays short.
type joined []error

func join(errs []error) error {
	if len(errs) == 0 {
		return nil
	}
	return joined(errs)
}

func (errs joined) Unwrap() []error { return errs }

func (errs joined) Error() string {
	var lines []string
	for _, err := range errs[:min(len(errs), maxListed)] {
		lines = append(lines, err.Error())
	}
	if more := len(errs) - maxListed; more > 0 {
		lines = append(lines, "and "+format.Count(more)+" more")
	}
	return strings.Join(lines, "\n")
}
