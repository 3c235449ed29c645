package tui

import (
	"cmp"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/internal/terminal"
	"github.com/quern-tui/quern/tui/style"
)

// A themeTracker updates a theme when the terminal reports its background, colours or way of measuring
// text. It changes the theme in place, since every component points to it.
type themeTracker struct {
	theme           *paint.Theme
	styles          *style.Styles // the host's own
	name            style.Theme
	followsTerminal bool // the theme depends on the terminal's background and colours
	method          ansi.Method
	charset         style.Charset
}

func newThemeTracker(options Options) themeTracker {
	t := themeTracker{
		theme: new(paint.Theme), styles: options.Styles, name: cmp.Or(options.Theme, style.Auto),
		charset: terminal.Environ(options.Environ).Charset(options.ASCII),
	}
	t.followsTerminal = t.name == style.Auto && t.styles == nil
	t.apply()
	return t
}

// init asks for the terminal's background. No frame waits for the answer.
func (t *themeTracker) init() tea.Cmd {
	if !t.followsTerminal {
		return nil
	}
	return tea.RequestBackgroundColor
}

func (t *themeTracker) update(msg tea.Msg) {
	before := *t
	switch msg := msg.(type) {
	case tea.BackgroundColorMsg:
		if t.followsTerminal && msg.IsDark() {
			t.name = style.Dark
		} else if t.followsTerminal {
			t.name = style.Light
		}
	case tea.ColorProfileMsg:
		// Reduced to sixteen colours, the other themes would show warnings in red.
		if t.followsTerminal && msg.Profile == colorprofile.ANSI {
			t.name, t.followsTerminal = style.ANSI, false
		}
	case tea.ModeReportMsg:
		// On this answer Bubble Tea starts to measure by graphemes, and so must the columns.
		if msg.Mode == ansi.ModeUnicodeCore && (msg.Value.IsSet() || msg.Value == ansi.ModeReset) {
			t.method = ansi.GraphemeWidth
		}
	}
	if *t != before {
		t.apply()
	}
}

func (t *themeTracker) apply() {
	styles := t.styles
	if styles == nil {
		styles = new(t.name.Styles())
	}
	*t.theme = *paint.NewTheme(*styles, t.method, t.charset)
}
