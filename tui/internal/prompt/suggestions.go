package prompt

import (
	"strings"

	tea "charm.land/bubbletea/v2"
)

// suggestions are the lines that the arrow keys choose from.
func (m *Model) suggestions() []string {
	if len(m.completions) > 0 {
		return m.completions
	}
	return m.examples
}

// suggest lists completions, and the examples that begin as the line's first word does.
func (m *Model) suggest(completions []string) {
	m.completions, m.examples, m.chosen = completions, nil, -1
	first, _, _ := strings.Cut(strings.TrimSpace(m.input.Text()), " ")
	for _, example := range m.options.Examples {
		if strings.HasPrefix(example, first) && len(m.earlier) == 0 {
			m.examples = append(m.examples, example)
		}
	}
}

func (m *Model) chooseSuggestion(i int) {
	if suggestions := m.suggestions(); len(suggestions) > 0 {
		m.chosen, m.err = (i+len(suggestions))%len(suggestions), nil
		m.input.SetText(suggestions[m.chosen])
	}
}

func (m *Model) complete(accept bool) tea.Cmd {
	line, complete := m.input.Text(), m.options.Complete
	return func() tea.Msg { return completionsMsg{m, line, complete(line), accept} }
}

// handleCompletions lists them. After tab it also fills in the line: with the only completion and a
// space, or else with their common prefix, or else with the first.
func (m *Model) handleCompletions(msg completionsMsg) tea.Cmd {
	if msg.accept {
		m.completing = false
	}
	if msg.line != m.input.Text() || m.chosen >= 0 {
		return nil
	}
	m.suggest(msg.suggestions)
	if !msg.accept || len(msg.suggestions) == 0 {
		return nil
	}
	switch shared := commonPrefix(msg.suggestions); {
	case len(msg.suggestions) == 1:
		if !strings.HasSuffix(shared, "/") { // a path goes on after a folder
			shared += " "
		}
		m.input.SetText(shared)
		return m.lineChanged()
	case len(shared) > len(msg.line):
		m.input.SetText(shared)
	default:
		m.chooseSuggestion(0)
	}
	return nil
}

func commonPrefix(lines []string) string {
	prefix := []rune(lines[0])
	for _, line := range lines[1:] {
		for len(prefix) > 0 && !strings.HasPrefix(line, string(prefix)) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return string(prefix)
}
