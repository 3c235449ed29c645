package itemtable

import (
	"strconv"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/paint"
)

const (
	gap                        = 2
	markWidth                  = 2
	minCellWidth, maxCellWidth = 12, 48
	percentWidth               = len("  99.9%")
	clockWidth                 = len(" 9:59:59")
	minBarWidth, maxBarWidth   = 8, 40
)

// position says where the cursor is in the table, and what that is filtered by.
func (m *Model) position() string {
	switch {
	case m.page.query != m.query:
		return "reading…"
	case m.query.filter != "" && m.page.count == 0:
		return "no item matches " + m.query.filter
	case m.query.filter != "":
		return format.Count(m.cursor.place+1) + " of " + format.Count(m.page.count) + " that match " + m.query.filter
	}
	return format.Count(m.cursor.place+1) + " of " + format.Count(m.page.count)
}

// A frame is one drawing of the model.
type frame struct {
	*Model
	theme       *paint.Theme
	width       int
	numberWidth int
}

// View draws the sections in at most height lines, and the cursor if it is focused.
func (m *Model) View(t *paint.Theme, width, height int, focused bool) paint.Block {
	if focused && m.loader != nil {
		height--
	}
	m.height, m.focused = height, focused
	m.move(0)
	f := frame{m, t, width, 1}
	if counts := m.job.Report.Items; counts != nil {
		f.numberWidth = max(len(strconv.Itoa(counts.Total)), 3) // as wide as its heading with an arrow
	}
	l := m.layout(height)
	sections := paint.Sections(f.runningSection(l.running), f.failureSection(l.failures), f.table(l.table)).Head(max(height, 0))
	if !focused || m.loader == nil {
		return sections
	}
	return paint.Stack(sections.Fit(height), paint.Lines(t.Muted.Text(m.position()).Right(width)))
}

func (f frame) mark(selected bool) paint.Text {
	if selected && f.focused {
		return f.theme.Title.Glyphs("› ", markWidth)
	}
	return paint.Space(markWidth)
}

// start begins a line above the table: the cursor, the item's number and its label.
func (f frame) start(selected bool, index int, label string, labelWidth int) paint.Text {
	style := f.theme.Plain
	if selected && f.focused {
		style = f.theme.Title
	}
	number := f.theme.Muted.Text(strconv.Itoa(index + 1)).Right(f.numberWidth)
	return paint.Join(f.mark(selected), number, paint.Space(gap), style.Text(label).CutMiddle(labelWidth).Left(labelWidth), paint.Space(gap))
}

func (f frame) heading(style paint.Style, word string, shown, all int) paint.Block {
	count := format.Count(all)
	if shown < all {
		count = format.Count(shown) + " of " + count
	}
	return paint.Lines(paint.Join(style.Text(word), f.theme.Muted.Text(" "+count)))
}

func (f frame) runningSection(height int) paint.Block {
	if height == 0 {
		return paint.Block{}
	}
	t, active := f.theme, 0
	if counts := f.job.Report.Items; counts != nil && f.job.State.Alive() {
		active = counts.Active
	}
	shown := f.running[max(f.selectedRunning()-height+1, 0):]
	shown = shown[:min(len(shown), height)]
	labelWidth := 0
	for _, item := range shown {
		labelWidth = min(max(labelWidth, t.Plain.Text(item.Label).Width()), f.width/3)
	}
	lines := paint.Lazy(len(shown), func(i int) paint.Text {
		item := shown[i]
		start := f.start(f.isSelected(item), item.Index, item.Label, labelWidth)
		var clock, host paint.Text
		if item.Elapsed > 0 {
			clock = t.Muted.Text(format.Clock(item.Elapsed))
		}
		if item.Host != "" {
			host = t.Accent.Text("on " + item.Host)
		}
		room := f.width - start.Width() - clockWidth
		note := paint.JoinWith(paint.Space(gap), host, t.Muted.Text(item.Summary))
		if bar := min(room-percentWidth, max(room/2, minBarWidth), maxBarWidth); item.HasProgress && bar > 0 {
			note = paint.Join(t.Bar(item.Progress, bar, f.barState()), t.Plain.Text(format.Percent(item.Progress)).Right(percentWidth), paint.Space(gap), note)
		}
		return paint.Join(start, note.Left(room), clock.Right(clockWidth))
	})
	return paint.Stack(f.heading(t.Busy, "running", len(shown), active), lines.Fit(height))
}

func (f frame) barState() paint.BarState {
	if f.job.State == engine.Paused {
		return paint.BarPaused
	}
	return paint.BarRunning
}

func (f frame) failureSection(height int) paint.Block {
	if height == 0 {
		return paint.Block{}
	}
	t, shown := f.theme, f.page.failures[:height]
	labelWidth := 0
	for _, r := range shown {
		labelWidth = min(max(labelWidth, t.Plain.Text(strings.Join(r.inputs, " ")).Width()), f.width/3)
	}
	return paint.Stack(f.heading(t.Bad, "failed", height, f.page.failed), paint.Lazy(height, func(i int) paint.Text {
		r := &shown[i]
		return paint.Join(f.start(i == f.selectedFailure(), r.Index, strings.Join(r.inputs, " "), labelWidth), t.Bad.Text(r.Reason))
	}))
}
