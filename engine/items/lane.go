package items

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/quern-tui/quern/engine"
)

// An executor is an [Executor] with the count of its lanes, under the run's mutex.
type executor struct {
	Executor
	lanes, busy int
}

// A lane is a goroutine that runs one item after another.
type lane struct {
	Item
	run      *run
	executor *executor
	place    Place // of the present item, if it needs one
}

// addLane needs the mutex.
func (r *run) addLane(e *executor) {
	l := &lane{run: r, executor: e}
	l.Lane, l.paused = e.lanes, r.paused
	l.ctx, l.cancel = context.WithCancelCause(r.ctx)
	e.lanes++
	r.lanes = append(r.lanes, l)
	r.goroutines.Go(l.serve)
}

// A PanicError is the error of an item that panicked.
type PanicError struct{ Message, Stack string }

func (e *PanicError) Error() string { return "panic: " + e.Message }

// serve recovers once for the lane, not once for each item, which would double the cost of a trivial one.
func (l *lane) serve() {
	inItem := false
	defer func() {
		if !inItem {
			return
		}
		err := errors.New("it ended its goroutine without returning")
		if value := recover(); value != nil {
			err = &PanicError{Message: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
		l.end(err)
		l.run.goroutines.Go(l.serve)
	}()
	for l.next() {
		var err error
		if inItem = true; l.place != nil {
			err = l.place.Run(&l.Item)
		} else {
			err = l.executor.Run(&l.Item)
		}
		if err != nil {
			_ = err.Error() // if that panics, as for a nil pointer, it is still the item's panic
		}
		inItem = false
		l.end(err)
	}
}

// next counts the lane's last item, if any, and waits for another. It returns false once the run is over.
func (l *lane) next() bool {
	r := l.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if l.running {
		r.settle(l)
	}
	for {
		for !r.over && !r.canStart() {
			r.changed.Wait()
		}
		if r.over {
			return false
		}
		if l.executor.Reserve == nil || l.reserve() {
			r.start(l)
			return true
		}
	}
}

// reserve lets go of the mutex while it waits. It keeps the place only if an item can still start.
func (l *lane) reserve() bool {
	r := l.run
	r.mu.Unlock()
	place, err := l.executor.Reserve(r.ctx)
	r.mu.Lock()
	switch {
	case err != nil:
		r.abort(err)
		return false
	case r.over || !r.canStart():
		r.mu.Unlock()
		place.Release()
		r.mu.Lock()
		return false
	}
	l.place = place
	return true
}

// end makes the outcome of the lane's item, and has it recorded.
func (l *lane) end(err error) {
	r, o := l.run, &l.outcome
	o.Index, o.State, o.Duration, o.Err = l.Index, Done, max(r.clock.Elapsed()-l.started, 0), nil
	if o.Returned = err; err != nil {
		o.State, o.Err = l.classify(err)
		l.Reason = o.Err.Error()
		var exit interface{ ExitCode() int }
		if errors.As(o.Err, &exit) {
			l.ExitCode, l.Exited = exit.ExitCode(), true
		}
		if o.State != Failed {
			l.Exited = false
		}
		if o.State == Cancelled || o.State == Interrupted {
			l.Reason = ""
		}
	}
	o.Details, l.Details = l.Details, Details{}
	if o.State == Waiting {
		o.Reason = "to run again: " + o.Reason
	} else if o.State == Failed && l.retried < r.Retries {
		o.State = Waiting
		o.Reason = fmt.Sprintf("to retry (%d of %d): %s", l.retried+1, r.Retries, o.Reason)
	}
	r.record(o)
	if o.State == Failed && r.FailFast {
		r.stopEarly() // before the place can go to another item
	}
	if l.place != nil {
		l.place.Release()
		l.place = nil
	}
}

var errCancelled = errors.New("cancelled")

type timeoutError time.Duration

func (e timeoutError) Error() string { return "timed out after " + time.Duration(e).String() }

func (l *lane) classify(err error) (State, error) {
	switch cause := context.Cause(l.ctx); cause.(type) { //nolint:errorlint // the very errors that were given to cancel
	case nil:
		if errors.Is(err, ErrNotRun) {
			return Waiting, err
		}
		return Failed, err
	case timeoutError:
		return Failed, cause
	default:
		if errors.Is(cause, errCancelled) {
			return Cancelled, cause
		}
		return Interrupted, engine.ErrStopped
	}
}
