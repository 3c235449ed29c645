package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// View draws as many lines as the dashboard is high. The first has its full width.
func (d *Dashboard) View() string {
	frame, t := d.layout(), d.c.theme
	width := frame.paneWidth()
	var rows paint.Block
	switch {
	case d.page != nil:
	case d.expanded != nil:
		rows = paint.Lines(d.list().Row(d.expanded.Job())).Head(frame.rows)
	case frame.rows > 0:
		rows = paint.Stack(d.list().View(), paint.Lines(t.Muted.Text(d.list().Position()).Right(width)))
	}
	above := paint.Stack(paint.Lines(d.headerView(width).Left(width+margin)).Fit(frame.rowsTop()), rows).Fit(frame.paneTop())
	var footer paint.Block
	if frame.footer > 0 {
		footer = d.footerView(width).Head(min(max(d.height/2, 1), d.height))
	}
	pane := d.paneView(frame)
	if frame.below > 0 {
		pane = paint.Stack(pane, d.tilesView(frame.lower(d.list().Len())))
	}
	screen := paint.Stack(paint.Stack(above, pane).Fit(d.height-footer.Height()), footer)
	return t.Render(screen.Map(func(line paint.Text) paint.Text { return paint.Join(paint.Space(margin), line) }), d.width)
}

// Cursor is where the terminal's cursor belongs, from the dashboard's top left
// corner. It is nil unless something is being typed. Call it after View.
func (d *Dashboard) Cursor() *tea.Cursor {
	switch frame := d.layout(); {
	case d.c.bar.Asking():
	case d.prompt != nil:
		x, y := margin, frame.paneTop()
		if frame.boxed() {
			x, y = x+paint.BoxColumns/2, y+paint.BoxLines/2
		}
		_, height := frame.inside()
		return clampCursor(d.prompt.Cursor(x, y, height), d.width, d.height)
	case d.input() != nil:
		return clampCursor(d.input().Cursor(margin, d.height-1), d.width, d.height)
	}
	return nil
}

// footerView is one line, unless a question or an error needs more.
func (d *Dashboard) footerView(width int) paint.Block {
	if input := d.input(); input != nil && !d.c.bar.Asking() {
		input.SetWidth(width)
		return paint.Lines(input.View(d.c.theme))
	}
	return d.c.bar.View(d.hints(), width)
}

func (d *Dashboard) paneView(frame layout) paint.Block {
	t := d.c.theme
	width, height := frame.inside()
	boxed := func(title, corner, foot string, content paint.Block) paint.Block {
		box := paint.Box{Border: t.Accent, Title: t.Title.Text(title), Corner: t.Muted.Text(corner), Foot: t.Muted.Text(foot)}
		return frame.enclose(box, content.Fit(height), frame.paneWidth())
	}
	switch {
	case frame.pane == 0 || !d.c.loaded:
		return paint.Block{}
	case d.page != nil:
		return boxed(d.page.title, "", d.page.Position(), d.page.View())
	case d.expanded != nil:
		return frame.enclose(d.expanded.Box(true), d.expanded.View(width, height).Fit(height), frame.paneWidth())
	case d.prompt != nil:
		var dirNote string
		if dir := d.edited.Dir; dir != "" && dir != d.c.options.Origin.Dir {
			dirNote = "in " + dir
		}
		return boxed(d.prompt.Title(), dirNote, "", d.prompt.View(width, height))
	case d.showEngine:
		content, more := d.inspector.view(width), ""
		if content.Height() > height {
			more = d.c.keys.View.Open.Help().Key + " for the rest"
		}
		return boxed("engine", "", more, content)
	case d.showsWelcome():
		return d.welcomeView(frame.paneWidth(), frame.pane)
	case len(d.details) == 0:
		return paint.Lines(t.Muted.Text(d.emptyMessage())).Centre(frame.paneWidth()).Middle(frame.pane)
	}
	return d.tilesView(frame)
}

func (d *Dashboard) emptyMessage() string {
	switch {
	case d.history != nil && !d.history.read:
		return "Reading the history…"
	case d.list().Filter() != "":
		return "No job matches the filter."
	default:
		return "No job is stored yet."
	}
}

// tilesView draws the details side by side.
func (d *Dashboard) tilesView(frame layout) paint.Block {
	lines := make([]paint.Block, frame.down)
	for i, shown := range d.details {
		width, height := frame.tile(i)
		first, _ := frame.tile(0)
		column := i % frame.across * (first + margin)
		if i == len(d.details)-1 { // the last tile takes the rest of its line
			width = frame.paneWidth() - column
		}
		innerWidth, innerHeight := frame.within(width, height)
		var content paint.Block
		if j := shown.Job(); j.State == engine.Ready {
			content = paint.Lines(d.startHint(j)).Centre(innerWidth).Middle(innerHeight)
		} else {
			content = shown.View(innerWidth, innerHeight)
		}
		box := shown.Box(len(d.details) > 1 && shown.Job() == d.list().Selected())
		tile := frame.enclose(box, content.Fit(innerHeight), width)
		if line := &lines[i/frame.across]; i%frame.across == 0 {
			*line = tile
		} else {
			*line = paint.Beside(*line, column, tile)
		}
	}
	return paint.Stack(lines...)
}

// clampCursor keeps a cursor inside a component, and hides it if that has no room.
func clampCursor(cursor *tea.Cursor, width, height int) *tea.Cursor {
	if width == 0 || height == 0 {
		return nil
	}
	cursor.X, cursor.Y = min(cursor.X, width-1), min(cursor.Y, height-1)
	return cursor
}
