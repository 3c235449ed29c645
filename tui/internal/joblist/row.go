package joblist

import (
	"strconv"
	"time"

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
	mark, labelStyle := paint.Space(2), t.Plain
	if selected {
		mark, labelStyle = t.Title.Glyphs("› ", 2), t.Title
	} else if afterGap {
		mark = t.Muted.Glyphs("⋮ ", 2)
	}
	var when paint.Text
	if m.Live != nil && width >= minWidthForWhen {
		when = t.Muted.Text("  " + format.When(j.Created, time.Now()))
		when = when.Right(max(when.Width(), m.whenWidth))
	}
	state := StateLookOf(t, j.State).Style.Text(j.StateWord())
	if j.Priority > engine.MinPriority && (j.State.Alive() || j.State == engine.Ready) {
		state = paint.Join(state, t.Muted.Text(" ×"+strconv.Itoa(j.Priority)))
	}

	start := paint.Join(mark, m.keyAndID(j), glyph(t, j), paint.Space(1))
	label := func(room int) paint.Text { // the lines of a sweep differ at their ends
		room = min(m.labelWidth, room)
		if room < 2*minLabelWidth {
			return labelStyle.Text(j.Label).Left(room)
		}
		return labelStyle.Text(j.Label).CutMiddle(room).Left(room)
	}
	if room := width - start.Width() - 1; room < 2*stateWidth { // too narrow for progress: the label gives way to the state
		labelRoom := room - len("cancelled")
		if labelRoom < minLabelWidth { // a readable label matters more than aligned columns
			labelRoom = room - state.Width()
		}
		return paint.Join(start, label(labelRoom), paint.Space(1), state)
	}
	labelRoom, column := m.columns(width-when.Width(), start.Width())
	start = paint.Join(start, label(max(labelRoom, stateWidth-2)), paint.Space(2), state.Left(stateWidth))
	room := width - start.Width() - when.Width()
	var used paint.Text
	if m.hasPrograms && m.Live == nil && room >= usageWidth+2*minBarWidth+percentWidth+column.width+etaWidth {
		used = usage(t, j).Right(usageWidth)
	} else if !j.HasProgress && !j.Report.AwaitsInput && room >= 3*usageWidth/2 && usage(t, j).Width() > 0 {
		used = usage(t, j).Right(usageWidth)
	}
	room -= used.Width()
	return paint.Join(start, progressView(t, j, room, column).Left(room), used, when)
}

// columns divides a row of that width, whose first cells are taken. Labels get
// about a third, and give way to the shortest bar and to the counts of items.
func (m *Model) columns(width, taken int) (labelRoom int, column rateColumn) {
	room := width - taken - len("  ") - stateWidth - percentWidth
	labelRoom, column = min(width*36/100, room-minBarWidth), rateColumn{width: max(m.countsWidth, rateWidth)}
	if m.countsWidth == 0 {
		return labelRoom, column
	}
	if room-min(labelRoom, m.labelWidth)-column.width-etaWidth < 2*minBarWidth {
		column = rateColumn{m.briefCountsWidth, true}
	}
	return min(labelRoom, room-minBarWidth-column.width-etaWidth), column
}

// makeRoomFor widens the rate column of every row, to hold the counts of a job of items.
func (m *Model) makeRoomFor(j *jobs.Job) {
	if j.Report.Items != nil && j.State == engine.Running {
		m.countsWidth = max(m.countsWidth, rateWidthFor(m.theme, j, false))
		m.briefCountsWidth = max(m.briefCountsWidth, rateWidthFor(m.theme, j, true))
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

// MaxNameWidth is the most cells that [Line] gives to the name.
func MaxNameWidth(width int) int { return width / 3 }

// Line draws a job that stands alone, in at most width cells.
func Line(t *paint.Theme, status *engine.Status, width int) string {
	j := jobs.Standalone(status)
	start := paint.Join(glyph(t, j), paint.Space(1), t.Strong.Text(j.Name).CutMiddle(MaxNameWidth(width)), paint.Space(2))
	if word := j.StateWord(); word != string(engine.Running) {
		start = paint.Join(start, StateLookOf(t, j.State).Style.Text(word), paint.Space(2))
	}
	return t.Render(paint.Lines(paint.Join(start, progressView(t, j, width-start.Width(), rateColumn{width: rateWidthFor(t, j, false)}))), width)
}
