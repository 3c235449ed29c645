package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/printable"
)

// A job is one call of Each, Map or Group.Go. It has an engine of its own,
// which pauses it and works out its progress and time left.
type job struct {
	name         string
	total, width int
	failFast     bool
	do           func(ctx context.Context, index int) error
	describe     func(index int) string // nil for a group's function, which has no items
	skip         func(index int) bool   // nil unless it is resumable
	completed    func(index int)        // likewise

	ctx     context.Context
	cancel  context.CancelCauseFunc
	session *session
	engine  *engine.Engine
	id      engine.ID
	nested  bool

	mu               sync.Mutex
	values           engine.Values
	failures         []*ItemError // in the order that they came
	panicked         bool
	failedBeforeStop int // of the failures, those that came before any stop
}

func (j *job) run(ctx context.Context) error {
	j.begin(ctx)
	return j.finish()
}

// begin starts the job and shows it. finish must follow.
func (j *job) begin(ctx context.Context) {
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	j.nested = callOf(ctx) != nil
	j.engine = engine.New(engine.Options{Memory: math.MaxUint64})
	ids, _ := j.engine.Add(engine.Spec{Name: j.name, Task: j}) // it cannot refuse this Spec
	j.id = ids[0]
	j.session = joinSession()
	j.session.add(j)
	j.engine.Do(engine.Start, j.id)
}

func (j *job) finish() error {
	_ = j.engine.Wait(context.Background()) // a stop reaches the job through its own context
	j.engine.Close()
	last := j.Row()
	j.session.remove(j, last)
	interrupted := j.session.leave()
	if interrupted { // the program must learn of it, even if every function went on to its end
		j.cancel(ErrInterrupted)
	}
	defer j.cancel(nil)

	var errs []error
	if state := last.Status.State; state == engine.Cancelled || state == engine.Interrupted || interrupted {
		errs = append(errs, fmt.Errorf("%s: %w", j.name, j.stopCause()))
	}
	slices.SortFunc(j.failures, func(a, b *ItemError) int { return cmp.Compare(a.Index, b.Index) })
	for _, failure := range j.failures {
		if j.describe == nil {
			errs = append(errs, fmt.Errorf("%s: %w", j.name, failure.Err))
		} else {
			errs = append(errs, failure)
		}
	}
	if len(errs) == 0 && last.Status.State != engine.Done {
		return fmt.Errorf("%s: %w", j.name, last.Status.Err)
	}
	return join(errs)
}

// stopCause returns an error that matches both the context's error and its cause.
func (j *job) stopCause() error {
	cause := context.Cause(j.ctx)
	if errors.Is(cause, j.ctx.Err()) {
		return cause
	}
	return fmt.Errorf("%w: %w", j.ctx.Err(), cause)
}

// Needs implements [engine.Demanding]. The functions take no slot, so Limit alone bounds them.
func (j *job) Needs(engine.Limits) engine.Needs { return engine.Needs{External: true} }

// Run implements [engine.Task].
func (j *job) Run(w *engine.Worker) error {
	// Each lane keeps its context from item to item, so an item allocates nothing.
	contexts := make([]context.Context, min(j.width, j.total))
	return items.Runner{
		Total: j.total, Skip: j.skip, FailFast: j.failFast, Ended: j.ended,
		Executors: []items.Executor{{Width: len(contexts), Run: func(item *items.Item) error {
			if contexts[item.Lane] == nil {
				contexts[item.Lane] = context.WithValue(item.Context(), callKey{}, &call{j, item})
			}
			return j.do(contexts[item.Lane], item.Index)
		}}},
	}.RunContext(j.ctx, w)
}

func (j *job) ended(o *items.Outcome) error {
	switch err := o.Returned; {
	case err == nil:
		if j.completed != nil {
			j.completed(o.Index)
		}
	case isOnly(err, j.ctx.Err(), context.Cause(j.ctx)), o.State == items.Interrupted && isOnly(err, context.Canceled):
		// The function returned because it was stopped, which is no failure.
	default:
		j.fail(o.Index, err)
	}
	return nil
}

type joinedError interface {
	error
	Unwrap() []error
}

// isOnly is errors.Is for any of targets, except that each of several joined errors must match.
func isOnly(err error, targets ...error) bool {
	if join, ok := errors.AsType[joinedError](err); ok {
		return !slices.ContainsFunc(join.Unwrap(), func(part error) bool { return !isOnly(part, targets...) })
	}
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) || errors.Is(target, err) }) // a target may be a join too
}

func (j *job) fail(index int, err error) {
	failure := &ItemError{Job: j.name, Index: index, Err: err}
	if j.describe != nil {
		failure.Item = j.describe(index)
	}
	panicked, _ := err.(*PanicError) //nolint:errorlint // that of a nested job has been shown
	j.mu.Lock()
	first := panicked != nil && !j.panicked
	j.failures, j.panicked = append(j.failures, failure), j.panicked || first
	if j.ctx.Err() == nil {
		j.failedBeforeStop++
	}
	j.mu.Unlock()
	if first { // the error's message has no stack, and the program would have died with one
		fmt.Fprintf(os.Stderr, "%s\n\n%s\n", printable.Text(j.name+": "+err.Error()), panicked.Stack)
	}
}
