// Package joblist is the rows of jobs, with a selection and a filter.
package joblist

import (
	"iter"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/bits-and-blooms/bitset"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/lineinput"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/keymap"
)

// A Model lists the jobs of a set. Tell it of each that changes.
type Model struct {
	// Live, if set, makes this a list of stored jobs. Those that are also in Live are shown as they are
	// there.
	Live *jobs.Set

	set           *jobs.Set
	keys          *keymap.KeyMap
	theme         *paint.Theme
	width, height int

	filter  string
	words   []string
	input   *lineinput.Model // while the filter is being typed
	scanned uint             // the filter has been tried on the indexes below this

	shown  bitset.BitSet // the indexes that pass the filter
	count  int           // of shown
	cursor uint          // the selected job is the first shown from here, or else the last
	chosen bool          // the user has made a selection
	top    uint          // where the rows that scroll begin

	// Columns only grow, so that the rows keep still.
	labelWidth                    int
	countsWidth, briefCountsWidth int // of the rate column; zero until a job of items runs
	hasPrograms                   bool
	whenWidth                     int // of the history's times that are in view
}

// New returns a list of the jobs in a set that pass a filter.
func New(set *jobs.Set, filter string, keys *keymap.KeyMap, theme *paint.Theme) *Model {
	m := &Model{set: set, keys: keys, theme: theme}
	m.setFilter(filter)
	m.scan(set.End())
	return m
}

// ContinueFrom takes the filter, selection and scroll position of the list that m replaces.
func (m *Model) ContinueFrom(old *Model) tea.Cmd {
	m.input, m.top = old.input, old.top
	if selected := old.Selected(); selected != nil {
		m.cursor = old.cursor
		if j := m.set.Get(selected.ID); j != nil {
			m.cursor = j.Index
		}
	}
	if m.filter == old.filter {
		return nil
	}
	return m.SetFilter(old.filter)
}

// SetSize sets the width and the most rows.
func (m *Model) SetSize(width, height int) { m.width, m.height = width, height }

// FollowWork moves the selection to a running job, until the user makes a
// selection. It moves from a ready job, and in a long list also from a done one.
// Call it after a batch of changes.
func (m *Model) FollowWork() {
	selected := m.Selected()
	if m.chosen || m.Busy() || m.filter != "" || selected == nil {
		return
	}
	if selected.Suggested() || selected.State == engine.Done && m.count > m.height {
		for j := range m.set.Running() {
			m.cursor, m.top = j.Index, j.Index-min(j.Index, uint(m.height/4))
			return
		}
	}
}

// Set is the jobs that it lists.
func (m *Model) Set() *jobs.Set { return m.set }

// Len is how many jobs pass the filter.
func (m *Model) Len() int { return m.count }

// job returns the job at an index that is shown.
func (m *Model) job(index uint) *jobs.Job {
	j := m.set.At(index)
	if m.Live != nil {
		if live := m.Live.Get(j.ID); live != nil {
			return live
		}
	}
	return j
}

// All yields every job that passes the filter, unless the list is Busy.
func (m *Model) All() iter.Seq[*jobs.Job] {
	return func(yield func(*jobs.Job) bool) {
		for i, found := m.shown.NextSet(0); found && yield(m.job(i)); {
			i, found = m.shown.NextSet(i + 1)
		}
	}
}

// previousShown returns the last index before another that passes the filter.
func (m *Model) previousShown(index uint) (uint, bool) {
	if index = min(index, m.shown.Len()); index == 0 {
		return 0, false
	}
	return m.shown.PreviousSet(index - 1)
}

func (m *Model) selection() (index uint, found bool) {
	if index, found = m.shown.NextSet(m.cursor); found {
		return index, true
	}
	return m.previousShown(m.cursor)
}

// Selected is the selected job, or nil if none is shown.
func (m *Model) Selected() *jobs.Job {
	if index, found := m.selection(); found {
		return m.job(index)
	}
	return nil
}

// Select selects the job with that ID, and drops a filter that hides it.
func (m *Model) Select(j *jobs.Job) (cmd tea.Cmd) {
	if !j.Suggested() {
		if j = m.set.Get(j.ID); j == nil {
			return nil
		}
	}
	if m.cursor, m.chosen = j.Index, true; !m.matches(j) {
		cmd = m.SetFilter("")
	}
	return cmd
}

// place is how many shown jobs come before the selected one.
func (m *Model) place() int {
	index, _ := m.selection()
	return max(int(m.shown.Rank(index))-1, 0)
}

func (m *Model) move(by int) {
	if m.count > 0 {
		m.cursor, m.chosen = m.shown.Select(uint(min(max(m.place()+by, 0), m.count-1))), true
	}
}

// Update takes any message, with mouse positions counted from the first row.
// It reports whether a key or a paste was its own.
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd, taken bool) {
	defer m.anchorSelection()
	switch msg := msg.(type) {
	case scanMsg:
		if msg.list == m {
			return m.continueScan(), false
		}
	case tea.MouseWheelMsg:
		m.move(keymap.WheelDistance(msg))
	case tea.MouseClickMsg:
		if rows := m.visible(); msg.Button == tea.MouseLeft && msg.Y >= 0 && msg.Y < len(rows) {
			m.cursor, m.chosen = rows[msg.Y], true
		}
	case tea.PasteMsg:
		if m.input != nil {
			return m.edit(msg), true
		}
	case tea.KeyPressMsg:
		if m.input != nil {
			return m.pressInFilter(msg), true
		}
		return m.press(msg)
	}
	return nil, false
}

// anchorSelection moves the cursor onto the selected job, so that it stays selected as other jobs are
// added. While a filter is being typed or tried, the cursor stays where it was.
func (m *Model) anchorSelection() {
	if index, found := m.selection(); found && m.input == nil && !m.Busy() {
		m.cursor = index
	}
}

func (m *Model) press(msg tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	switch by, moves := m.keys.Move.Distance(msg, max(m.height-len(m.pinned()), 1), m.count); {
	case moves:
		m.move(by)
	case key.Matches(msg, m.keys.View.Filter):
		m.input = lineinput.New("/", m.filter)
	case key.Matches(msg, m.keys.View.Back) && m.filter != "":
		cmd = m.SetFilter("")
	default:
		return nil, false
	}
	return cmd, true
}
