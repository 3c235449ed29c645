package article

// passedUp is the share of a box's votes that the box around it gets.
const passedUp = 0.6

// features are things that an element holds.
type features uint8

const (
	picture       features = 1 << iota // an image that no text leads up to
	linkedHeading                      // as a teaser for another page has
	wording                            // a paragraph, list item, cell or heading
	title                              // any heading
	quotation
	subtable
	listing

	// substance makes a figure more than a picture.
	substance = quotation | subtable | listing
)

// endBlock ends the block that is being written, if any, and leaves a gap.
func (p *parser) endBlock(after gap) {
	p.flushInline()
	p.standIn = p.standIn[:0]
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
		e.count(p.page.blocks.at(i), p.page.mass(i))
	}
	p.names.endBlock(p.page, written)
	p.widen(after)
}

// count adds a block to the element that it is directly in.
func (e *element) count(b *block, m mass) {
	if b.hints&foreign != 0 {
		return
	}
	e.add(m)
	if b.kind == item {
		e.votes += passedUp * float32(m.prose)
	} else {
		e.votes += float32(m.prose)
	}
	if b.kind != loose {
		e.has |= wording
	}
	e.has |= when(b.kind >= heading, title)
	if b.kind == heading && b.pointer {
		e.has |= linkedHeading
	}
}

// fileBox records an element that has closed, and adds it to the one around it.
func (p *parser) fileBox(e *element) {
	e.has |= e.tag.feature
	named := !p.isSection(e)
	e.hints |= when(named, e.idHints)
	p.names.close(p.page, e, named)
	share := float32(1)
	if e.first < e.end {
		e.hints |= p.shapeHints(e)
		share = p.record(e)
		p.trackDoubtfulRun(e)
	}
	if len(p.open) > 0 && e.hints&foreign == 0 {
		outer := p.top()
		outer.add(e.mass)
		outer.votes += share * e.votes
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
		return e.tag == p.p && e.size > longLine || e.tag.feature != 0
	}
	if e.tag.feature != 0 {
		return e.tag.feature != subtable || p.page.frames.at(e.frame).flags&grid != 0
	}
	first, start := p.page.blocks.at(e.first), p.page.start(e.first)
	if first.kind < heading || first.end-start > longestHeadline {
		return false
	}
	direct := e.votes >= 0.55*float32(e.prose) // not in boxes of their own, as comments are
	spelled := hashLetters(p.page.text.appendTo(p.raw[:0], start, first.end)) == e.id
	plain := e.prose >= longLine && e.linkDensity() < 0.1
	return direct && (spelled || plain && e.idHints&discussion == 0 && (e.tag.traits&titled != 0 || e.prose > longParagraph))
}

// shapeHints knows captions and teasers by their form, whatever they are named.
func (p *parser) shapeHints(e *element) hints {
	const longestTeaser = 400
	switch blocks := e.end - e.first; {
	case len(p.open) == 0 || e.has&substance != 0:
	case e.tag == p.figure && e.size < 4*longParagraph:
		return caption
	case e.has&(picture|wording) == picture && blocks <= 2 && e.size < longParagraph && e.breaks && e.kind != cell && e.size > 0:
		return caption
	case e.has&linkedHeading != 0 && blocks > 1 && e.prose > 0 && p.page.size(e.span) < longestTeaser:
		return boilerplate
	}
	return 0
}

// record makes a box of an element if it is worth one, and returns the share
// of its votes that it passes up.
func (p *parser) record(e *element) (share float32) {
	page, single := p.page, e.end-e.first == 1
	if single {
		page.blocks.at(e.first).hints |= e.hints
	}
	switch {
	case page.boxes.len > e.firstBox && page.boxes.at(page.boxes.len-1).span == e.span: // a mere wrapper
		inner := page.boxes.at(page.boxes.len - 1)
		inner.hints |= e.hints
		inner.style = e.style
	case !single || len(p.open) == 0 || e.size >= longParagraph && e.kind != paragraph:
		e.ownStyle = e.style
		page.boxes.add(e.box)
		if !e.discussed {
			page.mostProse = max(page.mostProse, e.prose)
		}
		if !single && e.hints&(flowing|tabular) == 0 {
			first := page.blocks.at(e.first)
			section := first.kind >= heading && !first.pointer
			if !section && e.prose < 4*longParagraph && e.prosePerBlock() < longLine*3/4 {
				return passedUp / 2 // a remark among labels, as a comment or a teaser is
			}
			return passedUp
		}
	}
	return 1
}
