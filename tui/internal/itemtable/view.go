package itemtable

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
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
	focused     bool
	numberWidth int
}

// View draws the sections in at most height lines, and the cursor if it is focused.
func (m *Model) View(t *paint.Theme, width, height int, focused bool) paint.Block {
	if focused && m.loader != nil {
		height--
	}
	m.height = height
	m.move(0)
	f := frame{m, t, width, focused, 1}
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
	ink := f.theme.Plain
	if selected && f.focused {
		ink = f.theme.Title
	}
	number := f.theme.Muted.Text(strconv.Itoa(index + 1)).Right(f.numberWidth)
	return paint.Join(f.mark(selected), number, paint.Space(gap), ink.Text(label).CutMiddle(labelWidth).Left(labelWidth), paint.Space(gap))
}

func (f frame) heading(ink paint.Ink, word string, shown, all int) paint.Block {
	count := format.Count(all)
	if shown < all {
		count = format.Count(shown) + " of " + count
	}
	return paint.Lines(paint.Join(ink.Text(word), f.theme.Muted.Text(" "+count)))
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
			note = paint.Join(t.Bar(item.Progress, bar, f.tone()), t.Plain.Text(format.Percent(item.Progress)).Right(percentWidth), paint.Space(gap), note)
		}
		return paint.Join(start, note.Left(room), clock.Right(clockWidth))
	})
	return paint.Stack(f.heading(t.Busy, "running", len(shown), active), lines.Fit(height))
}

func (f frame) tone() paint.Tone {
	if f.job.State == engine.Paused {
		return paint.Held
	}
	return paint.Moving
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

// A sizedColumn is a column as it is drawn.
type sizedColumn struct {
	column
	width   int
	numeric bool
	cells   []paint.Text
}

func (f frame) table(height int) paint.Block {
	t, p := f.theme, &f.page
	if f.err != nil {
		return t.Bad.Wrap("reading its items: "+f.err.Error(), f.width)
	}
	if len(p.columns) == 0 || height == 0 {
		return paint.Block{}
	}
	top := f.top
	if p.query != f.query || top < p.first || top >= p.first+len(p.rows) { // the old rows stay until the new ones come
		top = p.first
	}
	rows := p.rows[top-p.first:]
	rows = rows[:min(len(rows), height)]
	columns := f.fit(f.measure(rows))

	line := func(mark paint.Text, cell func(c *sizedColumn) paint.Text) paint.Text {
		cells := make([]paint.Text, len(columns))
		for i := range columns {
			if c := &columns[i]; c.numeric {
				cells[i] = cell(c).Right(c.width)
			} else {
				cells[i] = cell(c).CutMiddle(c.width).Left(c.width)
			}
		}
		return paint.Join(mark, paint.JoinWith(paint.Space(gap), cells...))
	}
	return paint.Stack(
		paint.Lines(line(paint.Space(markWidth), func(c *sizedColumn) paint.Text { return f.columnHeading(c.column) })),
		paint.Lazy(len(rows), func(i int) paint.Text {
			selected := f.cursor.section == inTable && top+i == f.cursor.place && p.query == f.query
			return paint.Join(line(f.mark(selected), func(c *sizedColumn) paint.Text { return c.cells[i] }), paint.Space(gap), t.Muted.Text(rows[i].Reason))
		}),
	)
}

func (f frame) columnHeading(c column) paint.Text {
	switch {
	case c != f.query.sortBy:
		return f.theme.Muted.Text(c.heading)
	case f.query.descending:
		return f.theme.Accent.Text(c.heading + " ↓")
	}
	return f.theme.Accent.Text(c.heading + " ↑")
}

// measure draws the cells. It leaves out the columns that have none and are not sorted by.
func (f frame) measure(rows []row) (columns []sizedColumn) {
	// No screen has room for more on either side of the sorted column.
	const most = 40
	sorted := max(slices.Index(f.page.columns, f.query.sortBy), 0)
	for i, c := range f.page.columns {
		if i > 1 && (i < sorted-most || i > sorted+most) {
			continue
		}
		sized := sizedColumn{column: c, numeric: c.field != stateField && c.field != hostField, cells: make([]paint.Text, len(rows))}
		for k := range rows {
			text := c.text(&rows[k])
			if c.field >= inputField && text != "" && math.IsNaN(parseNumber(text)) {
				sized.numeric = false
			}
			sized.cells[k] = f.inkOf(c, &rows[k]).Text(text)
			sized.width = max(sized.width, sized.cells[k].Width())
		}
		if c.field == numberField {
			sized.width = max(sized.width, f.numberWidth)
		}
		if sized.width > 0 || c == f.query.sortBy || c.field == inputField {
			sized.width = min(max(sized.width, f.columnHeading(c).Width()), maxCellWidth)
			columns = append(columns, sized)
		}
	}
	return columns
}

func (f frame) inkOf(c column, r *row) paint.Ink {
	t := f.theme
	switch {
	case c.field == stateField:
		return [...]paint.Ink{items.Waiting: t.Muted, items.Running: t.Busy, items.Done: t.Good, items.Failed: t.Bad, items.Cancelled: t.Muted, items.Interrupted: t.Warning}[r.State]
	case c == f.query.sortBy && c.field != numberField:
		return t.Strong
	case c.field < hostField:
		return t.Muted
	}
	return t.Plain
}

// fit narrows the widest columns, and then drops those before the sorted one until that is in view.
func (f frame) fit(columns []sizedColumn) []sizedColumn {
	excess := func(columns []sizedColumn) int {
		width := markWidth - gap
		for _, c := range columns {
			width += c.width + gap
		}
		return width - f.width
	}
	for over := excess(columns); over > 0; over-- {
		widest := slices.MaxFunc(columns, func(a, b sizedColumn) int { return cmp.Compare(a.width, b.width) })
		if widest.width <= minCellWidth {
			break
		}
		columns[slices.IndexFunc(columns, func(c sizedColumn) bool { return c.column == widest.column })].width--
	}
	sorted := slices.IndexFunc(columns, func(c sizedColumn) bool { return c.column == f.query.sortBy })
	for ; sorted > 2 && excess(columns[:sorted+1]) > 0; sorted-- {
		columns = slices.Delete(columns, 2, 3) // the number and the state stay
	}
	return columns
}
