package progress

import (
	"bytes"
	"slices"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// maxBars bounds the bars that are told apart.
const maxBars = 256

// A bar is a ratio that is drawn again and again.
type bar struct {
	ratio
	title string
	row   int
	drawn bool // with cells, and not only a figure
	below bool // it was drawn beneath the row on which the cursor rests
	// stepSize is the least that it has advanced by, if it is a percentage.
	stepSize float64

	moved         bool // lines were printed since it was drawn, so it may next be drawn on another row
	closed        bool // the cursor has left it complete
	cleared       bool // its row has been erased, or taken by another bar
	gone          bool // it was cleared, and others have advanced since
	replaced      bool // another bar has begun in its place
	ofEarlierStep bool // it belongs to an earlier step of the first bar
	overtook      int  // how often an earlier bar has advanced in the middle of this one
	endsSeen      int  // barSet.ends when it last advanced
}

func (b *bar) ended() bool { return b.complete() || b.cleared }

// A barSet is the bars that a program shows at one time, on rows of their own
// or by turns on one line.
//
// They look the same whether they are nested or side by side. They are taken to
// be nested, which gives the lower figure, until an earlier bar is seen to advance
// in the middle of a later one.
type barSet struct {
	list   []*bar // from the top, or else from the first drawn
	latest *bar
	// generation changes when a bar begins that has nothing to do with those before.
	generation int

	stacked     bool // the bars are on several rows
	interleaved bool // an earlier bar has advanced in the middle of a later one
	// lowerRestarted and topRestarted say that a bar has followed another on its row.
	lowerRestarted, topRestarted bool
	ends                         int     // how many bars have ended
	innerFraction                float64 // of the first bar's present step, when nested
}

// seeText notes a line that is no bar.
func (s *barSet) seeText(line screen.Line) {
	for _, b := range s.list {
		if b.row != line.Row {
			continue
		}
		if !b.ended() {
			s.ends++
		}
		b.cleared = true
		if len(bytes.TrimSpace(line.Text)) > 0 {
			s.shift()
		}
	}
}

// drawnOn reports whether a row was that of a drawn bar.
func (s *barSet) drawnOn(row int) bool {
	return slices.ContainsFunc(s.list, func(b *bar) bool { return b.drawn && b.row == row })
}

func (s *barSet) shift() {
	for _, b := range s.list {
		b.moved = true
	}
}

// see takes a line that has a bar.
func (s *barSet) see(shown lineProgress, line screen.Line) {
	r, title := shown.inner, line.Text[:shown.start]
	if line.Stacked && !s.stacked {
		visible := map[int]*bar{}
		for _, b := range s.list {
			visible[b.row] = b
		}
		s.list = slices.DeleteFunc(s.list, func(b *bar) bool { return b.row < line.Top || visible[b.row] != b })
		s.stacked = true
	}
	title = bytes.Trim(bytes.TrimRightFunc(title, isBarCell), " :[(|")
	b := s.find(r, title, line)
	if b == nil {
		b = s.add(r, line)
	} else if r.done > b.done {
		s.advance(b, r)
	}
	if b.title != string(title) {
		b.title = string(title)
	}
	if r.complete() && line.Ending == screen.Newline && !b.closed {
		b.closed = true
		s.shift() // tqdm puts a finished bar above the others
	}
	b.ratio, b.drawn, b.row, b.below = r, shown.drawn, line.Row, line.Ending == screen.Up
	b.moved, b.cleared, b.gone, s.latest = false, false, false, b
}

// find returns the bar that r continues, if any. Of the bars that are most like
// r, it is the one that has come furthest.
func (s *barSet) find(r ratio, title []byte, line screen.Line) (found *bar) {
	best := 0
	for _, b := range s.list {
		likeness := s.likeness(b, r, title, line)
		if likeness > best || likeness == best && likeness > 0 && (b.done > found.done || b.done == found.done && found.row != line.Row) {
			found, best = b, likeness
		}
	}
	return found
}

// likeness ranks how likely it is that r continues b. It is zero if r cannot.
func (s *barSet) likeness(b *bar, r ratio, title []byte, line screen.Line) int {
	sameRow, sameTitle, sameTotal := b.row == line.Row, b.title == string(title), b.total == r.total
	// tqdm draws a bar for the last time on the first row, wherever it was.
	closing := r.complete() && b.below
	elsewhere := !s.stacked || b.moved || closing || line.Row < b.row && len(title) > 0
	// A complete bar can only be drawn again as it is.
	repeated := r.complete() && sameTitle && (sameRow || !b.closed || b.moved && b.title != "")
	switch {
	case b.replaced || r.isBehind(b.ratio) || b.complete() && !repeated:
	case sameTitle && sameTotal && (closing || sameRow && s.stacked && !b.moved):
		return 4
	case sameTitle && sameTotal && (sameRow || elsewhere):
		return 3
	case sameTotal && (sameRow || !s.stacked || b.moved) && (r.done > 0 || s.stacked && sameRow): // it has a new title
		return 2
	case sameTitle && sameRow && r.done > 0: // it has a new total
		return 1
	}
	return 0
}

// add begins a bar, after or beside those that there are.
func (s *barSet) add(r ratio, line screen.Line) *bar {
	restarts := func(b *bar) bool {
		if s.stacked {
			return b.row == line.Row && !b.moved
		}
		return !s.interleaved && (b.ended() || b.done > 0 && (r.done == 0 || b.fraction()-r.fraction() > restartFall))
	}
	for i, b := range s.list {
		if restarts(b) || s.stacked && b.closed && b.moved && b.row < line.Row {
			s.topRestarted, s.lowerRestarted = s.topRestarted || i == 0, s.lowerRestarted || i > 0
			b.cleared, b.gone, b.replaced = true, true, b.replaced || !b.closed
			s.ends++
		}
	}
	if s.stacked && !line.Stacked || !slices.ContainsFunc(s.list, func(b *bar) bool { return !b.complete() && !b.gone }) && !s.beginsFrame(line) {
		*s = barSet{generation: s.generation + 1, stacked: line.Stacked}
	}
	if len(s.list) == maxBars {
		i := max(slices.IndexFunc(s.list[1:], (*bar).ended), 0) + 1
		s.list = slices.Delete(s.list, i, i+1)
	}

	b := &bar{ratio: r, endsSeen: s.ends}
	at := slices.IndexFunc(s.list, func(other *bar) bool { return s.stacked && !other.moved && other.row > line.Row })
	if at < 0 {
		at = len(s.list)
	}
	s.list = slices.Insert(s.list, at, b)
	return b
}

// beginsFrame reports whether the bars so far, though they have ended, are still being drawn above line.
func (s *barSet) beginsFrame(line screen.Line) bool {
	return s.stacked && s.latest != nil && len(s.list) > 1 && s.latest.row == line.Row-1 && s.latest.row >= line.Top && s.sideBySide()
}

// advance notes what a bar's move says about how the bars relate.
func (s *barSet) advance(b *bar, to ratio) {
	if step := to.done - b.done; !to.isCount() && (b.stepSize == 0 || step < b.stepSize) {
		b.stepSize = step
	}
	s.interleaved = s.interleaved || b.overtook > 0 && !to.complete()
	i := slices.Index(s.list, b)
	// Workers below a bar of their sum overtake each other too. So on rows, only the first open bar counts as evidence.
	isEvidence := !s.stacked || !slices.ContainsFunc(s.list[:i], func(earlier *bar) bool { return !earlier.ended() })
	for _, later := range s.list[i+1:] {
		if isEvidence && b.endsSeen == s.ends && !later.ended() {
			later.overtook++
			s.interleaved = s.interleaved || s.stacked && later.overtook > 1
		}
		later.ofEarlierStep = true
	}
	for _, other := range s.list {
		other.gone = other.cleared
		other.ofEarlierStep = other.ofEarlierStep || other.complete() && isEpochs(b.title)
	}
	if i == 0 {
		s.innerFraction = 0
	}
	if to.complete() {
		s.ends++
	}
	b.ofEarlierStep, b.endsSeen = false, s.ends
}

// hasOpenBar reports whether a bar has begun and not finished on a row above the given one.
func (s *barSet) hasOpenBar(above int) bool {
	return slices.ContainsFunc(s.list, func(b *bar) bool { return b.drawn && !b.complete() && !b.gone && b.row < above })
}
