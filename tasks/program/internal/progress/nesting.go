package progress

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

const (
	// maxCounts bounds how deep counts nest, and maxIgnored the labels that are ignored.
	maxCounts, maxIgnored = 4, 8
	// restartFall is how far a figure must fall to have begun again.
	restartFall = 0.5
	// minTimedStep is the shortest step whose timing says whether it is announced or reported.
	minTimedStep = 200 * time.Millisecond
)

// nesting combines counts with each other and with the bars inside them.
type nesting struct {
	counts []count // the outermost first
	bars   barSet
	series barSeries
	plain  plainPercent
	// command is the program's words, which may give the number of epochs.
	command []string
	// ignored are the labels of counts that turned out to be remarks within a bar.
	ignored []string

	// innermost is the latest fraction at the deepest level.
	innermost float64
	// unconfirmed is 1 + the index of a count that has just changed, or else 0. The
	// count is a real outer level only if the next inner fraction starts again.
	unconfirmed int

	innerFraction float64 // reached by the bars of the present step
	round         roundParts
}

// seeText takes a line with no progress, and reports whether there is a new status.
func (n *nesting) seeText(line screen.Line, clock func() time.Duration) bool {
	n.bars.seeText(line)
	epoch, announced := announcedEpoch(line.Text)
	return announced && line.Ending == screen.Newline && n.seeOuter(bareEpoch(epoch), line, math.MaxInt, clock())
}

// seeOuter takes the count of a round that is beginning, and reports whether it was
// used. A bare epoch is ignored while a bar is open on a row before barsAbove, as that bar counts the epochs.
func (n *nesting) seeOuter(r ratio, line screen.Line, barsAbove int, now time.Duration) bool {
	c := count{ratio: r, row: -1, announced: true, inclusive: r.done == 0 && !r.bare && isRound(r.label) && lastEpochIsTotal(r.total, line.Text, n.command)}
	if r.bare {
		if i := n.depthOf(r); i >= 0 && !n.counts[i].bare || i < 0 && n.bars.hasOpenBar(barsAbove) {
			return false
		}
		if total := epochsOption(n.command); total > 0 && r.done <= total {
			c.total, c.step = total, fmt.Sprintf("%.0f/%.0f", r.done, total)
		}
	}
	// A bar that had the round in its title and filled up is over, with all that was drawn below it.
	if i := n.depthOf(r); i >= 0 && n.counts[i].done != r.done && n.bars.stacked && n.bars.list[0].row == line.Row && n.bars.list[0].complete() {
		n.bars = barSet{generation: n.bars.generation + 1}
	}
	return n.seeCount(c, now) >= 0
}

// see reports whether there is a new status.
func (n *nesting) see(shown lineProgress, line screen.Line, now time.Duration) bool {
	r := shown.inner
	isBar := (shown.drawn || line.InPlace) && !countsRound(shown, line)
	if !shown.drawn && !r.isCount() && !n.plain.isProgress(shown, line) {
		n.bars.seeText(line)
		return n.plain.dismissed == r.label && r.label != ""
	}
	if line.InPlace { // what looked like a count was the first frame of a display
		n.counts = slices.DeleteFunc(n.counts, func(c count) bool { return c.row >= line.Row })
	}
	for _, outer := range shown.outer {
		n.seeOuter(outer, line, line.Row, now)
	}
	if !isBar {
		return n.seeLineCount(r, line, now)
	}
	n.seeBar(shown, line, now)
	return true
}

// seeLineCount takes a count that is printed on a line of its own, and reports whether it was used.
func (n *nesting) seeLineCount(r ratio, line screen.Line, now time.Duration) bool {
	inBar := n.bars.hasOpenBar(math.MaxInt) && n.bars.drawnOn(line.Row)
	if n.bars.seeText(line); inBar && isBatch(r.label) { // a remark, for which the bar has made room
		return false
	}
	c := count{ratio: r, row: line.Row, reported: statesResult(line.Text)}
	c.inclusive = r.done == 0 && isRound(r.label) && lastEpochIsTotal(r.total, line.Text, n.command)
	if c.announced = isRound(r.label) && !c.reported; line.InPlace {
		c.row = -1
	}
	if depth := n.depthOf(r); n.unconfirmed > 0 && (depth < 0 || depth >= n.unconfirmed) {
		n.confirmCount(r.fraction(), false)
	}
	depth := n.seeCount(c, now)
	if depth > 0 {
		n.innermost = r.fraction()
		n.noteInner(depth)
	}
	return depth >= 0
}

func (n *nesting) seeBar(shown lineProgress, line screen.Line, now time.Duration) {
	// A count that was complete when it was first printed, such as the bytes of a finished download, has nothing inside it.
	n.counts = slices.DeleteFunc(n.counts, func(c count) bool { return c.complete() && c.steps == 0 && !c.announced })
	n.bars.see(shown, line)
	n.series.see(&n.bars, now)
	fraction := n.bars.status().fraction
	if n.unconfirmed > 0 {
		n.confirmCount(fraction, true)
	}
	n.innermost = fraction
	n.noteInner(len(n.counts))
	n.innerFraction = max(n.innerFraction, n.round.fraction(n.bars.generation, fraction, now))
}

// countsRound reports whether the inner ratio is the line's own "Epoch 3/10", and not that of a bar with such a title.
func countsRound(shown lineProgress, line screen.Line) bool {
	if !isRound(shown.inner.label) || line.Stacked {
		return false
	}
	f, _, _ := nextFigure(line.Text, shown.start)
	return !f.percent && !f.besideBar()
}

// depthOf returns the index of the count that r continues, or -1.
func (n *nesting) depthOf(r ratio) int {
	return slices.IndexFunc(n.counts, func(c count) bool {
		return c.label == r.label && c.isCount() == r.isCount() && (c.total == r.total || r.label != "" || r.done == c.done+1)
	})
}

// seeCount returns the count's index, or -1 if it is ignored.
func (n *nesting) seeCount(next count, now time.Duration) int {
	if slices.Contains(n.ignored, next.label) {
		return -1
	}
	i := n.depthOf(next.ratio)
	if i >= 0 && n.counts[i].bare && !next.bare {
		n.counts, i = n.counts[:i], -1
	}
	if i < 0 {
		n.counts = slices.DeleteFunc(n.counts, func(c count) bool {
			return c.complete() && !c.announced || isBatch(c.label) && isRound(next.label)
		})
		i = min(len(n.counts), maxCounts-1)
		next.fromZero, next.firstAt = next.done == 0, now
		n.counts, n.round = append(n.counts[:i], next), roundParts{}
		n.beginStep(i, now)
		return i
	}

	c := &n.counts[i]
	if next.done == c.done {
		return i
	}
	// A first step that took far less time than the second had only been announced.
	if second := now - c.firstAt; c.steps == 0 && c.done == 1 && next.done == 2 && second >= minTimedStep && (isStep(c.label) || isActivity(c.label)) {
		c.announced = c.announced || c.firstAt < second/2
	}
	if c.fraction()-next.fraction() > restartFall && c.total == next.total {
		c.restartedAt = now
	}
	c.inclusive = c.inclusive || c.fromZero && c.announced && isRound(c.label) && next.complete()
	c.ratio, c.row, c.steps = next.ratio, next.row, c.steps+1
	n.counts = n.counts[:i+1]
	n.beginStep(i, now)
	return i
}

func (n *nesting) beginStep(depth int, now time.Duration) {
	n.round.next(isRound(n.counts[depth].label), now)
	n.innerFraction = 0
	if n.unconfirmed == 0 || n.unconfirmed > depth {
		n.unconfirmed = depth + 1
	}
}

// noteInner notes progress inside the first depth counts. During a count's first
// step, that shows that the count is printed as each step begins.
func (n *nesting) noteInner(depth int) {
	for i := range n.counts[:depth] {
		if c := &n.counts[i]; c.steps == 0 && c.done <= 1 && !c.reported {
			c.announced = true
		}
	}
}

// confirmCount drops the unconfirmed count if the inner fraction did not start again
// when the count changed. That fraction then covers the whole run, as a bar of all
// the steps does that has the epoch in its title.
func (n *nesting) confirmCount(fraction float64, ofBar bool) {
	i, before := n.unconfirmed-1, n.innermost
	if n.unconfirmed = 0; i >= len(n.counts) || fraction < before || fraction == 0 || before == 1 {
		return
	}
	c := &n.counts[i]
	remark := ofBar && c.row >= 0 && before > 0
	agrees := c.steps > 0 && (ofBar || fraction > before) && fraction > c.fractionWith(0)/2 && fraction <= c.fractionWith(1) && (before > 0 || c.total == n.barTotal())
	agrees = agrees || c.bare && c.steps > 0 && before > 0
	if (remark || agrees) && len(n.ignored) < maxIgnored {
		n.ignored, n.counts = append(n.ignored, c.label), slices.Delete(n.counts, i, i+1)
	}
}

// barTotal is that of the outermost bar, or zero.
func (n *nesting) barTotal() float64 {
	if len(n.bars.list) == 0 {
		return 0
	}
	return n.bars.list[0].total
}

func (n *nesting) status() status {
	if len(n.counts) == 0 {
		if b := n.bars.latest; b == nil || !b.drawn && b.label != "" && b.label == n.plain.dismissed {
			return status{}
		}
		s := n.bars.status()
		s.repeatedAt = n.series.repeatedAt
		return s
	}
	outermost := &n.counts[0]
	// A bar of the rounds themselves, with the round in its title and perhaps others below it.
	if len(n.counts) == 1 && outermost.row < 0 && n.bars.stacked && outermost.total == n.barTotal() {
		return n.bars.status()
	}
	fraction := n.innerFraction
	for _, c := range slices.Backward(n.counts) {
		fraction = c.fractionWith(fraction)
	}
	return status{
		known: !math.IsInf(outermost.total, 1), fraction: fraction, step: outermost.step,
		repeatedAt: outermost.restartedAt, inEpochs: outermost.label == "epoch",
	}
}
