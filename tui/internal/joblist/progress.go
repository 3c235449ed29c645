package joblist

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// progressView draws the right part of a row: a bar or else the status text, and then the figures.
func progressView(t *paint.Theme, j *jobs.Job, width int) paint.Text {
	alert, left := alert(t, j), timeLeft(t, j)
	if !j.HasProgress || j.State == engine.Done || j.State == engine.Failed || j.State == engine.Waiting {
		if rate := rate(t, j, width); rate.Width() > 0 && left.Width() > 0 {
			left = paint.Join(rate, left.Right(etaWidth))
		} else {
			left = cmp.Or(rate, left)
		}
		return paint.Spread(statusText(t, j), cmp.Or(alert, left), width)
	}
	if j.State != engine.Running {
		alert = cmp.Or(alert, t.Muted.Text(j.Reason))
	}

	// Bars are all one length, unless a row's own figures need more than their columns.
	figures, column := paint.Join(rate(t, j, rateWidth-1), left.Right(etaWidth)), rateWidth+etaWidth
	if width-percentWidth-column < minBarWidth {
		if column = etaWidth; j.Report.Items == nil {
			figures = left
		}
	}
	figures = cmp.Or(alert, figures)
	bar := width - percentWidth - column
	var note paint.Text
	if bar-maxBarWidth/2 >= noteWidth {
		bar, note = min(bar-noteWidth, maxBarWidth), paint.Join(paint.Space(3), t.Muted.Text(j.Report.Summary))
	}
	percent, barState := t.Plain.Text(format.Percent(j.Progress)), StateLookOf(t, j.State).BarState
	bar = min(bar, width-percentWidth-figures.Width()-1)
	switch {
	case bar >= minBarWidth:
		start := paint.Join(t.Bar(j.Progress, bar, barState), percent.Right(percentWidth))
		return paint.Join(start, note.Cut(width-start.Width()-figures.Width()-1).Left(width-start.Width()-figures.Width()), figures)
	case j.Report.Items != nil && alert.Width() == 0 && width-figures.Width()-1 >= minBarWidth: // its counts stand for the percentage
		return paint.Join(t.Bar(j.Progress, width-figures.Width()-1, barState), paint.Space(1), figures)
	case alert.Width() > 0 || j.Report.Items != nil:
		if percent.Width()+figures.Width()+2 > width {
			return cmp.Or(alert, rate(t, j, width)).Cut(width)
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
	if j.Label == j.Name {
		line = strings.TrimPrefix(j.Line, j.Name+": ")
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

// rate is a running job's step or speed, without its unit if that does not fit.
func rate(t *paint.Theme, j *jobs.Job, width int) (text paint.Text) {
	switch {
	case j.State != engine.Running:
	case j.Report.Step != "":
		if text = t.Muted.Text(j.Report.Step); j.Report.Items != nil { // it counts them, and must be whole
			return text
		}
	case j.Rate > 0:
		if text = t.Muted.Text(format.Rate(j.Rate, j.Report.Unit)); text.Width() > width {
			text = t.Muted.Text(format.Rate(j.Rate, ""))
		}
	}
	return text.Cut(width)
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
