package paint

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/style"
)

func plain(b Block) string { return ansi.Strip(b.Render(math.MaxInt)) }

// drawnWidth is the cells that Bubble Tea's renderer gives a text.
func drawnWidth(text Text, method ansi.Method) (width int) {
	screen := uv.NewScreenBuffer(100, 1)
	screen.Method = method
	uv.NewStyledString(text.String()+"|").Draw(screen, screen.Bounds())
	for screen.CellAt(width, 0).Content != "|" {
		width++
	}
	return width
}

func TestTextKnowsItsWidthAndKeepsToIt(t *testing.T) {
	series := []string{"a", " ", "長", "🚀", "👩‍🔬", "❤️", "e\u0301", "\x1b[31m", "\x1b[", "\x1b[2J", "\t", "\xff", "m"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, method := range []ansi.Method{ansi.WcWidth, ansi.GraphemeWidth} {
		style := NewTheme(style.Dark.Styles(), method, style.Unicode).Accent
		for range 2000 {
			var s string
			for range random.IntN(12) {
				s += series[random.IntN(len(series))]
			}
			width := random.IntN(20)
			for _, text := range []Text{style.Text(s).Left(width), style.Coloured(s).Right(width), Join(Space(1), style.Text(s)).Left(width)} {
				if got := drawnWidth(text, method); got != width || text.Width() != width {
					t.Fatalf("%q as %q is %d wide and claims %d, want %d", s, text, got, text.Width(), width)
				}
			}
		}
	}
}

func TestColouredKeepsOnlyColours(t *testing.T) {
	got := NewTheme(style.Dark.Styles(), ansi.WcWidth, style.Unicode).Plain.Coloured("\x1b[1;38:5:9ma\tb\x1b[2J\x1b[>4;2m\x1b[31").String()
	if want := "\x1b[1;38:5:9ma       b" + `\x1b[2J\x1b[>4;2m\x1b[31` + "\x1b[m"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBarGrowsByHalvesAndIsFullOnlyAtOne(t *testing.T) {
	theme := NewTheme(style.Light.Styles(), ansi.WcWidth, style.Unicode)
	for fraction, want := range map[float64]string{-1: "────", 0: "────", 0.01: "╸───", 0.25: "━───", 0.5: "━━──", 0.9999: "━━━╸", 1: "━━━━"} {
		if got := plain(Lines(theme.Bar(fraction, 4, BarRunning))); got != want {
			t.Errorf("at %v it is %s, want %s", fraction, got, want)
		}
	}
}

func TestShapesAreDrawnWholeOrNotAtAll(t *testing.T) {
	theme, shapes := NewTheme(style.Dark.Styles(), ansi.WcWidth, style.Unicode), []string{".##/##./.#.", "#########", "#./##"}
	for size, want := range map[[2]int][]string{
		{7, 2}: {"▄█▀  █▄", " ▀     "},
		{3, 4}: {"▄█▀", " ▀ ", "", "█▄"},
		{1, 9}: {},
	} {
		if got := plain(theme.Shapes(shapes, size[0], size[1])); got != strings.Join(want, "\n") {
			t.Errorf("in %v:\n%s", size, got)
		}
	}
}

func TestChartScalesFromZeroAndShowsTheLatest(t *testing.T) {
	theme := NewTheme(style.Dark.Styles(), ansi.WcWidth, style.Unicode)
	if got := plain(theme.Chart([]float64{100, 0, 3, 7}, 3, 1)); got != "▁▃▇" {
		t.Errorf("got %s", got)
	}
	if got := plain(theme.Chart([]float64{0, 0}, 3, 1)); got != "▁▁" {
		t.Errorf("at a standstill got %s", got)
	}
}

func TestColoursKeepTheirSenseAmong256(t *testing.T) {
	for _, name := range []style.Theme{style.Auto, style.Dark, style.Light} {
		theme := NewTheme(name.Styles(), ansi.WcWidth, style.Unicode)
		isGrey := func(style Style) bool {
			var reduced strings.Builder
			_, _ = (&colorprofile.Writer{Forward: &reduced, Profile: colorprofile.ANSI256}).WriteString(style.Text("x").String())
			var index ansi.IndexedColor
			if _, err := fmt.Sscanf(reduced.String(), "\x1b[38;5;%dm", &index); err != nil {
				t.Fatalf("%q: %v", &reduced, err)
			}
			r, g, b, _ := index.RGBA()
			return r == g && g == b
		}
		if !isGrey(theme.Muted) || !isGrey(theme.Faint) {
			t.Errorf("%s: a grey has become a colour", name)
		}
		if i := slices.IndexFunc(append([]Style{theme.Accent, theme.Busy, theme.Good, theme.Warning, theme.Bad}, theme.series...), isGrey); i >= 0 {
			t.Errorf("%s: colour %d has become a grey", name, i)
		}
	}
}
