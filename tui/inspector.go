package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
)

const (
	// inspectPeriod is the least time between two snapshots of the engine.
	inspectPeriod = 250 * time.Millisecond
	// maxCoreMarks is the most cores that get a mark each.
	maxCoreMarks = 16
)

// An inspector follows the limits and their use, for the header and the engine pane.
type inspector struct {
	c       *controller
	last    inspect.Snapshot
	lastAt  time.Time
	stale   bool
	pending bool // a fresh inspection is on its way
}

type inspectionMsg inspect.Snapshot

func (m *inspector) update(msg tea.Msg) {
	switch msg := msg.(type) {
	case updateMsg:
		m.stale = true
	case inspectionMsg:
		m.last, m.lastAt, m.pending = inspect.Snapshot(msg), time.Now(), false
	}
}

// sync asks for a new snapshot if the jobs have changed. While the engine pane is open and shows
// timers, writes or machines, it also asks each second.
func (m *inspector) sync(paneOpen bool) tea.Cmd {
	period := inspectPeriod
	switch in := m.last; {
	case m.pending:
		return nil
	case m.stale:
	case paneOpen && len(in.Timers)+in.Writes+len(in.Machines) > 0:
		period = time.Second
	default:
		return nil
	}
	m.pending, m.stale = true, false
	return m.c.asyncAfter(period-time.Since(m.lastAt), func() tea.Msg { return inspectionMsg(m.c.manager.Inspect()) })
}

// coreHolders returns a job's ID for each core in use. It leaves out jobs that have stopped running
// since the snapshot.
func (m *inspector) coreHolders() []engine.ID {
	var holders []engine.ID
	for _, id := range m.last.Slots {
		if j := m.c.set.Get(engine.ID(id)); j == nil || j.State == engine.Running {
			holders = append(holders, engine.ID(id))
		}
	}
	return holders
}
