// Package prompt is where new jobs' lines are typed, with completions and examples.
package prompt

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/tui/internal/lineinput"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/keymap"
)

// Options say what a prompt begins with and suggests.
type Options struct {
	Line     string
	Examples []string
	// Complete returns the lines that begin with line and finish its last word. It may be slow.
	Complete func(line string) []string
}

// An Outcome is what the user has decided.
type Outcome int

// The outcomes.
const (
	Editing Outcome = iota
	Accepted
	Abandoned
)

// A Model is the prompt.
type Model struct {
	options Options
	keys    *keymap.Input
	theme   *paint.Theme

	earlier []string // lines above the input, each a job of its own
	input   *lineinput.Model
	err     error // why the lines were refused

	completions, examples []string // whole lines
	chosen                int      // the suggestion that is in the input, or -1
	completing            bool     // tab has yet to be answered
}

type completionsMsg struct {
	prompt      *Model
	line        string
	suggestions []string
	accept      bool // tab asked for them
}

// New returns a prompt.
func New(options Options, keys *keymap.Input, theme *paint.Theme) *Model {
	m := &Model{options: options, keys: keys, theme: theme, input: lineinput.New("›", options.Line)}
	m.suggest(nil)
	return m
}

// Lines are the jobs that have been typed, without blank lines and comments.
func (m *Model) Lines() []string {
	return slices.DeleteFunc(append(slices.Clone(m.earlier), m.input.Text()), isBlank)
}

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// Refuse shows why the lines were not accepted, until they are changed.
func (m *Model) Refuse(err error) { m.err = err }

// Busy reports whether keys should wait, because tab has yet to fill in the line.
func (m *Model) Busy() bool { return m.completing }

// Hints are its keys.
func (m *Model) Hints() []key.Binding {
	k := m.keys
	return []key.Binding{k.Complete, keymap.Pair(k.Previous, k.Next, "choose"), keymap.Hint(k.Accept, "start"), k.Abandon}
}

// Update takes any message.
func (m *Model) Update(msg tea.Msg) (tea.Cmd, Outcome) {
	switch msg := msg.(type) {
	case completionsMsg:
		if msg.prompt == m {
			return m.handleCompletions(msg), Editing
		}
	case tea.PasteMsg:
		return m.paste(msg.Content), Editing
	case tea.KeyPressMsg:
		switch accepts := key.Matches(msg, m.keys.Accept); {
		case accepts && len(m.Lines()) > 0:
			return nil, Accepted
		case accepts || key.Matches(msg, m.keys.Abandon):
			return nil, Abandoned
		}
		return m.press(msg), Editing
	}
	return nil, Editing
}

func (m *Model) press(msg tea.KeyPressMsg) tea.Cmd {
	switch k := m.keys; {
	case key.Matches(msg, k.Previous):
		m.chooseSuggestion(max(m.chosen, 0) - 1)
	case key.Matches(msg, k.Next), key.Matches(msg, k.Complete) && m.chosen >= 0:
		m.chooseSuggestion(m.chosen + 1)
	case key.Matches(msg, k.Complete):
		m.completing = true
		return m.complete(true)
	case msg.String() == "ctrl+j": // a line feed, from a terminal that does not mark its pastes
		return m.paste("\n")
	case msg.Code == tea.KeyBackspace && m.input.Text() == "" && len(m.earlier) > 0:
		m.editPreviousLine()
		return m.lineChanged()
	case m.input.Update(msg):
		return m.lineChanged()
	}
	return nil
}

func (m *Model) editPreviousLine() {
	last := len(m.earlier) - 1
	m.input.SetText(m.earlier[last])
	m.earlier = m.earlier[:last]
}

// paste keeps lines apart, unless a backslash joins them.
func (m *Model) paste(text string) tea.Cmd {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if !strings.Contains(text, "\n") {
		m.input.Update(tea.PasteMsg{Content: text})
		return m.lineChanged()
	}
	after := m.input.CutAtCursor()
	lines := strings.Split(strings.ReplaceAll(m.input.Text()+text+after, "\\\n", ""), "\n")
	last := len(lines) - 1
	m.earlier = append(m.earlier, slices.DeleteFunc(lines[:last:last], isBlank)...)
	m.input.SetText(lines[last])
	return m.lineChanged()
}

func (m *Model) lineChanged() tea.Cmd {
	m.chosen, m.err = -1, nil
	if m.input.Text() == "" {
		m.suggest(nil)
		return nil
	}
	return m.complete(false)
}
