package itemtable

import (
	"cmp"
	"math"
	"slices"

	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/tui/internal/paint"
)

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
			sized.cells[k] = f.styleOf(c, &rows[k]).Text(text)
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

func (f frame) styleOf(c column, r *row) paint.Style {
	t := f.theme
	switch {
	case c.field == stateField:
		return [...]paint.Style{items.Waiting: t.Muted, items.Running: t.Busy, items.Done: t.Good, items.Failed: t.Bad, items.Cancelled: t.Muted, items.Interrupted: t.Warning}[r.State]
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
