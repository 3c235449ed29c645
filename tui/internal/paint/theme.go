package paint

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/style"
)

// A Theme is the styles for one terminal. It is not safe for concurrent use.
type Theme struct {
	Plain, Strong    Style // the terminal's own text colour
	Muted, Faint     Style // labels; borders
	Accent, Title    Style
	Busy, Good       Style
	Warning, Bad     Style
	Badge, Highlight Style // in reverse video, which NO_COLOR keeps

	charset style.Charset

	series    []Style // for shapes
	chartRows []Style // for charts, from the bottom up

	barColours map[BarState][]color.Color
	track      color.Color
	bars       map[barKey]Text
}

// NewTheme compiles styles. Method is how the terminal measures text.
func NewTheme(s style.Styles, method ansi.Method, charset style.Charset) *Theme {
	compile := func(from lipgloss.Style) Style { return styleOf(from, method) }
	foregrounds := func(colours []color.Color) (made []Style) {
		if len(colours) == 0 {
			return []Style{{method: method}}
		}
		for _, c := range colours {
			made = append(made, Style{ansi.Style{}.ForegroundColor(c).String(), method})
		}
		return made
	}
	return &Theme{
		Plain: Style{method: method}, Strong: compile(s.Strong), Muted: compile(s.Muted), Faint: compile(s.Border),
		Accent: compile(s.Accent), Title: compile(s.Title),
		Busy: compile(s.Busy), Good: compile(s.Good), Warning: compile(s.Warning), Bad: compile(s.Bad),
		Badge: compile(s.Badge), Highlight: compile(s.Highlight),

		charset: charset,
		series:  foregrounds(s.Series), chartRows: foregrounds(s.Chart),
		barColours: map[BarState][]color.Color{BarRunning: s.Bar, BarPaused: {s.PausedBar}, BarStopped: {s.StoppedBar}},
		track:      s.Track,
		bars:       map[barKey]Text{},
	}
}

// styleOf extracts the escape sequence of a Lip Gloss style.
func styleOf(from lipgloss.Style, method ansi.Method) Style {
	_, sgr, _ := cutSGR(from.UnsetBorderStyle().UnsetPadding().UnsetMargins().UnsetWidth().Inline(true).Render("x"))
	return Style{sgr, method}
}

// Render draws every line of a block, cut to width, in the terminal's charset.
func (t *Theme) Render(b Block, width int) string {
	if t.charset == style.Unicode {
		return b.Render(width)
	}
	return toASCII(b.Render(width), t.charset, t.Plain.method)
}

// Series is the style of the ith of several curves.
func (t *Theme) Series(i int) Style { return t.series[i%len(t.series)] }
