package itemtable

import (
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine/stats"
)

type section uint8

const (
	inRunning section = iota
	inFailures
	inTable
)

// A cursor is an item above the table, or a place in it.
type cursor struct {
	section section
	item    int
	place   int
}

// A layout is how many rows each section has, without its heading.
type layout struct{ running, failures, table int }

// minSharedHeight is the least room in which all three sections are worth having.
const minSharedHeight = 14

// layout leaves about half of the lines to the table, and all of them to a filtered one.
// With less than minSharedHeight, a sorted table gets them all too, and one that
// is not focused gets only those that are left over.
func (m *Model) layout(height int) (l layout) {
	const overhead = 2 // a heading, and a blank line after the section
	room := min(height/2+1, height-2)
	switch low := height < minSharedHeight; {
	case m.loader != nil && m.query.filter != "", low && m.query.sortBy != numberColumn:
		room = 0
	case m.loader == nil, low && !m.focused:
		room = height + 1
	}
	take := func(wanted, most int) int {
		rows := max(min(wanted, most, room-overhead), 0)
		if rows > 0 {
			room, height = room-rows-overhead, height-rows-overhead
		}
		return rows
	}
	forFailures := 0
	if len(m.page.failures) > 0 {
		forFailures = overhead + min(len(m.page.failures), max(room/4, 1))
	}
	l.running = take(m.mostRunning, max(room-overhead-forFailures, 1))
	l.failures = take(len(m.page.failures), maxFailures)
	l.table = max(height-1, 0) // below its heading
	return l
}

func (m *Model) isSelected(item stats.RunningItem) bool {
	return m.cursor.section == inRunning && item.Index == m.cursor.item
}

func (m *Model) selectedRunning() int { return slices.IndexFunc(m.running, m.isSelected) }

func (m *Model) selectedFailure() int {
	return slices.IndexFunc(m.page.failures, func(r row) bool { return m.cursor.section == inFailures && r.Index == m.cursor.item })
}

// selected is the item under the cursor.
func (m *Model) selected() (index int, label string, found bool) {
	r := m.row(m.cursor.place)
	if i := m.selectedRunning(); i >= 0 {
		return m.running[i].Index, m.running[i].Label, true
	} else if i := m.selectedFailure(); i >= 0 {
		r = &m.page.failures[i]
	}
	if r == nil {
		return 0, "", false
	}
	return r.Index, strings.Join(r.inputs, " "), true
}

// move moves the cursor. It numbers the three sections' lines as one list, with the table's first row
// at 0.
func (m *Model) move(by int) {
	l := m.layout(m.height)
	running := len(m.running) * min(l.running, 1)
	line := m.cursor.place
	if i := m.selectedRunning(); i >= 0 {
		line = i - running - l.failures
	} else if i := m.selectedFailure(); i >= 0 && i < l.failures {
		line = i - l.failures
	}
	switch line = max(min(line+by, max(m.page.count-1, 0)), -running-l.failures); {
	case line >= 0:
		m.cursor = cursor{section: inTable, place: line}
	case line >= -l.failures:
		m.cursor = cursor{section: inFailures, item: m.page.failures[line+l.failures].Index}
	default:
		m.cursor = cursor{section: inRunning, item: m.running[line+l.failures+running].Index}
	}
	place := m.cursor.place
	m.top = max(min(m.top, place, m.page.count-l.table), place-l.table+1, 0)
}
