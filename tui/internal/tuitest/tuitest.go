// Package tuitest helps the tests of the dashboard's components.
package tuitest

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/style"
)

// Theme is a theme for a dark terminal.
func Theme() *paint.Theme { return paint.NewTheme(style.Dark.Styles(), ansi.WcWidth, style.Unicode) }

// Keys are the messages for what a terminal sends.
func Keys(typed string) (msgs []tea.Msg) {
	var decoder uv.EventDecoder
	for rest := []byte(typed); len(rest) > 0; {
		n, event := decoder.Decode(rest)
		msgs, rest = append(msgs, tea.KeyPressMsg(event.(uv.KeyPressEvent))), rest[n:]
	}
	return msgs
}

// Run runs a command and all that follow from it, one at a time, and gives their messages to update.
func Run(cmd tea.Cmd, update func(tea.Msg) tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case nil:
	case tea.BatchMsg:
		for _, cmd := range msg {
			Run(cmd, update)
		}
	default:
		Run(update(msg), update)
	}
}

// Lines are a block's lines, without colours or spaces at their ends.
func Lines(block paint.Block) []string {
	lines := make([]string, block.Height())
	for i := range lines {
		lines[i] = strings.TrimRight(ansi.Strip(block.Line(i).String()), " ")
	}
	return lines
}

// Text is Lines, joined.
func Text(block paint.Block) string { return strings.Join(Lines(block), "\n") }
