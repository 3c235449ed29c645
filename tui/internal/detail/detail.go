// Package detail shows one job: a compact view that fits a box, or all of it on the full screen.
package detail

import (
	"fmt"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/itemtable"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/lineinput"
	"github.com/quern-tui/quern/tui/internal/pager"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/internal/statusbar"
	"github.com/quern-tui/quern/tui/keymap"
)

// logEndLines is enough of a log for the compact view on the tallest screen.
const logEndLines = 150

// A Model is one job's detail. Call Sync after any other change.
type Model struct {
	job     *jobs.Job
	manager manager.Manager
	keys    *keymap.KeyMap
	theme   *paint.Theme

	items       *itemtable.Model // nil unless the job has items
	itemsStatus *engine.Status   // the last that it was given

	logEnd     []string
	logVersion int // of the last read; -1 before the first
	reading    bool

	// On the full screen:
	pager        *pager.Model
	pagerVersion int
	banner       paint.Block // above the pager
	scrolled     bool        // away from the end of the log
	showsOutput  bool        // in place of the log
	hidesItems   bool        // to show the text
}

type logEndMsg struct {
	detail *Model
	lines  []string
	err    error
}

// New returns a job's detail, in its compact form.
func New(job *jobs.Job, jobManager manager.Manager, keys *keymap.KeyMap, theme *paint.Theme) *Model {
	return &Model{job: job, manager: jobManager, keys: keys, theme: theme, logVersion: -1}
}

// Job is the job that it shows.
func (m *Model) Job() *jobs.Job { return m.job }

// SetJob replaces the job with another record of the same one.
func (m *Model) SetJob(job *jobs.Job) {
	if job != m.job {
		m.job, m.logVersion, m.pagerVersion = job, -1, -1
	}
}

// Expand gives the detail the full screen. A job that has an output file and no
// log shows the file.
func (m *Model) Expand() {
	m.pager, m.hidesItems = pager.New(m.keys, m.theme), false
	m.show(m.job.Output != "" && !m.hasLog() && !m.job.External)
}

// Collapse undoes Expand.
func (m *Model) Collapse() {
	m.pager.Close()
	m.pager, m.showsOutput, m.hidesItems = nil, false, false
}

func (m *Model) hasLog() bool { return len(m.logEnd)+len(m.job.Log.Lines()) > 0 }

func (m *Model) showsItems() bool { return m.items != nil && !m.hidesItems }

func (m *Model) show(output bool) {
	m.showsOutput, m.pagerVersion = output, m.job.LogVersion
	m.pager.Open(m.text(), m.job.External && !output)
}

// Input is the line that is being typed, or nil.
func (m *Model) Input() *lineinput.Model {
	if m.pager == nil {
		return nil
	}
	if m.showsItems() {
		return m.items.Input()
	}
	return m.pager.Input()
}

// Hints are its keys on the full screen.
func (m *Model) Hints() []key.Binding {
	if m.showsItems() {
		return append(m.items.Hints(), keymap.Hint(m.keys.Page.Output, "log"))
	}
	switch hints, output := m.pager.Hints(), m.keys.Page.Output; {
	case m.job.Output != "" && !m.showsOutput:
		return append(hints, keymap.Hint(output, "output"))
	case m.items != nil:
		return append(hints, keymap.Hint(output, "items"))
	case m.showsOutput:
		return append(hints, keymap.Hint(output, "log"))
	default:
		return hints
	}
}

// nextText switches to the next of the items, the log and the output file that the job has.
func (m *Model) nextText() {
	switch {
	case m.showsItems():
		m.hidesItems = true
		m.show(false)
	case m.job.Output != "" && !m.showsOutput:
		m.show(true)
	case m.items != nil || m.showsOutput:
		m.hidesItems = false
		m.show(false)
	}
}

// Update takes any message. Give it keys, pastes and the mouse only on the full
// screen; it reports whether they were its own.
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd, taken bool) {
	switch msg := msg.(type) {
	case logEndMsg:
		if msg.detail != m {
			return nil, false
		}
		if m.reading, m.logEnd = false, msg.lines; msg.err != nil {
			failure := statusbar.ErrorMsg{Err: fmt.Errorf("reading the log of %s: %w", m.job.Label, msg.err)}
			cmd = func() tea.Msg { return failure }
		}
		return cmd, false
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseMsg:
		if m.showsItems() {
			cmd, taken = m.items.Update(msg)
		} else {
			cmd, taken = m.pager.Update(msg)
		}
		if press, isKey := msg.(tea.KeyPressMsg); isKey && !taken && key.Matches(press, m.keys.Page.Output) {
			m.nextText()
			return cmd, true
		}
		return cmd, taken
	}
	var forItems tea.Cmd
	if m.items != nil {
		forItems, _ = m.items.Update(msg)
	}
	if m.pager != nil {
		cmd, _ = m.pager.Update(msg)
	}
	return tea.Batch(cmd, forItems), false
}

// Sync reads what has changed in the job. The size matters only on the full screen.
func (m *Model) Sync(width, height int) tea.Cmd {
	cmd := tea.Batch(m.syncItems(), m.readLogEnd())
	if m.pager == nil || m.showsItems() {
		return cmd
	}
	if m.pagerVersion != m.job.LogVersion {
		m.pagerVersion = m.job.LogVersion
		m.pager.Refresh(m.text())
	}
	trailer := m.job.Report.Tail
	if m.showsOutput {
		trailer = ""
	}
	if !m.pager.Searching() { // a match must stay where the search has put it
		m.scrolled = !m.pager.Following()
	}
	m.banner = m.bannerView(width, height)
	m.pager.SetSize(width, height-m.banner.Height())
	m.pager.SetHead(m.pageHead(width, height), trailer)
	return tea.Batch(cmd, m.pager.Sync())
}

func (m *Model) syncItems() tea.Cmd {
	if m.items == nil && m.job.Report.Items != nil {
		m.items = itemtable.New(m.job.ID, m.manager, m.keys)
	}
	if m.items == nil || m.itemsStatus == m.job.Status {
		return nil
	}
	m.itemsStatus = m.job.Status
	return m.items.SetJob(m.job.Status)
}
