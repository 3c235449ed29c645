package progress

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// maxBars bounds the bars that are told apart.
const maxBars = 256

// A bar is a reading that is drawn again and again.
type bar struct {
	reading
	title string
	row   int
	drawn bool // with cells, and not only a figure
	below bool // it was drawn beneath the row on which the cursor rests
	// stride is the least that it has advanced by, if it is a percentage.
	stride float64

	moved    bool // the rows may have shifted since it was drawn
	closed   bool // the cursor has left it complete
	cleared  bool // its row has been erased, or taken by another bar
	gone     bool // and others have advanced since
	replaced bool // by a bar that began again in its place
	spent    bool // it belongs to an earlier step of the first bar
	overtook int  // how often an earlier bar has advanced in the middle of this one
	endsSeen int  // bars.ends when it last advanced
}

func (b *bar) ended() bool { return b.complete() || b.cleared }

// bars combines the bars that a program shows at one time, on rows of their own
// or by turns on one line.
//
// They look the same whether they are nested or side by side. They are taken to
// be nested, which gives the lower figure, until an earlier bar is seen to advance
// in the middle of a later one.
type bars struct {
	list   []*bar // from the top, or else from the first drawn
	latest *bar
	// generation changes when a bar begins that has nothing to do with those before.
	generation int

	stacked     bool
	interleaved bool
	// lowerRestarted and topRestarted say that a bar has followed another on its row.
	lowerRestarted, topRestarted bool
	ends                         int     // how many bars have ended
	reached                      float64 // of the first bar's present step, when nested
}

// seeText notes a line that is no bar.
func (g *bars) seeText(line screen.Line) {
	for _, b := range g.list {
		if b.row != line.Row {
			continue
		}
		if !b.ended() {
			g.ends++
		}
		b.cleared = true
		if len(bytes.TrimSpace(line.Text)) > 0 {
			g.shift()
		}
	}
}

// drawnOn reports whether a row was that of a drawn bar.
func (g *bars) drawnOn(row int) bool {
	return slices.ContainsFunc(g.list, func(b *bar) bool { return b.drawn && b.row == row })
}

func (g *bars) shift() {
	for _, b := range g.list {
		b.moved = true
	}
}

func (g *bars) see(shown readings, line screen.Line) {
	r, title := shown.inner, line.Text[:shown.start]
	if line.Stacked && !g.stacked {
		visible := map[int]*bar{}
		for _, b := range g.list {
			visible[b.row] = b
		}
		g.list = slices.DeleteFunc(g.list, func(b *bar) bool { return b.row < line.Top || visible[b.row] != b })
		g.stacked = true
	}
	title = bytes.Trim(bytes.TrimRightFunc(title, isBarCell), " :[(|")
	b := g.find(r, title, line)
	if b == nil {
		b = g.add(r, line)
	} else if r.done > b.done {
		g.advance(b, r)
	}
	if b.title != string(title) {
		b.title = string(title)
	}
	if r.complete() && line.Ending == screen.Newline && !b.closed {
		b.closed = true
		g.shift() // tqdm puts a finished bar above the others
	}
	b.reading, b.drawn, b.row, b.below = r, shown.drawn, line.Row, line.Ending == screen.Up
	b.moved, b.cleared, b.gone, g.latest = false, false, false, b
}

// find returns the bar that r continues, if any: the one that is nearest to it
// from below, of those that are most alike.
func (g *bars) find(r reading, title []byte, line screen.Line) (found *bar) {
	best := 0
	for _, b := range g.list {
		likeness := g.likeness(b, r, title, line)
		if likeness > best || likeness == best && likeness > 0 && (b.done > found.done || b.done == found.done && found.row != line.Row) {
			found, best = b, likeness
		}
	}
	return found
}

// likeness is zero if r cannot be b's.
func (g *bars) likeness(b *bar, r reading, title []byte, line screen.Line) int {
	sameRow, sameTitle, sameTotal := b.row == line.Row, b.title == string(title), b.total == r.total
	// tqdm draws a bar for the last time on the first row, wherever it was.
	closing := r.complete() && b.below
	elsewhere := !g.stacked || b.moved || closing || line.Row < b.row && len(title) > 0
	// A complete bar can only be drawn again as it is.
	repeated := r.complete() && sameTitle && (sameRow || !b.closed || b.moved && b.title != "")
	switch {
	case b.replaced || r.done < b.done || b.complete() && !repeated:
	case sameTitle && sameTotal && (closing || sameRow && g.stacked && !b.moved):
		return 4
	case sameTitle && sameTotal && (sameRow || elsewhere):
		return 3
	case sameTotal && (sameRow || !g.stacked || b.moved) && (r.done > 0 || g.stacked && sameRow): // it has a new title
		return 2
	case sameTitle && sameRow && r.done > 0: // it has a new total
		return 1
	}
	return 0
}

// add begins a bar, after or beside those that there are.
func (g *bars) add(r reading, line screen.Line) *bar {
	restarts := func(b *bar) bool {
		if g.stacked {
			return b.row == line.Row && !b.moved
		}
		return !g.interleaved && (b.ended() || b.done > 0 && (r.done == 0 || b.fraction()-r.fraction() > 0.5))
	}
	for i, b := range g.list {
		if restarts(b) || g.stacked && b.closed && b.moved && b.row < line.Row {
			g.topRestarted, g.lowerRestarted = g.topRestarted || i == 0, g.lowerRestarted || i > 0
			b.cleared, b.gone, b.replaced = true, true, b.replaced || !b.closed
			g.ends++
		}
	}
	if g.stacked && !line.Stacked || !slices.ContainsFunc(g.list, func(b *bar) bool { return !b.complete() && !b.gone }) && !g.beginsFrame(line) {
		*g = bars{generation: g.generation + 1, stacked: line.Stacked}
	}
	if len(g.list) == maxBars {
		i := max(slices.IndexFunc(g.list[1:], (*bar).ended), 0) + 1
		g.list = slices.Delete(g.list, i, i+1)
	}

	b := &bar{reading: r, endsSeen: g.ends}
	at := slices.IndexFunc(g.list, func(other *bar) bool { return g.stacked && !other.moved && other.row > line.Row })
	if at < 0 {
		at = len(g.list)
	}
	g.list = slices.Insert(g.list, at, b)
	return b
}

// beginsFrame reports whether the bars so far, though they have ended, are still being drawn above line.
func (g *bars) beginsFrame(line screen.Line) bool {
	return g.stacked && g.latest != nil && len(g.list) > 1 && g.latest.row == line.Row-1 && g.latest.row >= line.Top && g.sideBySide()
}

func (g *bars) advance(b *bar, to reading) {
	if step := to.done - b.done; !to.isCount() && (b.stride == 0 || step < b.stride) {
		b.stride = step
	}
	g.interleaved = g.interleaved || b.overtook > 0 && !to.complete()
	i := slices.Index(g.list, b)
	// Workers below a bar of their sum overtake each other too, so on rows only the first bar tells.
	tells := !g.stacked || !slices.ContainsFunc(g.list[:i], func(earlier *bar) bool { return !earlier.ended() })
	for _, later := range g.list[i+1:] {
		if tells && b.endsSeen == g.ends && !later.ended() {
			later.overtook++
			g.interleaved = g.interleaved || g.stacked && later.overtook > 1
		}
		later.spent = true
	}
	for _, other := range g.list {
		other.gone = other.cleared
	}
	if i == 0 {
		g.reached = 0
	}
	if to.complete() {
		g.ends++
	}
	b.spent, b.endsSeen = false, g.ends
}

func (g *bars) sideBySide() bool {
	return g.topRestarted && g.stacked || g.interleaved && (!g.stacked || !g.lowerRestarted)
}

// level is the progress of all the bars. There must be one.
func (g *bars) level() level {
	whole := slices.IndexFunc(g.list, func(b *bar) bool { return isWhole(b.title) && !b.gone })
	switch {
	case whole >= 0:
		return g.list[whole].level()
	case g.sideBySide():
		return g.sum()
	case !g.stacked:
		return g.latest.level()
	}
	outer := g.list[0]
	g.reached = max(g.reached, nested(g.list[1:]))
	return level{known: true, fraction: outer.with(g.reached), step: outer.step}
}

func (b *bar) level() level { return level{known: true, fraction: b.fraction(), step: b.step} }

// with is b's fraction, given that of its present step.
func (b *bar) with(inner float64) float64 { return min((b.done+inner*max(b.stride, 1))/b.total, 1) }

// nested is the fraction of the first bar that is current, counting those inside it.
func nested(list []*bar) float64 {
	for i, b := range list {
		if !b.spent && !b.gone {
			return b.with(nested(list[i+1:]))
		}
	}
	return 0
}

// sum adds up the bars: by their counts if all have one, and otherwise as equals.
func (g *bars) sum() level {
	var done, total, fractions, n float64
	counted, whole := true, true
	for _, b := range g.list {
		if !g.stacked && b.done == 0 && b.title == "" && b != g.latest { // it was given a title later
			continue
		}
		reached := b.done
		if b.gone {
			reached = b.total
		}
		done, total, fractions, n = done+reached, total+b.total, fractions+reached/b.total, n+1
		counted, whole = counted && b.isCount(), whole && b.isCount() && strings.Trim(b.step, "0123456789") == "/"
	}
	l := level{known: true, fraction: fractions / n}
	if counted {
		l.fraction = done / total
	}
	if whole {
		l.step = fmt.Sprintf("%.0f/%.0f", done, total)
	}
	return l
}
