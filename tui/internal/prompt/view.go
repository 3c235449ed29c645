package prompt

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/lineinput"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// Title says how many jobs the lines will make.
func (m *Model) Title() string {
	n := len(m.earlier)
	if !isBlank(m.input.Text()) {
		n++
	}
	if n > 1 {
		return format.Count(n) + " new jobs, one a line"
	}
	return "new job"
}

// earlierShown is how many of the lines above the input are in view.
func (m *Model) earlierShown(height int) int { return min(len(m.earlier), height/2) }

// Cursor is the terminal's cursor, for a view of that height at x, y.
func (m *Model) Cursor(x, y, height int) *tea.Cursor {
	return m.input.Cursor(x, y+m.earlierShown(height))
}

// View draws the prompt in at most height lines.
func (m *Model) View(width, height int) paint.Block {
	t := m.theme
	m.input.SetWidth(width)
	earlier := paint.Lazy(len(m.earlier), func(i int) paint.Text { return paint.Join(t.Muted.Text("› "), t.Plain.Text(m.earlier[i])) })
	head := paint.Stack(earlier.Tail(m.earlierShown(height)), paint.Lines(m.input.View(t)))
	if m.err != nil {
		reason := t.Bad.Wrap(m.err.Error(), width-lineinput.MarkerWidth)
		head = paint.Stack(head, paint.Beside(paint.Lines(t.Bad.Text("✗")), lineinput.MarkerWidth, reason))
	}
	// The chosen suggestion stays in view, below a blank line and the list's label.
	hidden := max(m.chosen+3-(height-head.Height()), 0)
	if len(m.completions) == 0 {
		return paint.Sections(head, m.suggestionsView("examples", m.examples, m.chosen, hidden)).Head(height)
	}
	return paint.Sections(head, m.suggestionsView("completions", lastWords(m.completions), m.chosen, hidden), m.suggestionsView("examples", m.examples, -1, 0)).Head(height)
}

// lastWords drops the words that all the lines begin with, so that what differs is in view.
func lastWords(lines []string) []string {
	shared := strings.LastIndexByte(commonPrefix(lines), ' ') + 1
	words := make([]string, len(lines))
	for i, line := range lines {
		words[i] = line[shared:]
	}
	return words
}

func (m *Model) suggestionsView(label string, suggestions []string, chosen, hidden int) paint.Block {
	t, indent := m.theme, paint.Space(lineinput.MarkerWidth)
	if len(suggestions) == 0 {
		return paint.Block{}
	}
	lines := paint.Lazy(len(suggestions), func(i int) paint.Text {
		if i == chosen {
			return t.Title.Text("• " + suggestions[i])
		}
		return paint.Join(indent, t.Plain.Text(suggestions[i]))
	})
	return paint.Stack(paint.Lines(paint.Join(indent, t.Muted.Text(label))), lines.From(hidden))
}
