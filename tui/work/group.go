package work

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// A Group runs functions side by side, each as a job with a row of its own.
type Group struct {
	parent  context.Context
	options options
	slots   chan struct{} // nil if there is no limit
	running sync.WaitGroup

	mu sync.Mutex
	// These last from the first Go until Wait, so that a stop reaches later functions too.
	session *session
	ctx     context.Context
	stop    context.CancelCauseFunc
	errs    []error // one for each call of Go
}

// errOtherFailed stops a group's other functions under FailFast. Wait returns the first failure in its
// place.
var errOtherFailed = errors.New("another job of its group failed")

// NewGroup returns a group whose functions run under ctx. It takes [Limit] and [FailFast].
func NewGroup(ctx context.Context, options ...Option) *Group {
	g := &Group{parent: ctx, options: applyOptions(options)}
	if g.options.resumable {
		g.options.err = errors.New("work.Resumable is for Each and Map, not for a Group")
	}
	if g.options.limit > 0 {
		g.slots = make(chan struct{}, g.options.limit)
	}
	return g
}

// Go calls do in a new goroutine, as a job called name. It blocks while the
// group is at its [Limit]. Wait must follow.
func (g *Group) Go(name string, do func(context.Context) error) {
	if g.options.err != nil {
		return
	}
	g.mu.Lock()
	if g.session == nil {
		g.session = joinSession()
		g.ctx, g.stop = context.WithCancelCause(g.parent)
	}
	place := len(g.errs)
	g.errs = append(g.errs, nil)
	g.mu.Unlock()

	if g.slots != nil {
		g.slots <- struct{}{}
	}
	j := &job{name: name, total: 1, width: 1, do: func(ctx context.Context, _ int) error { return do(ctx) }}
	j.begin(g.ctx) // here, so that rows and keys are in the order of the calls
	g.running.Go(func() {
		err := j.finish()
		switch {
		case len(j.failures) > 0 && g.options.failFast:
			g.stop(errOtherFailed)
		case len(j.failures) == 0 && errors.Is(err, errOtherFailed):
			err = nil
		}
		g.mu.Lock()
		g.errs[place] = err
		g.mu.Unlock()
		if g.slots != nil {
			<-g.slots
		}
	})
}

// Wait blocks until every function has returned. It joins their errors, each
// under its job's name, with the cause for any job that was stopped.
func (g *Group) Wait() error {
	g.running.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.session != nil {
		g.session.leave()
		g.stop(nil)
		g.session = nil
	}
	errs := append(g.errs, g.options.err) //nolint:gocritic // they are handed over
	g.errs = nil
	return join(slices.DeleteFunc(errs, func(err error) bool { return err == nil }))
}
