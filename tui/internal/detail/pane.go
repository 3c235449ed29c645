package detail

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/itemtable"
	"github.com/quern-tui/quern/tui/internal/lineinput"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/keymap"
)

// A Pane is a component that takes the place of a job's log, below its facts.
type Pane interface {
	// SetJob gives it each new status while it is in view.
	SetJob(*engine.Status) tea.Cmd
	// Update gets keys, pastes and the mouse only on the full screen, and then
	// before the dashboard does. It reports whether they were its own.
	Update(tea.Msg) (cmd tea.Cmd, taken bool)
	// View draws it in at most height lines. It is focused on the full screen.
	View(t *paint.Theme, width, height int, focused bool) paint.Block
	// Input is the line that is being typed in it, or nil.
	Input() *lineinput.Model
	// Hints are its keys, for the status bar.
	Hints() []key.Binding
}

// paneFor returns the pane that a job calls for, or nil. It is asked at each new status until there is one.
func paneFor(job *engine.Status, jobs manager.Manager, keys *keymap.KeyMap) Pane {
	if job.Report.Items == nil {
		return nil
	}
	return itemtable.New(job.ID, jobs, keys)
}
