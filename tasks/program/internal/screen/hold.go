package screen

import (
	"bytes"
	"slices"
	"time"
)

// A finished line cannot be taken back, so rows that the program may draw again are held.
const (
	// Until it first goes back, how long depends on how much the rows look like a display.
	holdPossible = 250 * time.Millisecond  // several rows at once, or one with a figure
	holdLikely   = 1100 * time.Millisecond // both
	holdHidden   = 2 * time.Second         // the cursor is hidden
	// holdPage outlasts the usual periods of programs that clear the screen and start again.
	holdPage = 3500 * time.Millisecond

	// A display is over holdBelow after the program has printed below it, or holdGrown
	// after a frame that added rows. One that is redrawn rarely gets a few of its periods.
	holdBelow = time.Second
	holdGrown = 5 * time.Second
	maxPeriod = time.Minute
)

// A display is the rows that a program draws again and again.
type display struct {
	height int // how many rows above the last it goes back to; zero if there is no display
	top    int // the highest row of the latest frame

	// Since the last Settle:
	redrawn bool
	added   int // rows, after any going back

	drawnAt      time.Time
	period       time.Duration
	endsAt       time.Time // zero unless it may be over
	printedBelow bool
	cursorHidden bool
}

// goBack notes a move up to row, which is height above the last.
func (d *display) goBack(row, height int) {
	if !d.redrawn || row < d.top {
		d.top = row
	}
	d.height, d.redrawn, d.added = max(d.height, height), true, 0
}

// settle ends the display if its time has come.
func (d *display) settle(now time.Time) {
	switch {
	case d.redrawn:
		if !d.drawnAt.IsZero() {
			d.period = min(max(now.Sub(d.drawnAt), d.period/2), maxPeriod)
		}
		d.drawnAt, d.endsAt, d.printedBelow = now, time.Time{}, false
		if d.added > 0 {
			d.endsAt = now.Add(max(holdGrown, 3*d.period))
		}
	case d.height == 0:
	case d.added > 0 && !d.printedBelow:
		d.endsAt, d.printedBelow = now.Add(max(holdBelow, 2*d.period)), true
	case !d.endsAt.IsZero() && !now.Before(d.endsAt):
		*d = display{cursorHidden: d.cursorHidden}
	}
	d.redrawn, d.added = false, 0
}

// Settle finishes the rows that the program is unlikely to draw again. Call it
// shortly after writing, and again at the time that it returns, unless that is zero.
func (s *Screen) Settle(now time.Time) (due time.Time) {
	if s.unseen {
		s.watcher.Line(s.line(Unfinished))
	}
	s.holdNewRows(now)
	s.display.settle(now)

	n := s.cursor
	if d := &s.display; d.height > 0 {
		n, due = max(min(n, len(s.rows)-1-d.height, d.top-s.first), 0), d.endsAt
	}
	if page, until, held := s.settlePages(now); held && page < n {
		n, due = page, until
	}
	if i := slices.IndexFunc(s.rows[:n], func(r *row) bool { return r.heldUntil.After(now) }); i >= 0 {
		n, due = i, s.rows[i].heldUntil
	}
	s.finish(n)
	return due
}

// Flush finishes every row above the cursor, for a program that is waiting for an answer.
func (s *Screen) Flush() { s.finish(s.cursor) }

// holdNewRows gives the rows above the cursor their times, in case they are a display's first frame.
func (s *Screen) holdNewRows(now time.Time) {
	fresh := s.rows[:s.cursor]
	for len(fresh) > 0 && !fresh[0].heldUntil.IsZero() {
		fresh = fresh[1:]
	}
	var hold time.Duration
	figure := slices.ContainsFunc(fresh, func(r *row) bool { return bytes.ContainsAny(r.text, "%/█━") })
	switch several := len(fresh) > 1; {
	case s.display.height > 0:
	case s.display.cursorHidden:
		hold = holdHidden
	case len(fresh) > 0 && fresh[0].redrawn: // a bar that has finished, and what follows it
	case several && figure:
		hold = holdLikely
	case several || figure:
		hold = holdPossible
	}
	for _, r := range fresh {
		r.heldUntil = now.Add(hold)
	}
}
