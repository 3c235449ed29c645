// Package style holds the dashboard's colours. Start from one of the themes,
// and change what you like.
package style

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Styles say how each sort of text looks. Of a Lip Gloss style, only the
// colours and text attributes count: layout is the dashboard's own.
type Styles struct {
	Strong           lipgloss.Style
	Muted, Border    lipgloss.Style
	Accent, Title    lipgloss.Style
	Busy, Good       lipgloss.Style
	Warning, Bad     lipgloss.Style
	Badge, Highlight lipgloss.Style // the program's name; what a search finds

	// Bar is the gradient of a running job's bar, and Track is its empty part.
	Bar                          []color.Color
	PausedBar, StoppedBar, Track color.Color
	// Chart shades a chart from the bottom up. Series tells shapes and curves apart.
	Chart, Series []color.Color
}

// A Theme names a set of styles.
type Theme string

// The themes.
const (
	// Auto follows the terminal's background. Until that is known, its styles
	// are halfway between Dark and Light, and can be read on either.
	Auto  Theme = "auto"
	Dark  Theme = "dark"
	Light Theme = "light"
	// ANSI uses only the terminal's own sixteen colours.
	ANSI Theme = "ansi"
)

func (t Theme) pick(onDark, onLight string, basic ansi.BasicColor) color.Color {
	dark, light := lipgloss.Color(onDark), lipgloss.Color(onLight)
	switch t {
	case Dark:
		return dark
	case Light:
		return light
	case ANSI:
		return basic
	default:
		return lipgloss.Blend1D(3, dark, light)[1]
	}
}

// Styles returns the theme's styles.
func (t Theme) Styles() Styles {
	var (
		muted  = t.pick("#8E909A", "#686A72", ansi.BrightBlack)
		faint  = t.pick("#4A4C54", "#C4C5CC", ansi.BrightBlack)
		violet = t.pick("#B79CFF", "#6C3FD6", ansi.Magenta)
		blue   = t.pick("#5CC8F5", "#0873B5", ansi.Cyan)
		green  = t.pick("#6FDCA0", "#12824A", ansi.Green)
		amber  = t.pick("#F5C469", "#A36200", ansi.Yellow)
		red    = t.pick("#FF7B8A", "#D01F2E", ansi.Red)

		// Areas need less contrast than text, and look muddy with as much.
		sky   = t.pick("#5CC8F5", "#2F9FE0", ansi.Cyan)
		pink  = t.pick("#F597D6", "#E45FB8", ansi.BrightMagenta)
		gold  = t.pick("#F5C469", "#EDA52A", ansi.Yellow)
		mint  = t.pick("#6FDCA0", "#2FB673", ansi.Green)
		lilac = t.pick("#B79CFF", "#8C66EB", ansi.Magenta)
		coral = t.pick("#FF7B8A", "#F0616F", ansi.Red)
		dusk  = t.pick("#37346B", "#DDD4F7", ansi.Cyan)
	)
	bar, chart := []color.Color{sky, lilac, pink}, lipgloss.Blend1D(16, dusk, sky)
	in := lipgloss.NewStyle().Foreground
	styles := Styles{
		Strong: lipgloss.NewStyle().Bold(true), Muted: in(muted), Border: in(faint),
		Accent: in(violet), Title: in(violet).Bold(true),
		Busy: in(blue), Good: in(green), Warning: in(amber), Bad: in(red),
		// Reverse video still shows under NO_COLOR.
		Badge: in(violet).Bold(true).Reverse(true), Highlight: in(amber).Reverse(true),

		Bar: bar, PausedBar: gold, StoppedBar: muted, Track: faint,
		Chart: chart, Series: []color.Color{sky, pink, gold, mint, lilac, coral},
	}
	if t == ANSI { // some palettes make bright black as dark as the background, or yellow as pale
		plain := lipgloss.NewStyle()
		styles.Muted, styles.Border, styles.Highlight = plain.Faint(true), plain.Faint(true), plain.Reverse(true)
		styles.Title, styles.Bar, styles.Chart = plain.Bold(true), bar[:1], bar[:1]
	}
	return styles
}

// A Charset is the characters that may be drawn.
type Charset int

// The charsets, each narrower than the last.
const (
	Unicode Charset = iota
	// ASCIIDrawing draws bars, boxes and signs in ASCII, and leaves other text as it is.
	ASCIIDrawing
	// ASCIIOnly also shows other characters as question marks.
	ASCIIOnly
)
