package article

import "iter"

// An extension is the best box, with the other parts of its text that are found so far.
type extension struct {
	span
	prose uint32
	best  *box
	inner *box // the widest box around it that has been searched
}

// extend returns the span of the best box and of the other parts of its text,
// which lie beside it or beside a box around it.
func (c *chooser) extend(best uint32) span {
	bestBox := c.boxes.at(best)
	g := extension{span: bestBox.span, prose: bestBox.prose, best: bestBox, inner: bestBox}
	for i := best + 1; i < c.boxes.len && c.proceed(); i++ {
		outer := c.boxes.at(i)
		if outer.firstBox > best {
			continue
		}
		if g.inner.span == c.story {
			break
		}
		var gained uint32
		var direct box // the blocks of prose that are directly in outer
		for part, index := range c.parts(i) {
			switch {
			case part.span == g.inner.span || !g.resembles(&part):
			case index == none:
				direct.span = span{part.first, max(direct.end, part.end)}
				direct.add(part.textStats)
			case c.continues(&g, &part):
				g.span, gained = g.join(part.span), gained+part.prose
			}
		}
		if direct.prose > 0 && c.surrounds(&g, &direct, outer) {
			g.span, gained = g.join(direct.span), gained+direct.prose
		}
		g.prose, g.inner = g.prose+gained, outer
	}
	return g.span
}

func (s span) join(other span) span { return span{min(s.first, other.first), max(s.end, other.end)} }

// resembles reports whether part is nearly as dense in prose as the best box.
func (g *extension) resembles(part *box) bool {
	return part.hints&nonContent&^g.inner.hints == 0 && part.linkDensity() < 0.25 &&
		part.proseDensity() >= 0.65*g.best.proseDensity()
}

// continues reports whether a box of prose beside the text is more of it.
func (c *chooser) continues(g *extension, part *box) bool {
	near := g.inner == g.best || g.inner.prose < g.prose+g.prose/10 && g.inner.end-g.inner.first < g.end-g.first+5
	alike := part.style == g.inner.style
	plain := part.linkDensity() < 0.1 && part.proseDensity() >= 0.85*g.best.proseDensity()
	switch {
	case alike && part.prose >= longLine && (near || part.prose > g.prose/5):
		return true
	case c.isBook():
		return plain && (part.size >= 4*longParagraph || part.size >= longParagraph && (part.hints&content != 0 || part.end-part.first > 2))
	}
	choppy := part.prosePerBlock() < g.best.prosePerBlock()/3 // as comments are, with their names and dates
	return plain && !choppy && part.size >= 6*longParagraph && part.prose > g.prose/4 && (near || part.proseScore > g.best.proseScore/2)
}

// surrounds reports whether the blocks that are directly in outer are more of the text.
func (c *chooser) surrounds(g *extension, direct, outer *box) bool {
	inParagraph := c.blocks.at(direct.first).kind == paragraph
	switch {
	case outer.ownStyle == g.inner.style && g.inner.end == outer.end && direct.end == g.inner.first:
		return true // each paragraph opens a box, and none closes it
	case c.isBook() && direct.size >= longParagraph:
		return true
	}
	return g.inner == g.best && (inParagraph && direct.prose >= longLine*3/4 || direct.prose >= 2*longParagraph)
}

// parts yields the children of a box, from last to first, with their indexes.
// A block is yielded as a box of its own, with the index none.
func (c *chooser) parts(outer uint32) iter.Seq2[box, uint32] {
	return func(yield func(box, uint32) bool) {
		whole := c.boxes.at(outer)
		for end, next := whole.end, outer; end > whole.first && c.proceed(); {
			var part box
			index := none
			if next > whole.firstBox && c.boxes.at(next-1).end == end {
				part, index = *c.boxes.at(next - 1), next-1
				next = part.firstBox
			} else {
				part = box{span: span{end - 1, end}, hints: c.blocks.at(end - 1).hints, textStats: c.stats(end - 1)}
			}
			if !yield(part, index) {
				return
			}
			end = part.first
		}
	}
}
