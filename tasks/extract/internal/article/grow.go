package article

import "iter"

// A growth is the winner, with the other parts of its text that are found so far.
type growth struct {
	span
	prose uint32
	core  *box // the winner
	inner *box // the widest box around it that has been searched
}

// grow returns the span of the winner and of the other parts of its text,
// which lie beside it or beside a box around it.
func (c *chooser) grow(winner uint32) span {
	core := c.boxes.at(winner)
	g := growth{span: core.span, prose: core.prose, core: core, inner: core}
	for i := winner + 1; i < c.boxes.len && c.goOn(); i++ {
		outer := c.boxes.at(i)
		if outer.firstBox > winner {
			continue
		}
		if g.inner.span == c.story {
			break
		}
		var gained uint32
		var lone box // the blocks of prose that are directly in outer
		for part, index := range c.parts(i) {
			switch {
			case part.span == g.inner.span || !g.resembles(&part):
			case index == none:
				lone.span = span{part.first, max(lone.end, part.end)}
				lone.add(part.mass)
			case c.continues(&g, &part):
				g.span, gained = g.join(part.span), gained+part.prose
			}
		}
		if lone.prose > 0 && c.surrounds(&g, &lone, outer) {
			g.span, gained = g.join(lone.span), gained+lone.prose
		}
		g.prose, g.inner = g.prose+gained, outer
	}
	return g.span
}

func (s span) join(other span) span { return span{min(s.first, other.first), max(s.end, other.end)} }

// resembles reports whether part is prose as much as the winner is.
func (g *growth) resembles(part *box) bool {
	return part.hints&foreign&^g.inner.hints == 0 && part.linkDensity() < 0.25 &&
		part.proseDensity() >= 0.65*g.core.proseDensity()
}

// continues reports whether a box of prose beside the text is more of it.
func (c *chooser) continues(g *growth, part *box) bool {
	near := g.inner == g.core || g.inner.prose < g.prose+g.prose/10 && g.inner.end-g.inner.first < g.end-g.first+5
	alike := part.style == g.inner.style
	plain := part.linkDensity() < 0.1 && part.proseDensity() >= 0.85*g.core.proseDensity()
	switch {
	case alike && part.prose >= longLine && (near || part.prose > g.prose/5):
		return true
	case c.isBook():
		return plain && (part.size >= 4*longParagraph || part.size >= longParagraph && (part.hints&content != 0 || part.end-part.first > 2))
	}
	choppy := part.prosePerBlock() < g.core.prosePerBlock()/3 // as comments are, with their names and dates
	return plain && !choppy && part.size >= 6*longParagraph && part.prose > g.prose/4 && (near || part.votes > g.core.votes/2)
}

// surrounds reports whether the lone blocks of outer are more of the text.
func (c *chooser) surrounds(g *growth, lone, outer *box) bool {
	inParagraph := c.blocks.at(lone.first).kind == paragraph
	switch {
	case outer.ownStyle == g.inner.style && g.inner.end == outer.end && lone.end == g.inner.first:
		return true // each paragraph opens a box, and none closes it
	case c.isBook() && lone.size >= longParagraph:
		return true
	}
	return g.inner == g.core && (inParagraph && lone.prose >= longLine*3/4 || lone.prose >= 2*longParagraph)
}

// parts yields what is directly in a box, last first: boxes with their
// numbers, and blocks in the form of one with none.
func (c *chooser) parts(outer uint32) iter.Seq2[box, uint32] {
	return func(yield func(box, uint32) bool) {
		whole := c.boxes.at(outer)
		for end, next := whole.end, outer; end > whole.first && c.goOn(); {
			var part box
			index := none
			if next > whole.firstBox && c.boxes.at(next-1).end == end {
				part, index = *c.boxes.at(next - 1), next-1
				next = part.firstBox
			} else {
				part = box{span: span{end - 1, end}, hints: c.blocks.at(end - 1).hints, mass: c.mass(end - 1)}
			}
			if !yield(part, index) {
				return
			}
			end = part.first
		}
	}
}
