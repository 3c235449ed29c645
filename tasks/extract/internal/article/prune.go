package article

import (
	"bytes"
	"slices"
)

// prune marks the blocks of chosen that are foreign to the article, and
// returns it without such blocks at its ends.
func (c *chooser) prune(chosen span, winner uint32) span {
	core := c.boxes.at(winner)
	c.dropBoxes(chosen, func(b *box) bool { return !b.covers(core.span) && c.foreignBox(b, core) })
	for i := chosen.first; i < chosen.end && c.goOn(); i++ {
		b := c.blocks.at(i)
		whole := core.span == span{i, i + 1} && core.votes > 0
		b.drop = b.drop || !whole && c.foreignBlock(i)
		if i == c.headline && c.repeatsTitle && (!c.isBook() || c.size(span{chosen.first, i}) < 4*longParagraph) {
			b.drop = true
		}
	}
	if chosen = c.trim(chosen); chosen.first == chosen.end {
		return chosen
	}
	if c.isBook() {
		return chosen
	}
	c.dropIdleHeadings(chosen)
	return c.trim(c.withoutTail(c.withoutHead(chosen)))
}

func (c *chooser) dropBoxes(within span, unwanted func(*box) bool) {
	for i := c.boxes.len; i > 0 && c.goOn(); {
		i--
		if b := c.boxes.at(i); within.covers(b.span) && unwanted(b) {
			c.mark(b.span, true)
			i = b.firstBox
		}
	}
}

func (c *chooser) foreignBox(b, core *box) bool {
	if table := c.gridTable(b.first); table != 0 && (table == c.gridTable(b.first-1) || table == c.gridTable(b.end)) {
		return false // it is a part of a table
	}
	if h := b.hints & foreign; h != 0 && !c.chapterHead(h, b.span) {
		// A hint that the winner shares, with its style, is just this page's name for a part.
		return h&^core.hints != 0 || b.style != core.style
	}
	return b.hints&tabular == 0 && b.linkDensity() > 0.5 && b.proseDensity() < 0.15
}

// chapterHead holds for the header of a part of a book. In news it has only bylines.
func (c *chooser) chapterHead(h hints, s span) bool {
	first := c.blocks.at(s.first)
	return h&foreign == header && c.isBook() && (first.kind == heading || first.kind == topHeading && s.first > 0)
}

func (c *chooser) foreignBlock(i uint32) bool {
	b := c.blocks.at(i)
	switch {
	case b.hints&foreign != 0 && c.gridTable(i) != 0: // a cell may well be a "date" or a "rating"
		return false
	case b.hints&foreign != 0 && !c.chapterHead(b.hints, span{i, i + 1}):
		return true
	case b.kind == cell || b.kind == item || b.kind == preformatted:
		return false
	case b.pointer: // an address that is spelled out is meant to be read
		return !bytes.HasPrefix(c.text.piece(c.start(i), b.end), []byte("http"))
	}
	return c.isAdvertLabel(i)
}

// isAdvertLabel knows the words with which publishers must mark an advert.
func (c *chooser) isAdvertLabel(i uint32) bool {
	b := c.blocks.at(i)
	if b.end-c.start(i) >= longestLabel || b.stops || b.kind > paragraph || !c.goOnSlowly() {
		return false
	}
	switch letters(string(c.text.piece(c.start(i), b.end))) {
	case "ad", "advert", "advertisement", "advertising", "sponsored", "storycontinuesbelow", "storycontinuesbelowadvertisement",
		"anzeige", "werbung", "publicité", "publicidad", "publicidade", "pubblicità", "advertentie", "reklama", "реклама", "iklan", "广告", "広告", "광고":
		return true
	}
	return false
}

// dropIdleHeadings drops each heading of a list of links that was dropped.
func (c *chooser) dropIdleHeadings(s span) {
	for i := s.first; i+2 < s.end && c.goOn(); i++ {
		b, next, after := c.blocks.at(i), c.blocks.at(i+1), c.blocks.at(i+2)
		label := b.kind >= heading || b.end-c.start(i) < longestLabel && b.kind <= paragraph && c.isLabel(i)
		if label && next.drop && after.drop && next.linked > 0 && after.linked > 0 && (next.kind == item || next.pointer && after.pointer) {
			b.drop = true
		}
	}
}

// isLabel holds for a short block that is no sentence, or that leads to something.
func (c *chooser) isLabel(i uint32) bool {
	b := c.blocks.at(i)
	return b.end-c.start(i) < longLine && (!b.stops || c.text.piece(b.end-1, b.end)[0] == ':')
}

// withoutHead leaves out the section names, dates and such before the first paragraph.
func (c *chooser) withoutHead(s span) span {
	first := s.first
	if s.holds(c.headline) && c.headline+1 < s.end && c.kept(span{first, c.headline}) < min(longParagraph, c.kept(s)/10) {
		first = c.headline
	}
	for i := first; i < s.end && c.goOn(); i++ {
		if b := c.blocks.at(i); !b.drop && (b.kind != loose || !c.isLabel(i)) {
			if b.kind != loose && c.kept(span{first, i}) < longParagraph {
				first = i
			}
			break
		}
	}
	return span{first, s.end}
}

// withoutTail leaves out the labels, links and empty sections after the last paragraph.
func (c *chooser) withoutTail(s span) span {
	for end := s.end; end > s.first && c.goOn(); end-- {
		b := c.blocks.at(end - 1)
		switch {
		case b.drop || b.kind >= heading || c.isAppeal(end-1):
		case b.kind == loose && c.isLabel(end-1), b.kind == paragraph && b.stops && c.isLabel(end-1):
		case b.kind <= item && c.mass(end-1).linkDensity() > 0.4 && (b.kind == item || !b.stops && b.end-c.start(end-1) < 2*longLine):
		case (b.kind != loose || b.end-c.start(end-1) >= longParagraph) && c.kept(span{end, s.end}) < c.kept(s)/5:
			return span{s.first, end}
		default:
			return s
		}
	}
	return s
}

// isAppeal holds for a short plea to follow a link.
func (c *chooser) isAppeal(i uint32) bool {
	b := c.blocks.at(i)
	if b.linked == 0 || b.end-c.start(i) > longParagraph || !c.goOnSlowly() {
		return false
	}
	text := bytes.ToLower(c.text.appendTo(nil, c.start(i), b.end))
	return slices.ContainsFunc([]string{"subscribe", "newsletter", "sign up", "follow us", "click here"}, func(plea string) bool {
		return bytes.Contains(text, []byte(plea))
	})
}

// kept is the size of the blocks that are not dropped.
func (c *chooser) kept(s span) (size uint32) {
	for i := s.first; i < s.end && c.goOn(); i++ {
		if b := c.blocks.at(i); !b.drop {
			size += b.end - c.start(i)
		}
	}
	return size
}

func (c *chooser) trim(s span) span {
	for s.first < s.end && c.blocks.at(s.first).drop && c.goOn() {
		s.first++
	}
	for s.first < s.end && c.blocks.at(s.end-1).drop && c.goOn() {
		s.end--
	}
	return s
}
