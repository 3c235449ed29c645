package manager

import (
	"context"
	"os"

	"github.com/quern-tui/quern/engine"
)

// FromEngine returns the manager of an engine's own jobs, for a program that
// shows them in a dashboard. The engine stays the caller's to close.
func FromEngine(e *engine.Engine) Manager { return embedded{e} }

type embedded struct{ *engine.Engine }

func (m embedded) Submit(submission Submission) (Receipt, error) {
	ids, err := m.Add(submission.Specs...)
	m.Engine.Do(engine.Start, ids...)
	return Receipt{IDs: ids}, err
}

func (m embedded) Do(request Request) <-chan error {
	apply(m.Engine, request.command())
	done := make(chan error, 1)
	done <- nil
	return done
}

func (m embedded) List(Scope) ([]engine.Status, error) { return m.Jobs(), nil }
func (m embedded) Owns(engine.ID) bool                 { return true }
func (m embedded) Dir(engine.ID) string                { return "" }
func (m embedded) OpenLog(engine.ID) (*os.File, error) { return nil, os.ErrNotExist }

func (m embedded) Watch(Scope) Watch {
	return &engineWatch{Subscription: m.Subscribe(engine.Latest), beginsEmpty: len(m.Jobs()) == 0}
}

type engineWatch struct {
	*engine.Subscription
	beginsEmpty bool // the first update is due at once, though it has no event
}

func (w *engineWatch) Next(ctx context.Context) (Update, error) {
	if w.beginsEmpty {
		w.beginsEmpty = false
		return Update{}, nil
	}
	events, err := w.Subscription.Next(ctx)
	return Update{Events: events}, err
}
