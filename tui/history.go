package tui

import (
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/joblist"
	"github.com/quern-tui/quern/tui/internal/jobs"
)

// A history lists every stored job, newest first, as last read. Those that are also live keep moving.
type history struct {
	c       *controller
	list    *joblist.Model
	read    bool // it has been read at least once
	reading bool
	stale   bool
	delay   time.Duration // before the next read, so that a long history takes only part of a core
}

type historyMsg struct {
	history *history
	list    *joblist.Model
	took    time.Duration
	err     error
}

func newHistory(c *controller) *history {
	h := &history{c: c, stale: true}
	h.list = h.listOf(nil, "")
	return h
}

// listOf builds a list of stored jobs. It is safe to call in a command, so that a long history delays
// no key.
func (h *history) listOf(stored []engine.Status, filter string) *joblist.Model {
	set := jobs.NewSet(jobs.Options{Catalogue: h.c.options.Catalogue})
	for i := range slices.Backward(stored) {
		set.Apply(engine.Event{Type: engine.StateChanged, Job: &stored[i]})
	}
	list := joblist.New(set, filter, h.c.keys, h.c.theme)
	list.Live = h.c.set
	return list
}

func (h *history) sync() tea.Cmd {
	if h.reading || !h.stale {
		return nil
	}
	h.reading, h.stale = true, false
	filter := h.list.Filter()
	return h.c.asyncAfter(h.delay, func() tea.Msg {
		began := time.Now()
		stored, err := h.c.manager.List(manager.All)
		list := h.listOf(stored, filter)
		return historyMsg{h, list, time.Since(began), err}
	})
}

func (h *history) update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case updateMsg:
		h.stale = h.stale || msg.HistoryChanged || slices.ContainsFunc(msg.Events, func(event engine.Event) bool {
			return event.Type == engine.Removed || event.Type == engine.StateChanged && h.list.Set().Get(event.Job.ID) == nil
		})
	case removedMsg:
		h.stale = true
	case historyMsg:
		if msg.history != h {
			return nil
		}
		if msg.err != nil {
			h.c.bar.Fail(fmt.Errorf("reading the history: %w", msg.err))
		}
		cmd = msg.list.ContinueFrom(h.list)
		h.list, h.read, h.reading, h.delay = msg.list, true, false, 3*msg.took
	default:
		cmd, _ = h.list.Update(msg)
	}
	return cmd
}
