package chart

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/tuitest"
)

func curve(name string, points ...float32) stats.Curve {
	return stats.Curve{Name: name, Points: points, Max: float64(points[0]), Last: float64(points[len(points)-1]), To: 90 * time.Second}
}

func TestAValueIsALineBetweenItsExtremes(t *testing.T) {
	got := tuitest.Text(View(tuitest.Theme(), engine.Report{Curves: []stats.Curve{curve("loss", 3, 1, 1, 2)}}, 35, 5))
	const want = `
loss 2
     3 ┤⠑⠢⢄
       │   ⠉⠢⢄⡀                ⢀⣀⠤⠔
     1 ┤      ⠈⠒⢄⣀⣀⣀⣀⣀⣀⣀⣀⣀⡠⠤⠔⠒⠉⠁
       ╰ 0:00 ──────────────── 1:30`
	if got != strings.TrimPrefix(want, "\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestChartsFitAnyRoomAndShowValuesFirst(t *testing.T) {
	report := engine.Report{
		Curves: []stats.Curve{
			curve("loss", 900, 1, 0.001), curve("\x1b[2J"+strings.Repeat("名", 90), -math.MaxFloat32, math.MaxFloat32),
			curve("val_loss", 5, 5), curve("lr", 1e-30, 0), curve("once", 1),
		},
		Usage: stats.Usage{CPUCurve: curve("cpu", 2, 1, 0, 0, 1), MemoryCurve: curve("memory", 4e9, 0, 0, 0, 1e6)},
	}
	theme := tuitest.Theme()
	for width := range 140 {
		for height := range 18 {
			block := View(theme, report, width, height)
			text := tuitest.Text(block)
			if block.Width() > width || block.Height() > height || strings.Contains(block.Render(width), "\x1b[2J") {
				t.Fatalf("%d by %d:\n%s", width, height, text)
			}
			if width >= 40 && height >= minHeight && !strings.Contains(text, "loss") {
				t.Fatalf("%d by %d lacks the first value:\n%s", width, height, text)
			}
		}
	}
	text := tuitest.Text(View(theme, report, 180, 16))
	for _, want := range []string{"loss 0.001   val_loss 5", "log scale", "cpu 1.0 cores", "memory 1.0 MB", "4.0 GB"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestOnlyAFallingValueGetsALogarithmicScale(t *testing.T) {
	for _, points := range [][]float32{{0.9, 0.1, 0.001}, {0.001, 0.1, 0.9}} {
		scale := panel{series: []series{{Curve: stats.Curve{Points: points}}}}.scale()
		if falls := points[0] > points[2]; scale.logarithmic != falls {
			t.Errorf("for %v, logarithmic is %t", points, scale.logarithmic)
		}
	}
}
