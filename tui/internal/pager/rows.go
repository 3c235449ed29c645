package pager

import (
	"fmt"

	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// headLine is the head, taken as one line of many rows before the window's first.
// The trailer is the line after the window's last.
const headLine = -1

// A position is a row of a line of the window.
type position struct{ line, row int }

func (p position) before(other position) bool {
	return p.line < other.line || p.line == other.line && p.row < other.row
}

func (m *Model) atEnd() bool { return m.window.to == m.window.size }

// lineRange is the first and last lines that there are to show.
func (m *Model) lineRange() (first, last int) {
	first, last = 0, len(m.window.lines)-1
	if m.atEnd() && m.trailer != "" {
		last++
	}
	if m.window.from == 0 && m.head.Height() > 0 || last < 0 {
		first = headLine
	}
	return first, last
}

func (m *Model) offsetOf(line int) int64 {
	switch {
	case line == headLine:
		return 0
	case line >= len(m.window.lines):
		return m.window.to
	}
	return m.window.lines[line].offset
}

// rows are a line of the text, or the trailer, wrapped.
func (m *Model) rows(i int) []paint.Text {
	if i == len(m.window.lines) {
		return m.theme.Plain.Coloured(m.trailer).Wrap(m.width)
	}
	l := &m.window.lines[i]
	if l.rows == nil {
		l.rows = m.theme.Plain.Paragraph(l.text).Wrap(m.width)
	}
	return l.rows
}

func (m *Model) rowCount(line int) int {
	if line != headLine {
		return len(m.rows(line))
	}
	if _, last := m.lineRange(); last > headLine {
		return m.head.Height() + 1 // a blank row parts them
	}
	return max(m.head.Height(), 1)
}

// step goes so many rows down from a position, as far as the window allows.
func (m *Model) step(p position, by int) position {
	first, last := m.lineRange()
	if p.line < first {
		p = position{line: first}
	}
	p.line = min(p.line, last)
	p.row = min(p.row, m.rowCount(p.line)-1) + by
	for p.row < 0 && p.line > first {
		p.line--
		p.row += m.rowCount(p.line)
	}
	for p.row >= m.rowCount(p.line) && p.line < last {
		p.row -= m.rowCount(p.line)
		p.line++
	}
	p.row = min(max(p.row, 0), m.rowCount(p.line)-1)
	return p
}

func (m *Model) firstTop() position { return m.step(position{line: headLine}, 0) }

// lastTop is the top that puts the window's last row at the bottom.
func (m *Model) lastTop() position {
	_, last := m.lineRange()
	return m.step(position{last, m.rowCount(last) - 1}, 1-max(m.height, 1))
}

// View draws the rows that are in view.
func (m *Model) View() paint.Block {
	var rows []paint.Text
	_, last := m.lineRange()
	for p := m.step(m.top, 0); p.line <= last && len(rows) < m.height; p = (position{line: p.line + 1}) {
		if p.line != headLine {
			shown := m.markedRows(p.line)
			rows = append(rows, shown[min(p.row, len(shown)):]...)
			continue
		}
		for ; p.row < m.rowCount(headLine) && len(rows) < m.height; p.row++ {
			rows = append(rows, m.markedHead(p.row).Skip(m.left))
		}
	}
	return paint.Lines(rows...).Fit(m.height)
}

// Position says which part of the page is in view, or is "" if all is.
func (m *Model) Position() string {
	w := &m.window
	switch {
	case m.search != nil && m.search.running:
		return "searching…"
	case w.from == 0 && m.atEnd() && m.lastTop() == m.firstTop():
		return ""
	case w.size == 0 && m.top.line == headLine:
		height := m.head.Height()
		return fmt.Sprintf("%s-%s of %s", format.Count(m.top.row+1), format.Count(min(m.top.row+m.height, height)), format.Count(height))
	}
	below := m.offsetOf(m.step(m.top, m.height-1).line + 1)
	return fmt.Sprintf("%d%% of %s", below*100/max(w.size, 1), format.Bytes(w.size))
}
