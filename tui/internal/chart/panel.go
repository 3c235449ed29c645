package chart

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// logRatio is the least ratio of highest to lowest value that gives a falling value a logarithmic scale.
const logRatio = 100

// usualMargin fits most labels, so that the axes of panels line up and stay still.
const usualMargin = len("999 MB")

type series struct {
	stats.Curve
	style paint.Style
}

// A panel is one chart: a title, the series on one scale, and an axis of time.
type panel struct {
	series []series
	format func(float64) string
	// ceiling, if set, makes the panel an area chart on a scale from zero to ceiling.
	ceiling float64
}

// A scale places values between the bottom and the top of a panel.
type scale struct {
	low, high   float64
	logarithmic bool
}

// place is from 0 to 1.
func (s scale) place(x float64) float64 {
	x = min(max(x, s.low), s.high)
	switch {
	case s.low == s.high:
		return 0.5
	case s.logarithmic:
		return math.Log(x/s.low) / math.Log(s.high/s.low)
	}
	return (x - s.low) / (s.high - s.low)
}

func (s scale) middle() float64 {
	if s.logarithmic {
		return math.Sqrt(s.low * s.high)
	}
	return (s.low + s.high) / 2
}

// scale spans the points, which are means, so that one wild sample does not flatten the rest.
func (p panel) scale() scale {
	if p.ceiling > 0 {
		return scale{high: p.ceiling}
	}
	s := scale{low: math.Inf(1), high: math.Inf(-1)}
	for _, series := range p.series {
		for _, point := range series.Points {
			s.low, s.high = min(s.low, float64(point)), max(s.high, float64(point))
		}
	}
	// A value that rises from near zero, such as an accuracy, is read best on a plain scale.
	first := p.series[0].Points
	s.logarithmic = s.low > 0 && s.high >= logRatio*s.low && first[0] > first[len(first)-1]
	return s
}

func (p panel) view(t *paint.Theme, width, height int) paint.Block {
	scale, rows := p.scale(), height-2
	labels := make([]paint.Text, rows)
	label := func(x float64) paint.Text { return t.Muted.Text(strings.TrimSuffix(p.format(x), " cores")) }
	labels[0], labels[rows-1] = label(scale.high), label(scale.low)
	if rows >= 5 && rows%2 == 1 {
		labels[rows/2] = label(scale.middle())
	}
	margin := max(paint.Lines(labels...).Width(), usualMargin)

	from, to := p.series[0].From, p.series[0].To
	for _, s := range p.series {
		from, to = min(from, s.From), max(to, s.To)
	}
	plotWidth := width - margin - 2
	plot := p.plot(t, scale, from, to, plotWidth, rows)
	body := paint.Lazy(rows, func(i int) paint.Text {
		edge := " │"
		if labels[i].Width() > 0 {
			edge = " ┤"
		}
		return paint.Join(labels[i].Right(margin), t.Faint.Glyphs(edge, 2), plot.Line(i))
	})
	return paint.Stack(
		paint.Lines(p.title(t, scale, width)),
		body,
		paint.Lines(paint.Join(paint.Space(margin+1), axis(t, from, to, plotWidth+1))),
	)
}

// plot draws an amount as an area, and values as lines.
func (p panel) plot(t *paint.Theme, scale scale, from, to time.Duration, width, height int) paint.Block {
	if p.ceiling > 0 {
		_, places := p.series[0].resample(scale, from, to, width)
		return t.Area(places, height)
	}
	dots := newCanvas(width, height)
	for _, s := range p.series {
		first, places := s.resample(scale, from, to, width*dotsAcross)
		heights := make([]int, len(places))
		for i, place := range places {
			heights[i] = int(math.Round(place * float64(height*dotsDown-1)))
		}
		dots.line(s.style, first, heights)
	}
	return paint.Lazy(height, dots.row)
}

// title names each series with its latest value.
func (p panel) title(t *paint.Theme, scale scale, width int) paint.Text {
	var names []paint.Text
	for _, s := range p.series {
		value := t.Strong.Text(p.format(s.Last))
		name := s.style.Text(printable.Text(s.Name)).Cut(width - value.Width() - 1)
		names = append(names, paint.JoinWith(paint.Space(1), name, value))
	}
	title := paint.JoinWith(paint.Space(gap), names...).Cut(width)
	if note := t.Muted.Text("log scale"); scale.logarithmic && title.Width()+gap+note.Width() <= width {
		return paint.Spread(title, note, width)
	}
	return title
}

func axis(t *paint.Theme, from, to time.Duration, width int) paint.Text {
	start, end := t.Muted.Text(format.Clock(from)), t.Muted.Text(format.Clock(to))
	rule := width - start.Width() - end.Width() - 4
	if rule < 1 || to-from < time.Second {
		return paint.Join(t.Faint.Glyphs("╰", 1), t.Faint.Repeat("─", width-1))
	}
	return paint.JoinWith(paint.Space(1), t.Faint.Glyphs("╰", 1), start, t.Faint.Repeat("─", rule), end)
}

// resample maps the series onto a plot of so many columns between two times. It returns the first
// column that the series covers, and its height from 0 to 1 in each.
func (s series) resample(scale scale, from, to time.Duration, columns int) (first int, places []float64) {
	last := columns - 1
	if span := float64(to - from); to-from >= time.Second && s.To > s.From {
		first, last = int(float64(last)*float64(s.From-from)/span), int(float64(last)*float64(s.To-from)/span)
	}
	step := float64(len(s.Points)-1) / float64(max(last-first, 1))
	for column := range last - first + 1 {
		at := float64(column) * step
		// Between two points it is on the way from one to the other; over several, their mean.
		left, part := min(int(at), len(s.Points)-1), at-math.Floor(at)
		right := min(left+1, len(s.Points)-1)
		place := (1-part)*scale.place(float64(s.Points[left])) + part*scale.place(float64(s.Points[right]))
		if end := min(int(at+step), len(s.Points)); end > right {
			place = 0
			for _, point := range s.Points[left:end] {
				place += scale.place(float64(point)) / float64(end-left)
			}
		}
		places = append(places, place)
	}
	return first, places
}

// number has about four significant digits.
func number(x float64) string {
	switch size := math.Abs(x); {
	case x < 0:
		return "-" + number(size)
	case size >= 9999.5 && size < 1e15:
		return format.Quantity(size, "")
	case size != 0 && size < 1e-3:
		return strings.Replace(strconv.FormatFloat(x, 'e', 1, 64), "e-0", "e-", 1)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}
