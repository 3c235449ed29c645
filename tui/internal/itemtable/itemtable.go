// Package itemtable shows the items of one job: those that are running, the
// failures, and a table of them all that can be sorted and filtered. It holds
// only the rows that are near the screen, and reads them in commands.
package itemtable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/lineinput"
	"github.com/quern-tui/quern/tui/internal/pager"
	"github.com/quern-tui/quern/tui/internal/statusbar"
	"github.com/quern-tui/quern/tui/keymap"
)

const (
	// prefetchRows is how many rows are read on each side of the cursor: more than a screen has.
	prefetchRows = 300
	wheelRows    = 3
)

// A Model is the view of one job.
type Model struct {
	keys *keymap.KeyMap
	jobs manager.Manager

	// As last drawn:
	height  int
	focused bool

	job         *engine.Status
	running     []stats.RunningItem
	mostRunning int // the most that have run at once, so that the table stays put
	loader      *loader
	query       query
	page        page
	err         error
	stale       bool
	loading     *load

	cursor cursor
	top    int              // the place of the table's first row on the screen
	input  *lineinput.Model // while a filter is being typed
}

// A load is a read that is under way.
type load struct {
	query  query
	cancel context.CancelFunc
}

type pageMsg struct {
	load *load
	page page
	err  error
}

// New returns the view of a job that has [engine.Report.Items]. Call SetJob next.
func New(id engine.ID, jobs manager.Manager, keys *keymap.KeyMap) *Model {
	m := &Model{keys: keys, jobs: jobs, query: query{sortBy: numberColumn}, cursor: cursor{section: inTable}}
	if dir := jobs.Dir(id); dir != "" {
		m.loader = &loader{dir: dir}
	}
	return m
}

// SetJob takes the job's latest status.
func (m *Model) SetJob(job *engine.Status) tea.Cmd {
	var running []stats.RunningItem
	if job.State.Alive() && job.Report.Items != nil {
		running = job.Report.Items.Running
	}
	// Keep the selected item after it has ended, so that a key cannot act on the next one by mistake.
	if i := m.selectedRunning(); i >= 0 && !slices.ContainsFunc(running, m.isSelected) {
		at, _ := slices.BinarySearchFunc(running, m.cursor.item, func(item stats.RunningItem, index int) int { return item.Index - index })
		ended := m.running[i]
		ended.Elapsed, ended.HasProgress, ended.Summary = 0, false, "no longer running"
		running = slices.Insert(slices.Clone(running), at, ended)
	}
	if m.job, m.running, m.stale = job, running, true; len(running) == 0 && !job.State.Alive() {
		m.mostRunning = 0
	}
	m.mostRunning = max(m.mostRunning, len(running))
	return m.sync()
}

// Input is the filter while it is being typed, and else nil.
func (m *Model) Input() *lineinput.Model { return m.input }

// Hints are its keys that are most worth knowing just now.
func (m *Model) Hints() []key.Binding {
	k := m.keys
	hints := []key.Binding{
		keymap.Hint(k.View.Open, "its log"), keymap.Pair(k.Page.Left, k.Page.Right, "sort"),
		keymap.Hint(k.Page.Reverse, "reverse"), keymap.Hint(k.View.Filter, "filter"),
	}
	if m.job.State.Alive() {
		hints = append(hints, keymap.Hint(k.Job.Cancel, "cancel item"))
	}
	if m.canRetry() {
		hints = append(hints, keymap.Hint(k.Job.Start, "retry failed"))
	}
	return hints
}

// canRetry reports whether the start key retries failed items. For a job that has ended, it continues
// the job instead.
func (m *Model) canRetry() bool {
	counts := m.job.Report.Items
	return m.job.State == engine.Running && counts != nil && counts.Failed+counts.Cancelled > 0
}

// Update takes any message, and reports whether a key or a paste was its own.
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd, taken bool) {
	cmd, taken = m.update(msg)
	return tea.Batch(cmd, m.sync()), taken
}

func (m *Model) update(msg tea.Msg) (cmd tea.Cmd, taken bool) {
	switch msg := msg.(type) {
	case pageMsg:
		if msg.load == m.loading {
			m.handlePage(msg)
		}
	case tea.MouseWheelMsg:
		m.move(wheelRows * keymap.WheelDistance(msg))
	case tea.PasteMsg:
		if m.input != nil {
			m.typeInFilter(msg)
			return nil, true
		}
	case tea.KeyPressMsg:
		if m.input != nil {
			m.pressInFilter(msg)
			return nil, true
		}
		return m.press(msg)
	}
	return nil, false
}

func (m *Model) press(msg tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	k := m.keys
	switch by, moves := k.Move.Distance(msg, max(m.layout(m.height).table, 1), items.MaxItems+m.height); {
	case moves:
		m.move(by)
	case key.Matches(msg, k.Page.Left):
		m.sortBy(-1)
	case key.Matches(msg, k.Page.Right):
		m.sortBy(+1)
	case key.Matches(msg, k.Page.Reverse):
		m.setQuery(query{m.query.sortBy, !m.query.descending, m.query.filter})
	case key.Matches(msg, k.View.Filter):
		m.input = lineinput.New("/", m.query.filter)
	case key.Matches(msg, k.View.Back) && m.query.filter != "":
		m.setFilter("")
	case key.Matches(msg, k.View.Open):
		cmd = m.openLog()
	case key.Matches(msg, k.Job.Cancel) && m.job.State.Alive():
		if index, _, found := m.selected(); found {
			cmd = m.send(items.CancelMessage(index))
		}
	case key.Matches(msg, k.Job.Start) && m.canRetry():
		cmd = m.send(items.RetryMessage)
	default:
		return nil, false
	}
	return cmd, true
}

func (m *Model) pressInFilter(msg tea.KeyPressMsg) {
	switch {
	case key.Matches(msg, m.keys.Input.Accept):
		m.input = nil
	case key.Matches(msg, m.keys.Input.Abandon):
		m.input = nil
		m.setFilter("")
	default:
		m.typeInFilter(msg)
	}
}

func (m *Model) typeInFilter(msg tea.Msg) {
	if m.input.Update(msg) {
		m.setFilter(m.input.Text())
	}
}

func (m *Model) setFilter(filter string) {
	m.setQuery(query{m.query.sortBy, m.query.descending, strings.TrimSpace(filter)})
}

func (m *Model) sortBy(step int) {
	if n := len(m.page.columns); n > 0 {
		next := (slices.Index(m.page.columns, m.query.sortBy) + step + n) % n
		m.setQuery(query{m.page.columns[next], m.query.descending, m.query.filter})
	}
}

func (m *Model) setQuery(q query) {
	m.query, m.cursor, m.top, m.stale = q, cursor{section: inTable}, 0, true
}

func (m *Model) send(message string) tea.Cmd {
	done := m.jobs.Do(manager.Request{Action: engine.Send, IDs: []engine.ID{m.job.ID}, Message: message})
	return func() tea.Msg {
		if err := <-done; err != nil {
			return statusbar.ErrorMsg{Err: err}
		}
		return nil
	}
}

func (m *Model) openLog() tea.Cmd {
	index, label, found := m.selected()
	if !found || m.loader == nil {
		return nil
	}
	log := items.NewLog(m.loader.dir, index)
	open := pager.OpenMsg{Title: fmt.Sprint("item ", index+1, ": ", label), Source: func() (pager.File, error) { return log.Open() }}
	return func() tea.Msg { return open }
}

// sync keeps the cursor valid, and reads what the screen is about to need.
func (m *Model) sync() tea.Cmd {
	m.move(0)
	if m.loading != nil && m.loading.query != m.query {
		m.loading.cancel()
		m.loading = nil
	}
	p, place := &m.page, m.cursor.place
	covered := p.first <= max(place-prefetchRows/2, 0) && p.first+len(p.rows) >= min(place+prefetchRows/2, p.count)
	if m.loader == nil || m.loading != nil || !m.stale && (covered || m.err != nil) {
		return nil
	}
	want := request{query: m.query, alive: m.job.State.Alive(), place: place, follow: -1}
	if r := m.row(place); r != nil && place > 0 && m.cursor.section == inTable {
		want.follow = r.Index // at the top, the cursor stays on whichever item sorts first
	}
	ctx, cancel := context.WithCancel(context.Background())
	started, loader := &load{m.query, cancel}, m.loader
	m.loading, m.stale = started, false
	return func() tea.Msg {
		defer cancel()
		p, err := loader.load(ctx, want)
		return pageMsg{started, p, err}
	}
}

func (m *Model) handlePage(msg pageMsg) {
	if m.loading = nil; errors.Is(msg.err, context.Canceled) {
		return
	}
	if m.err = msg.err; m.err == nil {
		m.page = msg.page
		m.cursor.place, m.top = m.cursor.place+m.page.moved, m.top+m.page.moved
	}
}

// row is the table's at a place, or nil if that has not been read.
func (m *Model) row(place int) *row {
	if i := place - m.page.first; i >= 0 && i < len(m.page.rows) && m.page.query == m.query {
		return &m.page.rows[i]
	}
	return nil
}
