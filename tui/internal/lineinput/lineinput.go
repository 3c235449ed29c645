// Package lineinput is one line of text that is being typed.
package lineinput

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/tui/internal/paint"
)

// MarkerWidth is the cells that stand before the text.
const MarkerWidth = 2

// A Model is the line. It uses the terminal's own cursor, which blinks without a timer.
type Model struct {
	marker string
	input  textinput.Model
	// given is the text that was last set, and shown how the input then had it.
	// They differ also where the text is not UTF-8.
	given, shown string
}

// New returns a line that holds text, after a marker of one cell.
func New(marker, text string) *Model {
	input := textinput.New()
	input.Prompt = ""
	input.SetVirtualCursor(false)
	input.SetStyles(textinput.Styles{Cursor: textinput.CursorStyle{Blink: true}})
	input.KeyMap.Paste.Unbind()
	input.Focus()
	m := &Model{marker: marker, input: input}
	m.SetText(text)
	return m
}

// Text is what has been typed.
func (m *Model) Text() string {
	if m.input.Value() == m.shown {
		return m.given
	}
	return fromPictures(m.input.Value())
}

// SetText replaces the text, and puts the cursor at its end.
func (m *Model) SetText(text string) {
	m.input.SetValue(toPictures(text))
	m.input.CursorEnd()
	m.given, m.shown = text, m.input.Value()
}

// CutAtCursor removes the text after the cursor, and returns it.
func (m *Model) CutAtCursor() string {
	text, cursor := []rune(m.Text()), m.input.Position()
	cursor = min(cursor, len(text))
	m.SetText(string(text[:cursor]))
	return string(text[cursor:])
}

// firstPicture begins Unicode's Control Pictures. They stand in for tabs and other
// controls in the input, which would drop those or make spaces of them.
const firstPicture = '␀'

func toPictures(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' {
			return r + firstPicture
		}
		return r
	}, text)
}

func fromPictures(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= firstPicture && r < firstPicture+' ' {
			return r - firstPicture
		}
		return r
	}, text)
}

// SetWidth sets the cells for the marker, the text and the cursor.
func (m *Model) SetWidth(width int) {
	if width = max(width-MarkerWidth-1, 1); width != m.input.Width() {
		m.input.SetWidth(width)
		m.input.SetCursor(m.input.Position()) // scrolls it into view
	}
}

// Update takes a key or a paste, and reports whether the text has changed.
func (m *Model) Update(msg tea.Msg) (changed bool) {
	before := m.Text()
	if paste, ok := msg.(tea.PasteMsg); ok {
		msg = tea.PasteMsg{Content: strings.ReplaceAll(paste.Content, "\t", toPictures("\t"))}
	}
	m.input, _ = m.input.Update(msg) // with no cursor or clipboard of its own it has no commands
	return m.Text() != before
}

// View draws the marker and the text.
func (m *Model) View(t *paint.Theme) paint.Text {
	return paint.Join(t.Title.Text(m.marker+" "), t.Plain.Coloured(m.input.View()))
}

// Cursor is the terminal's cursor, for a line that is drawn at x, y.
func (m *Model) Cursor(x, y int) *tea.Cursor {
	cursor := m.input.Cursor()
	cursor.X, cursor.Y = x+MarkerWidth+cursor.X, y
	return cursor
}
