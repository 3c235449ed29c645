package article

import (
	"bytes"
	"slices"
)

// prune marks the blocks of chosen that are no part of the article, and
// returns it without such blocks at its ends.
func (c *chooser) prune(chosen span, best uint32) span {
	bestBox := c.boxes.at(best)
	c.dropBoxes(chosen, func(b *box) bool { return !b.covers(bestBox.span) && c.isNonContentBox(b, bestBox) })
	for i := chosen.first; i < chosen.end && c.proceed(); i++ {
		b := c.blocks.at(i)
		whole := bestBox.span == span{i, i + 1} && bestBox.proseScore > 0
		b.drop = b.drop || !whole && c.isNonContentBlock(i)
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
	c.dropOrphanHeadings(chosen)
	return c.trim(c.withoutTail(c.withoutHead(chosen)))
}

func (c *chooser) dropBoxes(within span, unwanted func(*box) bool) {
	for i := c.boxes.len; i > 0 && c.proceed(); {
		i--
		if b := c.boxes.at(i); within.covers(b.span) && unwanted(b) {
			c.mark(b.span, true)
			i = b.firstBox
		}
	}
}

func (c *chooser) isNonContentBox(b, bestBox *box) bool {
	if b.hints&nonContent == 0 && b.linked == 0 {
		return false
	}
	if table := c.gridTable(b.first); table != 0 && (table == c.gridTable(b.first-1) || table == c.gridTable(b.end)) {
		return false // it is a part of a table
	}
	if h := b.hints & nonContent; h != 0 && !c.isChapterHeader(h, b.span) {
		// If the best box has the same hint and style, the hint is only how this page names the parts of its text.
		return h&^bestBox.hints != 0 || b.style != bestBox.style
	}
	return b.hints&tabular == 0 && b.linkDensity() > 0.5 && b.proseDensity() < 0.15
}

// isChapterHeader holds for the header of a part of a book. In news it has only bylines.
func (c *chooser) isChapterHeader(h hints, s span) bool {
	first := c.blocks.at(s.first)
	return h&nonContent == header && c.isBook() && (first.kind == heading || first.kind == topHeading && s.first > 0)
}

func (c *chooser) isNonContentBlock(i uint32) bool {
	b := c.blocks.at(i)
	switch {
	case b.hints&nonContent != 0 && c.gridTable(i) != 0: // a cell may well be a "date" or a "rating"
		return false
	case b.hints&nonContent != 0 && !c.isChapterHeader(b.hints, span{i, i + 1}):
		return true
	case b.kind == cell || b.kind == item || b.kind == preformatted:
		return false
	case b.linkOnly: // an address that is spelled out is meant to be read
		return !bytes.HasPrefix(c.text.piece(c.start(i), b.end), []byte("http"))
	}
	return c.isAdvertLabel(i)
}

// isAdvertLabel reports whether a block is one of the words with which publishers mark an advert.
func (c *chooser) isAdvertLabel(i uint32) bool {
	b := c.blocks.at(i)
	if b.end-c.start(i) >= longestLabel || b.isSentence || b.kind > paragraph || !c.proceedSlow() {
		return false
	}
	switch letters(string(c.text.piece(c.start(i), b.end))) {
	case "ad", "advert", "advertisement", "advertising", "sponsored", "storycontinuesbelow", "storycontinuesbelowadvertisement",
		"anzeige", "werbung", "publicité", "publicidad", "publicidade", "pubblicità", "advertentie", "reklama", "реклама", "iklan", "广告", "広告", "광고":
		return true
	}
	return false
}

// dropOrphanHeadings drops each heading of a list of links that was dropped.
func (c *chooser) dropOrphanHeadings(s span) {
	for i := s.first; i+2 < s.end && c.proceed(); i++ {
		b, next, after := c.blocks.at(i), c.blocks.at(i+1), c.blocks.at(i+2)
		label := b.kind >= heading || b.end-c.start(i) < longestLabel && b.kind <= paragraph && c.isLabel(i)
		if label && next.drop && after.drop && next.linked > 0 && after.linked > 0 && (next.kind == item || next.linkOnly && after.linkOnly) {
			b.drop = true
		}
	}
}

// isLabel holds for a short block that is no sentence, or that leads to something.
func (c *chooser) isLabel(i uint32) bool {
	b := c.blocks.at(i)
	return b.end-c.start(i) < longLine && (!b.isSentence || c.text.piece(b.end-1, b.end)[0] == ':')
}

// withoutHead leaves out the section names, dates and such before the first paragraph.
func (c *chooser) withoutHead(s span) span {
	first := s.first
	if s.holds(c.headline) && c.headline+1 < s.end && c.kept(span{first, c.headline}) < min(longParagraph, c.kept(s)/10) {
		first = c.headline
	}
	for i := first; i < s.end && c.proceed(); i++ {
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
	for end := s.end; end > s.first && c.proceed(); end-- {
		b := c.blocks.at(end - 1)
		switch {
		case b.drop || b.kind >= heading || c.isCallToAction(end-1):
		case b.kind == loose && c.isLabel(end-1), b.kind == paragraph && b.isSentence && c.isLabel(end-1):
		case b.kind <= item && c.stats(end-1).linkDensity() > 0.4 && (b.kind == item || !b.isSentence && b.end-c.start(end-1) < 2*longLine):
		case (b.kind != loose || b.end-c.start(end-1) >= longParagraph) && c.kept(span{end, s.end}) < c.kept(s)/5:
			return span{s.first, end}
		default:
			return s
		}
	}
	return s
}

// isCallToAction reports whether a block is a short request to follow a link.
func (c *chooser) isCallToAction(i uint32) bool {
	b := c.blocks.at(i)
	if b.linked == 0 || b.end-c.start(i) > longParagraph || !c.proceedSlow() {
		return false
	}
	text := bytes.ToLower(c.text.appendTo(nil, c.start(i), b.end))
	return slices.ContainsFunc([]string{"subscribe", "newsletter", "sign up", "follow us", "click here"}, func(request string) bool {
		return bytes.Contains(text, []byte(request))
	})
}

// kept is the size of the blocks that are not dropped.
func (c *chooser) kept(s span) (size uint32) {
	for i := s.first; i < s.end && c.proceed(); i++ {
		if b := c.blocks.at(i); !b.drop {
			size += b.end - c.start(i)
		}
	}
	return size
}

func (c *chooser) trim(s span) span {
	for s.first < s.end && c.blocks.at(s.first).drop && c.proceed() {
		s.first++
	}
	for s.first < s.end && c.blocks.at(s.end-1).drop && c.proceed() {
		s.end--
	}
	return s
}
