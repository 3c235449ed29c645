package joblist

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// A rateColumn is the column between the percentage and the time left. It holds
// a job's step or speed, or the counts of its items.
type rateColumn struct {
	width int
	brief bool // failed items are counted after a sign, not before a word
}

// progressView draws the right part of a row: a bar or else the status text, and then the figures.
func progressView(t *paint.Theme, j *jobs.Job, width int, column rateColumn) paint.Text {
	alert, left := alert(t, j), timeLeft(t, j)
	if !j.HasProgress || j.State == engine.Done || j.State == engine.Failed || j.State == engine.Waiting {
		if rate := rate(t, j, width, column.brief); rate.Width() > 0 && left.Width() > 0 {
			left = paint.Join(rate, left.Right(etaWidth))
		} else {
			left = cmp.Or(rate, left)
		}
		return paint.Spread(statusText(t, j), cmp.Or(alert, left), width)
	}
	if j.State != engine.Running {
		alert = cmp.Or(alert, t.Muted.Text(j.Reason))
	}

	// Bars are all one length. A narrow row gives up the rate column, unless that counts its items.
	figures := paint.Join(rate(t, j, column.width-1, column.brief), left.Right(etaWidth))
	bar := width - percentWidth - column.width - etaWidth
	if bar < minBarWidth {
		if bar += column.width; j.Report.Items == nil {
			figures = left
		}
	}
	figures = cmp.Or(alert, figures)
	var note paint.Text
	if bar-maxBarWidth/2 >= noteWidth {
		if bar = min(bar-noteWidth, maxBarWidth); j.Report.Items == nil { // whose summary is its counts again
			note = paint.Join(paint.Space(3), t.Muted.Text(j.Report.Summary))
		}
	}
	percent, barState := t.Plain.Text(format.Percent(j.Progress)), StateLookOf(t, j.State).BarState
	bar = min(bar, width-percentWidth-figures.Width()-1)
	switch {
	case bar >= minBarWidth:
		start := paint.Join(t.Bar(j.Progress, bar, barState), percent.Right(percentWidth))
		return paint.Join(start, note.Cut(width-start.Width()-figures.Width()-1).Left(width-start.Width()-figures.Width()), figures)
	case j.Report.Items != nil && alert.Width() == 0 && width-figures.Width()-1 >= minBarWidth: // its counts replace the percentage
		return paint.Join(t.Bar(j.Progress, width-figures.Width()-1, barState), paint.Space(1), figures)
	case alert.Width() > 0 || j.Report.Items != nil:
		if percent.Width()+figures.Width()+2 > width {
			return cmp.Or(alert, rate(t, j, width, column.brief)).Cut(width)
		}
		return paint.Spread(percent, figures, width)
	case width >= percentWidth+minBarWidth:
		return paint.Join(t.Bar(j.Progress, width-percentWidth, barState), percent.Right(percentWidth))
	}
	return percent
}

// statusText is what a row shows in place of a bar.
func statusText(t *paint.Theme, j *jobs.Job) paint.Text {
	switch {
	case j.State == engine.Done && j.Report.Summary == "":
		return t.Muted.Text("in " + format.Duration(j.Elapsed))
	case j.State == engine.Done && j.External: // its summary is only its last line
		return paint.Join(t.Plain.Text(j.Report.Summary), t.Muted.Text(" · "+format.Duration(j.Elapsed)))
	case j.State == engine.Done:
		return paint.Join(t.Plain.Text(j.Report.Summary), t.Muted.Text(" in "+format.Duration(j.Elapsed)))
	case j.State == engine.Failed:
		return t.Bad.Text(j.Reason)
	}
	var line string
	if j.Label == j.Name && j.Line != "" {
		line = strings.TrimPrefix(jobs.Title(j.Status), j.Name+": ")
	}
	return t.Muted.Text(cmp.Or(j.Reason, j.Report.Summary, ansi.Strip(j.LastLine()), line))
}

// alert is a warning that replaces a row's figures, or empty.
func alert(t *paint.Theme, j *jobs.Job) paint.Text {
	switch {
	case j.SaveError != "":
		return t.Bad.Text("not being saved")
	case j.Owner.Remote && j.State.Alive():
		host, _, _ := strings.Cut(j.Owner.Host, ".")
		return t.Accent.Text("on " + host)
	case j.Report.AwaitsInput && j.State.Alive():
		return t.Highlight.Text("waiting for input")
	case j.Stalled:
		return t.Warning.Text("stalled")
	default:
		return paint.Text{}
	}
}

// rate is a running job's item counts, step or speed. A speed loses its unit if that does not fit.
func rate(t *paint.Theme, j *jobs.Job, width int, brief bool) (text paint.Text) {
	switch {
	case j.State != engine.Running:
	case j.Report.Items != nil:
		return itemCounts(t, j.Report.Items.ItemCounts, brief)
	case j.Report.Step != "":
		text = t.Muted.Text(j.Report.Step)
	case j.Rate > 0:
		if text = t.Muted.Text(format.Rate(j.Rate, j.Report.Unit)); text.Width() > width {
			text = t.Muted.Text(format.Rate(j.Rate, ""))
		}
	}
	return text.Cut(width)
}

// itemCounts is "313/900, 26 failed", or in brief "313/900 ✗26".
func itemCounts(t *paint.Theme, counts stats.ItemCounts, brief bool) paint.Text {
	done := format.Count(counts.Done) + "/" + format.Count(counts.Total)
	switch {
	case counts.Failed == 0:
		return t.Muted.Text(done)
	case brief:
		return paint.Join(t.Muted.Text(done), t.Bad.Text(" ✗"+format.Count(counts.Failed)))
	}
	return paint.Join(t.Muted.Text(done+", "), t.Bad.Text(format.Count(counts.Failed)+" failed"))
}

// rateWidthFor is the width of the rate column that a job needs. It has room for
// every item to be done, so that the column does not grow with each digit.
func rateWidthFor(t *paint.Theme, j *jobs.Job, brief bool) int {
	if j.Report.Items == nil || j.State != engine.Running {
		return rateWidth
	}
	counts := j.Report.Items.ItemCounts
	counts.Done = counts.Total
	return max(rateWidth, len("  ")+itemCounts(t, counts, brief).Width())
}

func timeLeft(t *paint.Theme, j *jobs.Job) paint.Text {
	switch j.State {
	case engine.Running:
		return t.Plain.Text(format.TimeLeft(j.Status))
	case engine.Waiting:
		return t.Muted.Text(format.TimeLeft(j.Status))
	}
	return paint.Text{}
}
