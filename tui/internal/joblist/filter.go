package joblist

import (
	"slices"
	"strconv"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/lineinput"
)

// scanStep is how many jobs a new filter is tried on in one message, so that keys can come between.
const scanStep = 2000

type scanMsg struct{ list *Model }

// Filter is the words that a job's name, line or state must hold.
func (m *Model) Filter() string { return m.filter }

// Input is the filter while it is being typed, and else nil.
func (m *Model) Input() *lineinput.Model { return m.input }

// Busy reports whether keys should wait, because an accepted filter has yet to be tried on every job.
func (m *Model) Busy() bool { return m.input == nil && m.scanned < m.set.End() }

// Changed must be called with each job that is new, has changed state or has been removed.
func (m *Model) Changed(j *jobs.Job) {
	switch {
	case j.Index < m.scanned:
		m.applyFilter(j.Index)
	case j.Index == m.scanned:
		m.scan(1)
	}
}

// SetFilter replaces the filter. Its command goes on with a long list.
func (m *Model) SetFilter(filter string) tea.Cmd {
	m.setFilter(filter)
	return m.continueScan()
}

func (m *Model) setFilter(filter string) {
	m.filter, m.words = filter, strings.Fields(strings.ToLower(filter))
	m.shown.ClearAll()
	m.scanned, m.count, m.labelWidth = 0, 0, 0
}

func (m *Model) continueScan() tea.Cmd {
	if m.scan(scanStep); m.scanned == m.set.End() {
		return nil
	}
	return func() tea.Msg { return scanMsg{m} }
}

func (m *Model) scan(n uint) {
	for end := min(m.scanned+n, m.set.End()); m.scanned < end; m.scanned++ {
		m.applyFilter(m.scanned)
	}
}

func (m *Model) applyFilter(index uint) {
	j := m.set.At(index)
	matches := j != nil && m.matches(j)
	switch was := m.shown.Test(index); {
	case matches && !was:
		m.count++
	case was && !matches:
		m.count--
	}
	m.shown.SetTo(index, matches)
	m.hasPrograms = m.hasPrograms || matches && j.External
	if matches && m.labelWidth < maxLabelWidth {
		if label := printable.Text(j.Label); len(label) > m.labelWidth {
			m.labelWidth = max(m.labelWidth, ansi.StringWidth(label), ansi.StringWidthWc(label))
		}
	}
}

func (m *Model) matches(j *jobs.Job) bool {
	if len(m.words) == 0 {
		return true
	}
	text := strings.ToLower(j.Name + " " + j.Line + " " + string(j.State))
	return !slices.ContainsFunc(m.words, func(word string) bool {
		if id, isID := strings.CutPrefix(word, "#"); isID && id == strconv.Itoa(int(j.ID)) {
			return false
		}
		return !strings.Contains(text, word)
	})
}

func (m *Model) pressInFilter(msg tea.KeyPressMsg) tea.Cmd {
	switch k := &m.keys.Input; {
	case key.Matches(msg, k.Abandon):
		m.input = nil
		return m.SetFilter("")
	case key.Matches(msg, k.Accept):
		m.input = nil
	case key.Matches(msg, k.Previous):
		m.move(-1)
	case key.Matches(msg, k.Next):
		m.move(1)
	default:
		return m.edit(msg)
	}
	return nil
}

func (m *Model) edit(msg tea.Msg) tea.Cmd {
	if !m.input.Update(msg) {
		return nil
	}
	return m.SetFilter(m.input.Text())
}
