package progress

import (
	"slices"
	"time"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

const (
	// maxCounts bounds how deep counts nest, and maxParts the bars of one round that are timed.
	maxCounts, maxParts = 4, 8
	// minTimedStep is the shortest step whose timing says whether it is announced or reported.
	minTimedStep = 200 * time.Millisecond
)

// A count is a reading that is printed anew at each step, on a line of its own
// or in a bar's title, such as "Epoch 3/10".
type count struct {
	reading
	row int // or -1 in a title

	announced bool // a step is printed as it begins, not when it is done
	reported  bool // it comes with the step's result
	fromZero  bool
	steps     int // how often it has changed
	firstAt   time.Duration
}

// with is the count's fraction, given that of its present step.
func (c *count) with(inner float64) float64 {
	finished := c.done
	if !c.isCount() {
		return c.fraction()
	} else if c.announced && !c.fromZero {
		finished--
	}
	return min(max(finished+inner, 0)/c.total, 1)
}

// nesting combines counts with each other and with the bars inside them.
type nesting struct {
	counts []count // the outermost first
	bars   bars
	// ignored are the labels of counts that turned out to be remarks within a bar.
	ignored []string

	// innermost is the latest reading at the deepest level. When a count has just
	// changed, doubted is its index + 1, until the next one shows whether that began again.
	innermost float64
	doubted   int

	reached float64 // by the bars of the present step
	// A round may have several bars, such as training and validation. The times
	// that they took in the round before give their weights.
	parts, earlierParts []time.Duration
	generation          int
	partBegan           time.Duration
}

func (n *nesting) seeText(line screen.Line) { n.bars.seeText(line) }

// see reports whether there is a new level.
func (n *nesting) see(shown readings, line screen.Line, now time.Duration) bool {
	r := shown.inner
	isBar := (shown.drawn || line.InPlace) && !countsRound(shown, line)
	if line.InPlace { // what looked like a count was the first frame of a display
		n.counts = slices.DeleteFunc(n.counts, func(c count) bool { return c.row >= line.Row })
	}
	for _, outer := range shown.outer {
		n.seeCount(count{reading: outer, row: -1, announced: true}, now)
	}
	if !isBar {
		n.bars.seeText(line)
		c := count{reading: r, row: line.Row, reported: statesResult(line.Text)}
		if c.announced = isRound(r.label) && !c.reported; line.InPlace {
			c.row = -1
		}
		if depth := n.depthOf(r); n.doubted > 0 && depth >= n.doubted {
			n.resolveDoubt(r.fraction(), false)
		}
		depth := n.seeCount(c, now)
		if depth > 0 {
			n.innermost = r.fraction()
			n.hasInner(depth)
		}
		return depth >= 0
	}

	n.bars.see(shown, line)
	fraction := n.bars.level().fraction
	if n.doubted > 0 {
		n.resolveDoubt(fraction, true)
	}
	n.innermost = fraction
	n.hasInner(len(n.counts))
	n.reached = max(n.reached, n.weigh(fraction, now))
	return true
}

// countsRound reports whether the reading is the line's own "Epoch 3/10", and not that of a bar with such a title.
func countsRound(shown readings, line screen.Line) bool {
	if !isRound(shown.inner.label) || line.Stacked {
		return false
	}
	f, _, _ := nextFigure(line.Text, shown.start)
	return !f.percent && !f.besideBar()
}

// depthOf returns the index of the count that r continues, or -1.
func (n *nesting) depthOf(r reading) int {
	return slices.IndexFunc(n.counts, func(c count) bool {
		return c.label == r.label && c.isCount() == r.isCount() && (c.total == r.total || r.label != "" || r.done == c.done+1)
	})
}

// seeCount returns the count's index, or -1 if it is ignored.
func (n *nesting) seeCount(next count, now time.Duration) int {
	if slices.Contains(n.ignored, next.label) {
		return -1
	}
	i := n.depthOf(next.reading)
	if i < 0 {
		n.counts = slices.DeleteFunc(n.counts, func(c count) bool {
			return c.complete() && !c.announced || isBatch(c.label) && isRound(next.label)
		})
		i = min(len(n.counts), maxCounts-1)
		next.fromZero, next.firstAt = next.done == 0, now
		n.counts, n.parts = append(n.counts[:i], next), nil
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
	c.reading, c.row, c.steps = next.reading, next.row, c.steps+1
	n.counts = n.counts[:i+1]
	n.beginStep(i, now)
	return i
}

func (n *nesting) beginStep(depth int, now time.Duration) {
	n.endPart(now)
	if n.earlierParts, n.parts = n.parts, nil; !isRound(n.counts[depth].label) {
		n.earlierParts = nil
	}
	n.reached = 0
	if n.doubted == 0 || n.doubted > depth {
		n.doubted = depth + 1
	}
}

// hasInner notes progress inside the first depth counts. Seen in a first step, it shows that the step was announced.
func (n *nesting) hasInner(depth int) {
	for i := range n.counts[:depth] {
		if c := &n.counts[i]; c.steps == 0 && c.done <= 1 && !c.reported {
			c.announced = true
		}
	}
}

// resolveDoubt drops a count if the progress inside it went on through its change:
// that covers the whole run, as a bar of all the steps with the epoch in its title does.
func (n *nesting) resolveDoubt(fraction float64, ofBar bool) {
	i, before := n.doubted-1, n.innermost
	if n.doubted = 0; i >= len(n.counts) || fraction < before || fraction == 0 || before == 1 {
		return
	}
	c := &n.counts[i]
	remark := ofBar && c.row >= 0 && before > 0
	agrees := c.steps > 0 && (ofBar || fraction > before) && fraction > c.with(0)/2 && fraction <= c.with(1) && (before > 0 || c.total == n.barTotal())
	if (remark || agrees) && len(n.ignored) < maxParts {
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

// weigh turns the fraction of one of a round's bars into that of the round.
func (n *nesting) weigh(fraction float64, now time.Duration) float64 {
	if n.generation != n.bars.generation && len(n.parts) < maxParts || len(n.parts) == 0 {
		n.endPart(now)
		n.parts, n.generation, n.partBegan = append(n.parts, 0), n.bars.generation, now
	}
	part := len(n.parts) - 1
	var before, all time.Duration
	for i, d := range n.earlierParts {
		if all += d; i < part {
			before += d
		}
	}
	if part >= len(n.earlierParts) || all == 0 {
		return fraction
	}
	return (float64(before) + fraction*float64(n.earlierParts[part])) / float64(all)
}

func (n *nesting) endPart(now time.Duration) {
	if len(n.parts) > 0 {
		n.parts[len(n.parts)-1] = now - n.partBegan
	}
}

func (n *nesting) level() level {
	if len(n.counts) == 0 {
		if n.bars.latest == nil {
			return level{}
		}
		return n.bars.level()
	}
	outermost := &n.counts[0]
	// A bar of the rounds themselves, with the round in its title and perhaps others below it.
	if len(n.counts) == 1 && outermost.row < 0 && n.bars.stacked && outermost.total == n.barTotal() {
		return n.bars.level()
	}
	fraction := n.reached
	for _, c := range slices.Backward(n.counts) {
		fraction = c.with(fraction)
	}
	return level{known: true, fraction: fraction, step: outermost.step}
}
