package paint

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/style"
)

// A Theme is the inks for one terminal. It is not safe for concurrent use.
type Theme struct {
	Plain, Strong    Ink // the terminal's own text colour
	Muted, Faint     Ink // labels; borders
	Accent, Title    Ink
	Busy, Good       Ink
	Warning, Bad     Ink
	Badge, Highlight Ink // in reverse video, which NO_COLOR keeps

	// Styles are what the inks were made from.
	Styles  style.Styles
	charset style.Charset

	pieces []Ink // for shapes
	shades []Ink // for charts, from the bottom up

	tones map[Tone][]color.Color
	track color.Color
	bars  map[barKey]Text
}

// NewTheme makes inks of styles. Method is how the terminal measures text.
func NewTheme(s style.Styles, method ansi.Method, charset style.Charset) *Theme {
	ink := func(from lipgloss.Style) Ink { return inkOf(from, method) }
	inks := func(colours []color.Color) (made []Ink) {
		if len(colours) == 0 {
			return []Ink{{method: method}}
		}
		for _, c := range colours {
			made = append(made, Ink{ansi.Style{}.ForegroundColor(c).String(), method})
		}
		return made
	}
	return &Theme{
		Plain: Ink{method: method}, Strong: ink(s.Strong), Muted: ink(s.Muted), Faint: ink(s.Border),
		Accent: ink(s.Accent), Title: ink(s.Title),
		Busy: ink(s.Busy), Good: ink(s.Good), Warning: ink(s.Warning), Bad: ink(s.Bad),
		Badge: ink(s.Badge), Highlight: ink(s.Highlight),

		Styles: s, charset: charset,
		pieces: inks(s.Series), shades: inks(s.Chart),
		tones: map[Tone][]color.Color{Moving: s.Bar, Held: {s.PausedBar}, Stopped: {s.StoppedBar}},
		track: s.Track,
		bars:  map[barKey]Text{},
	}
}

// inkOf takes the sequence that Lip Gloss puts before a letter.
func inkOf(from lipgloss.Style, method ansi.Method) Ink {
	_, sgr, _ := cutSGR(from.UnsetBorderStyle().UnsetPadding().UnsetMargins().UnsetWidth().Inline(true).Render("x"))
	return Ink{sgr, method}
}

// Render draws every line of a block, cut to width, in the terminal's charset.
func (t *Theme) Render(b Block, width int) string {
	if t.charset == style.Unicode {
		return b.Render(width)
	}
	return toASCII(b.Render(width), t.charset, t.Plain.method)
}

// Series is the ink that tells the ith of several curves from the others.
func (t *Theme) Series(i int) Ink { return t.pieces[i%len(t.pieces)] }
