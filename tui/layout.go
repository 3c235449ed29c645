package tui

import "github.com/quern-tui/quern/tui/internal/paint"

const (
	margin = 1 // columns on each side of the screen

	minHeightForGaps = 14 // the least height with blank lines between the regions
	minPaneHeight    = 5
	formHeight       = 12 // the least height of the prompt and the engine pane

	tallFormHeight = 18 // their height when details fit below them

	// A large screen shows several jobs' details, none smaller than this.
	minTileWidth  = 78
	minTileHeight = 14
	maxTilesDown  = 3
)

// A layout divides the screen's lines. From the top they go to the header, a gap, the rows, a gap, the
// pane, any details below it and the footer. Each may get none.
type layout struct {
	width                           int
	header, gap, rows, pane, footer int
	below                           int // for details, under the prompt or the engine pane
	listRows                        int // the list's height, which it keeps while it is out of view
	across, down                    int // the pane's tiles
}

func (d *Dashboard) layout() layout {
	l := layout{width: d.width, across: 1, down: 1}
	if d.height >= 2 || d.c.bar.Asking() || d.input() != nil {
		l.footer = 1
	}
	if d.height >= 3 {
		l.header = 1
	}
	if d.height >= minHeightForGaps {
		l.gap = 1
	}
	body, jobs := max(d.height-l.header-2*l.gap-l.footer, 0), d.list().Len()

	l.rows = min(jobs, body)
	if l.gap > 0 {
		l.rows = min(jobs, body*11/20)
	}
	l.listRows = l.rows
	switch {
	case d.expanded != nil && d.page == nil && l.gap > 0:
		l.rows = 1
	case d.expanded != nil || d.page != nil:
		l.rows = 0
	case d.prompt != nil || d.showEngine:
		l.rows = min(l.rows, max(body-formHeight, 0))
		l.listRows = l.rows
		if spare := body - l.rows - tallFormHeight; spare >= minTileHeight && jobs > 0 && !d.showsWelcome() {
			l.below = spare
		}
	case jobs > 0 && body-l.rows < minPaneHeight:
		return l
	case jobs > 0 && !d.showsWelcome():
		l.divide(body-l.rows, jobs)
	}
	if l.pane = body - l.rows - l.below; l.rows == 0 {
		l.pane += l.gap
	}
	// A message of several lines takes them from the lowest box, which keeps its border.
	lowest := &l.pane
	if l.below > 0 {
		lowest = &l.below
	}
	if extra := d.c.bar.Message(l.paneWidth()).Height() - 1; extra > 0 && *lowest-extra >= minPaneHeight*l.down {
		*lowest -= extra
	}
	return l
}

// divide splits a pane of that height into as many tiles as fit, and at most one for each job.
func (l *layout) divide(height, jobs int) {
	l.down = max(min(height/minTileHeight, maxTilesDown, jobs), 1)
	l.across = max(min(l.paneWidth()/minTileWidth, (jobs+l.down-1)/l.down), 1)
	l.down = min(l.down, (jobs+l.across-1)/l.across)
}

// lower returns a layout whose pane is the details below the prompt or the engine pane.
func (l layout) lower(jobs int) layout {
	l.pane = l.below
	l.divide(l.below, jobs)
	return l
}

func (l layout) rowsTop() int { return l.header + l.gap }

func (l layout) paneTop() int {
	if l.rows == 0 {
		return l.rowsTop()
	}
	return l.rowsTop() + l.rows + l.gap
}

func (l layout) paneWidth() int { return max(l.width-2*margin, 0) }

// boxed reports whether the pane has room for a border.
func (l layout) boxed() bool { return l.pane > paint.BoxLines && l.paneWidth() > 2*paint.BoxColumns }

// tile is the size of tile number i. Those at the right and bottom take what is left over.
func (l layout) tile(i int) (width, height int) {
	room := l.paneWidth() - (l.across-1)*margin
	width, height = room/l.across, l.pane/l.down
	if i%l.across == l.across-1 {
		width += room % l.across
	}
	if i/l.across == l.down-1 {
		height += l.pane % l.down
	}
	return width, height
}

func (l layout) tileAt(x, y int) (i int, found bool) {
	width, height := l.tile(0)
	if y -= l.paneTop(); y < 0 || y >= l.pane {
		return 0, false
	}
	return min(y/height, l.down-1)*l.across + min(x/(width+margin), l.across-1), true
}

// inside is the room in a pane that is a single tile.
func (l layout) inside() (width, height int) { return l.within(l.paneWidth(), l.pane) }

// within is the room in a tile of that size.
func (l layout) within(width, height int) (int, int) {
	if l.boxed() {
		return width - paint.BoxColumns, height - paint.BoxLines
	}
	return width, height
}

func (l layout) enclose(box paint.Box, content paint.Block, width int) paint.Block {
	if l.boxed() {
		return box.Around(content, width)
	}
	return content
}
