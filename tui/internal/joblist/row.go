package joblist

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/spinner"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/keymap"
)

// The widths of a row's columns, with the space that parts them.
const (
	stateWidth   = len("interrupted ")
	percentWidth = len("  99.9%")
	rateWidth    = len("  999 MB/s ")
	etaWidth     = len(" 9:59:59")
	usageWidth   = len("  9.9 cores  999 MB")

	minLabelWidth, maxLabelWidth = 6, 64
	minBarWidth, maxBarWidth     = 8, 60
	minWidthForWhen              = 70
	noteWidth                    = 48
)

// A Look is how a state is shown.
type Look struct {
	Glyph string
	Ink   paint.Ink
	Tone  paint.Tone
}

// LookOf returns a state's look.
func LookOf(t *paint.Theme, state engine.State) Look {
	switch state {
	case engine.Running:
		return Look{"", t.Busy, paint.Moving}
	case engine.Waiting:
		return Look{"◌", t.Accent, paint.Stopped}
	case engine.Paused:
		return Look{"‖", t.Warning, paint.Held}
	case engine.Done:
		return Look{"✓", t.Good, paint.Moving}
	case engine.Failed:
		return Look{"✗", t.Bad, paint.Stopped}
	case engine.Cancelled:
		return Look{"■", t.Muted, paint.Stopped}
	case engine.Interrupted:
		return Look{"◆", t.Warning, paint.Stopped}
	default:
		return Look{"○", t.Muted, paint.Stopped}
	}
}

// glyph is the state's sign. A spinner turns with its job's active time.
func glyph(t *paint.Theme, j *jobs.Job) paint.Text {
	look := LookOf(t, j.State)
	if j.State == engine.Running {
		frames := spinner.Dot.Frames
		look.Glyph = strings.TrimSpace(frames[int(j.Elapsed/spinner.Dot.FPS)%len(frames)])
	}
	return look.Ink.Glyphs(look.Glyph, 1)
}

// KeyLabel is the job's own key, or "" if it has none.
func KeyLabel(keys *keymap.KeyMap, j *jobs.Job) string {
	if j.Key == 0 {
		return ""
	}
	return keymap.Label(keys.Job.Toggle.Keys()[j.Key-1])
}

// keyAndID are a row's first columns. The history has no keys.
func (m *Model) keyAndID(j *jobs.Job) (columns paint.Text) {
	t := m.theme
	if m.Live == nil && m.keys.Job.Toggle.Enabled() {
		width := 0
		for _, name := range m.keys.Job.Toggle.Keys() {
			width = max(width, t.Plain.Text(keymap.Label(name)).Width())
		}
		columns = t.Accent.Text(KeyLabel(m.keys, j)).Left(width + 1)
	}
	if m.set.HighestID() == 0 {
		return columns
	}
	var id paint.Text
	if !j.Suggested() {
		id = t.Muted.Text("#" + strconv.Itoa(int(j.ID)) + " ")
	}
	return paint.Join(columns, id.Right(len(strconv.Itoa(int(m.set.HighestID())))+len("# ")))
}

// row draws a job. One that follows a gap in the list has a mark that says so.
func (m *Model) row(j *jobs.Job, selected, afterGap bool) paint.Text {
	t, width := m.theme, m.width
	mark, labelInk := paint.Space(2), t.Plain
	if selected {
		mark, labelInk = t.Title.Glyphs("› ", 2), t.Title
	} else if afterGap {
		mark = t.Muted.Glyphs("⋮ ", 2)
	}
	var when paint.Text
	if m.Live != nil && width >= minWidthForWhen {
		when = t.Muted.Text("  " + format.When(j.Created, time.Now()))
		when = when.Right(max(when.Width(), m.whenWidth))
	}
	state := LookOf(t, j.State).Ink.Text(j.StateWord())
	if j.Priority > engine.MinPriority && (j.State.Alive() || j.State == engine.Ready) {
		state = paint.Join(state, t.Muted.Text(" ×"+strconv.Itoa(j.Priority)))
	}

	start := paint.Join(mark, m.keyAndID(j), glyph(t, j), paint.Space(1))
	label := func(room int) paint.Text { // the lines of a sweep differ at their ends
		room = min(m.labelWidth, room)
		if room < 2*minLabelWidth {
			return labelInk.Text(j.Label).Left(room)
		}
		return labelInk.Text(j.Label).CutMiddle(room).Left(room)
	}
	if room := width - start.Width() - 1; room < 2*stateWidth { // the state word comes before the label
		labelRoom := room - len("cancelled")
		if labelRoom < minLabelWidth { // a label that can be read comes before straight columns
			labelRoom = room - state.Width()
		}
		return paint.Join(start, label(labelRoom), paint.Space(1), state)
	}
	labelRoom := min((width-when.Width())*36/100, width-start.Width()-2-stateWidth-when.Width()-minBarWidth-max(percentWidth, m.itemsWidth))
	start = paint.Join(start, label(max(labelRoom, stateWidth-2)), paint.Space(2), state.Left(stateWidth))
	room := width - start.Width() - when.Width()
	var used paint.Text
	if m.hasPrograms && m.Live == nil && room >= usageWidth+2*minBarWidth+percentWidth+rateWidth+etaWidth {
		used = usage(t, j).Right(usageWidth)
	} else if !j.HasProgress && !j.Report.AwaitsInput && room >= 3*usageWidth/2 && usage(t, j).Width() > 0 {
		used = usage(t, j).Right(usageWidth)
	}
	room -= used.Width()
	return paint.Join(start, outlook(t, j, room).Left(room), used, when)
}

// makeRoomFor has the labels give way to the counts and time left of a job of many items.
func (m *Model) makeRoomFor(j *jobs.Job) {
	if j.Report.Items != nil && j.State == engine.Running {
		m.itemsWidth = max(m.itemsWidth, 1+len(j.Report.Step)+etaWidth)
	}
}

// usage is the cores and memory that a program is using.
func usage(t *paint.Theme, j *jobs.Job) paint.Text {
	used := j.Report.Usage
	if !j.State.Alive() || used.Memory == 0 {
		return paint.Text{}
	}
	return paint.Join(t.Muted.Text(format.Cores(used.CPU)), t.Muted.Text(format.Bytes(used.Memory)).Right(len("  999 MB")))
}

// outlook is the rest of a row: a bar or else words, and then the figures.
func outlook(t *paint.Theme, j *jobs.Job, width int) paint.Text {
	alert, left := alert(t, j), timeLeft(t, j)
	if !j.HasProgress || j.State == engine.Done || j.State == engine.Failed || j.State == engine.Waiting {
		if rate := rate(t, j, width); rate.Width() > 0 && left.Width() > 0 {
			left = paint.Join(rate, left.Right(etaWidth))
		} else {
			left = cmp.Or(rate, left)
		}
		return paint.Spread(words(t, j), cmp.Or(alert, left), width)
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
	percent, tone := t.Plain.Text(format.Percent(j.Progress)), LookOf(t, j.State).Tone
	bar = min(bar, width-percentWidth-figures.Width()-1)
	switch {
	case bar >= minBarWidth:
		start := paint.Join(t.Bar(j.Progress, bar, tone), percent.Right(percentWidth))
		return paint.Join(start, note.Cut(width-start.Width()-figures.Width()-1).Left(width-start.Width()-figures.Width()), figures)
	case j.Report.Items != nil && alert.Width() == 0 && width-figures.Width()-1 >= minBarWidth: // its counts stand for the percentage
		return paint.Join(t.Bar(j.Progress, width-figures.Width()-1, tone), paint.Space(1), figures)
	case alert.Width() > 0 || j.Report.Items != nil:
		if percent.Width()+figures.Width()+2 > width {
			return cmp.Or(alert, rate(t, j, width)).Cut(width)
		}
		return paint.Spread(percent, figures, width)
	case width >= percentWidth+minBarWidth:
		return paint.Join(t.Bar(j.Progress, width-percentWidth, tone), percent.Right(percentWidth))
	}
	return percent
}

// words say how a job without a bar stands.
func words(t *paint.Theme, j *jobs.Job) paint.Text {
	switch {
	case j.State == engine.Done && j.Report.Summary == "":
		return t.Muted.Text("in " + format.Duration(j.Elapsed))
	case j.State == engine.Done && j.External: // its last line is no part of a sentence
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

// alert is what must be seen on a row, even in place of its figures.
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
	switch {
	case j.State == engine.Running && j.ETA > 0:
		return t.Plain.Text(format.Countdown(j.ETA))
	case j.State == engine.Running && j.EstimatedETA > 0:
		return t.Plain.Text("~" + format.Countdown(j.EstimatedETA))
	case j.State == engine.Waiting && j.EstimatedETA > 0:
		return t.Muted.Text("~" + format.Countdown(j.EstimatedETA))
	}
	return paint.Text{}
}

// Line draws a job that stands alone, in at most width cells.
func Line(t *paint.Theme, status *engine.Status, width int) string {
	j := jobs.Lone(status)
	start := paint.Join(glyph(t, j), paint.Space(1), t.Strong.Text(j.Name).Cut(width/4), paint.Space(2))
	if word := j.StateWord(); word != string(engine.Running) {
		start = paint.Join(start, LookOf(t, j.State).Ink.Text(word), paint.Space(2))
	}
	return t.Render(paint.Lines(paint.Join(start, outlook(t, j, width-start.Width()))), width)
}
