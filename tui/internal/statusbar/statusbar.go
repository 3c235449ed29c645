// Package statusbar is the dashboard's last line: a question, a notice, or else
// the keys most worth knowing.
package statusbar

import (
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// NoticeTime is how long a notice from Inform stays. A warning or an error stays until the next key.
const NoticeTime = 3 * time.Second

// An ErrorMsg has an error shown.
type ErrorMsg struct{ Err error }

// An Answer is a key that a question takes, and what it does.
type Answer struct {
	Key key.Binding
	Do  func() tea.Cmd
}

type question struct {
	text    string
	answers []Answer
}

type notice struct {
	text  string
	style *paint.Style
}

type expiredMsg struct{ notice *notice }

// A Model is the bar.
type Model struct {
	theme    *paint.Theme
	question *question
	notice   *notice
}

// New returns a bar with nothing to say.
func New(theme *paint.Theme) *Model { return &Model{theme: theme} }

// Ask puts a question, which takes the next key. A key that is no answer declines.
func (m *Model) Ask(text string, answers ...Answer) { m.question = &question{text, answers} }

// Asking reports whether a question is open.
func (m *Model) Asking() bool { return m.question != nil }

// Inform shows a notice for NoticeTime.
func (m *Model) Inform(text string) tea.Cmd {
	shown := &notice{text, &m.theme.Good}
	m.notice = shown
	return tea.Tick(NoticeTime, func(time.Time) tea.Msg { return expiredMsg{shown} })
}

// Warn shows a sentence until the next key.
func (m *Model) Warn(text string) { m.addNotice(printable.Text(text), &m.theme.Warning) }

// Fail shows an error until the next key.
func (m *Model) Fail(err error) { m.addNotice(err.Error(), &m.theme.Bad) }

// addNotice adds a notice below any that is still waiting to be read.
func (m *Model) addNotice(text string, style *paint.Style) {
	const maxNoticeBytes = 1000 // bytes
	if old := m.notice; old != nil && old.style != &m.theme.Good && len(old.text) < maxNoticeBytes {
		if strings.Contains(old.text, text) {
			return
		}
		text = old.text + "\n" + text
	}
	m.notice = &notice{text, style}
}

// Update takes any message, and reports whether that was a key that answered a question.
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd, taken bool) {
	switch msg := msg.(type) {
	case ErrorMsg:
		m.Fail(msg.Err)
	case expiredMsg:
		if m.notice == msg.notice {
			m.notice = nil
		}
	case tea.PasteMsg:
		return nil, m.Asking()
	case tea.KeyPressMsg:
		asked := m.question
		if m.question, m.notice = nil, nil; asked == nil {
			return nil, false
		}
		for _, answer := range asked.answers {
			if key.Matches(msg, answer.Key) {
				return answer.Do(), true
			}
		}
		return nil, true
	}
	return nil, false
}

// Message is the question or the notice, in as many lines as it needs. It is empty with neither.
func (m *Model) Message(width int) paint.Block {
	t := m.theme
	switch {
	case m.question != nil:
		var keys []key.Binding
		for _, answer := range m.question.answers {
			keys = append(keys, answer.Key)
		}
		keys = append(keys, key.NewBinding(key.WithKeys(""), key.WithHelp("any other key", "no")))
		text, answers := t.Warning.Wrap(printable.Text(m.question.text), width), Hints(t, keys, width)
		if line := paint.Join(text.Line(0), paint.Space(2), answers); text.Height() == 1 && line.Width() <= width {
			return paint.Lines(line)
		}
		return paint.Stack(text, paint.Lines(answers))
	case m.notice != nil:
		return m.notice.style.Wrap(m.notice.text, width)
	}
	return paint.Block{}
}

// View is the message, or else the hints.
func (m *Model) View(hints []key.Binding, width int) paint.Block {
	if message := m.Message(width); message.Height() > 0 {
		return message
	}
	return paint.Lines(Hints(m.theme, hints, width))
}

// Hints draws as many bindings as fit. It drops them from the end, but keeps the last two, which say
// how to leave.
func Hints(t *paint.Theme, bindings []key.Binding, width int) paint.Text {
	separator := t.Faint.Glyphs(" · ", 3)
	var hints []paint.Text
	total := -separator.Width()
	for _, binding := range bindings {
		if help := binding.Help(); binding.Enabled() {
			hint := paint.Join(t.Plain.Text(help.Key), t.Muted.Text(" "+help.Desc))
			hints, total = append(hints, hint), total+separator.Width()+hint.Width()
		}
	}
	for total > width && len(hints) > 1 {
		drop := max(len(hints)-3, 0)
		total -= separator.Width() + hints[drop].Width()
		hints = slices.Delete(hints, drop, drop+1)
	}
	return paint.JoinWith(separator, hints...)
}
