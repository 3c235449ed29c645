package board

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
)

// Manager returns the board as a manager.Manager, which may have one Watch.
func (b *Board) Manager() manager.Manager { return asManager{b} }

type asManager struct{ *Board }

func (m asManager) Submit(s manager.Submission) (manager.Receipt, error) {
	ids, err := m.Engine.Add(s.Specs...)
	m.adopt()
	m.Engine.Do(engine.Start, ids...)
	return manager.Receipt{IDs: ids}, err
}

func (m asManager) Do(r manager.Request) <-chan error {
	done := make(chan error, 1)
	if r.Action == engine.Start && !r.AcceptEnv && len(r.IDs) == 1 && m.Confirm(r.IDs[0]) != "" {
		done <- &manager.EnvError{ID: r.IDs[0]}
		return done
	}
	m.Board.Do(r.Action, r.IDs...)
	done <- nil
	return done
}

func (m asManager) List(scope manager.Scope) ([]engine.Status, error) {
	if scope != manager.All {
		return m.jobs(), nil
	}
	jobs, err := m.History()
	slices.Reverse(jobs)
	return jobs, err
}

func (m asManager) Watch(manager.Scope) manager.Watch { return boardWatch(m) }

func (m asManager) Dir(engine.ID) string {
	if m.Shelf.Store == nil {
		return ""
	}
	return os.DevNull
}

func (m asManager) Owns(id engine.ID) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.own[id]
}

func (m asManager) OpenLog(id engine.ID) (*os.File, error) {
	if m.Shelf.Store == nil {
		return nil, os.ErrNotExist
	}
	return m.Shelf.OpenLog(id)
}

type boardWatch struct{ *Board }

func (w boardWatch) Close() {}

func (w boardWatch) Next(ctx context.Context) (manager.Update, error) {
	events, err := w.Board.Next(ctx)
	if err != nil && ctx.Err() == nil && !errors.Is(err, engine.ErrClosed) {
		return manager.Update{Notices: []string{err.Error()}, HistoryChanged: true}, nil
	}
	return manager.Update{Events: events, HistoryChanged: len(events) == 0}, err
}
