package article

// parentShare is the share of a box's proseScore that the box around it gets.
const parentShare = 0.6

// contents are things that an element holds.
type contents uint8

const (
	picture       contents = 1 << iota // an image that no text leads up to
	linkedHeading                      // as a teaser for another page has
	textElement                        // a paragraph, list item, cell or heading
	title                              // any heading
	quotation
	subtable
	listing

	// figureContent makes a figure more than a picture.
	figureContent = quotation | subtable | listing
)

// endBlock ends the block that is being written, if any, and leaves a gap.
func (p *parser) endBlock(after gap) {
	p.flushInline()
	p.altText = p.altText[:0]
	written := p.pending() > 0
	if written {
		// Inline elements that opened within the block do not hold it.
		holder, start := len(p.open)-1, p.page.start(p.page.blocks.len)
		for ; p.open[holder].start > start; holder-- {
			p.open[holder].first = p.page.blocks.len + 1
			p.open[holder].start = p.page.text.len
		}
		e := &p.open[holder]
		i := p.finish(e)
		e.count(p.page.blocks.at(i), p.page.stats(i))
	}
	p.names.endBlock(p.page, written)
	p.widenGap(after)
}

// count adds a block to the element that it is directly in.
func (e *element) count(b *block, m textStats) {
	if b.hints&nonContent != 0 {
		return
	}
	e.add(m)
	if b.kind == item {
		e.proseScore += parentShare * float32(m.prose)
	} else {
		e.proseScore += float32(m.prose)
	}
	if b.kind != loose {
		e.has |= textElement
	}
	e.has |= when(b.kind >= heading, title)
	if b.kind == heading && b.linkOnly {
		e.has |= linkedHeading
	}
}

// closeBox records an element that has closed, and adds it to the one around it.
func (p *parser) closeBox(e *element) {
	e.has |= e.tag.contents
	named := !p.isSection(e)
	e.hints |= when(named, e.idHints)
	p.names.close(p.page, e, named)
	share := float32(1)
	if e.first < e.end {
		e.hints |= p.shapeHints(e)
		share = p.addBox(e)
		p.trackHintedRun(e)
	}
	if len(p.open) > 0 && e.hints&nonContent == 0 {
		outer := p.top()
		outer.add(e.textStats)
		outer.proseScore += share * e.proseScore
		outer.has |= e.has
	}
}

// isSection reports whether an element's id is just the anchor of a part of
// the text, such as a section on "cookies", and says nothing of its purpose.
func (p *parser) isSection(e *element) bool {
	if e.id == 0 || e.first == e.end || e.linkDensity() > 0.3 {
		return false
	}
	if e.end-e.first == 1 {
		return e.tag == p.p && e.size > longLine || e.tag.contents != 0
	}
	if e.tag.contents != 0 {
		return e.tag.contents != subtable || p.page.frames.at(e.frame).flags&grid != 0
	}
	first, start := p.page.blocks.at(e.first), p.page.start(e.first)
	if first.kind < heading || first.end-start > longestHeadline {
		return false
	}
	direct := e.proseScore >= 0.55*float32(e.prose) // not in boxes of their own, as comments are
	spelled := hashLetters(p.page.text.appendTo(p.raw[:0], start, first.end)) == e.id
	plain := e.prose >= longLine && e.linkDensity() < 0.1
	return direct && (spelled || plain && e.idHints&discussion == 0 && (e.tag.traits&titled != 0 || e.prose > longParagraph))
}

// shapeHints knows captions and teasers by their form, whatever they are named.
func (p *parser) shapeHints(e *element) hints {
	const longestTeaser = 400
	switch blocks := e.end - e.first; {
	case len(p.open) == 0 || e.has&figureContent != 0:
	case e.tag == p.figure && e.size < 4*longParagraph:
		return caption
	case e.has&(picture|textElement) == picture && blocks <= 2 && e.size < longParagraph && e.breaks && e.kind != cell && e.size > 0:
		return caption
	case e.has&linkedHeading != 0 && blocks > 1 && e.prose > 0 && p.page.size(e.span) < longestTeaser:
		return boilerplate
	}
	return 0
}

// addBox makes a box of an element if it is worth one, and returns the share
// of its proseScore that its parent gets.
func (p *parser) addBox(e *element) (share float32) {
	page, single := p.page, e.end-e.first == 1
	if single {
		page.blocks.at(e.first).hints |= e.hints
	}
	switch {
	case page.boxes.len > e.firstBox && page.boxes.at(page.boxes.len-1).span == e.span: // it only wraps the last box
		inner := page.boxes.at(page.boxes.len - 1)
		inner.hints |= e.hints
		inner.style = e.style
	case !single || len(p.open) == 0 || e.size >= longParagraph && e.kind != paragraph:
		e.ownStyle = e.style
		page.boxes.add(e.box)
		if !e.inComments {
			page.mostProse = max(page.mostProse, e.prose)
		}
		if !single && e.hints&(flowing|tabular) == 0 {
			first := page.blocks.at(e.first)
			section := first.kind >= heading && !first.linkOnly
			if !section && e.prose < 4*longParagraph && e.prosePerBlock() < longLine*3/4 {
				return parentShare / 2 // a remark among labels, as a comment or a teaser is
			}
			return parentShare
		}
	}
	return 1
}
