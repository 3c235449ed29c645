package article

// tableOrList returns the table of data or the list that a block is directly part of, or 0.
func (c *chooser) tableOrList(i uint32) uint32 {
	if table := c.gridTable(i); table != 0 {
		return table
	}
	if b := c.blocks.at(i); c.frames.at(b.frame).kind == itemFrame && b.hints&nonContent == 0 {
		return c.frames.at(b.frame).parent
	}
	return 0
}

// keepWholeFrames keeps all of a table or a list, or else none of it.
func (c *chooser) keepWholeFrames() {
	for first := uint32(0); first < c.blocks.len && c.proceed(); {
		unit, end := c.tableOrList(first), first+1
		for unit != 0 && end < c.blocks.len && c.tableOrList(end) == unit && c.proceed() {
			end++
		}
		if whole := (span{first, end}); end > first+1 {
			c.mark(whole, ratio(c.kept(whole), c.size(whole)) < 0.25)
		}
		first = end
	}
}

// longestGap is the most blocks that an insert, or a gap within a text, may have.
const longestGap = 16

// keepInserts keeps what belongs to the text in each short gap after a kept block.
func (s *decider) keepInserts() {
	for first := uint32(1); first < s.blocks.len && s.proceed(); first++ {
		if !s.blocks.at(first).drop || s.blocks.at(first-1).drop {
			continue
		}
		gap := span{first, first}
		for gap.end < s.blocks.len && s.blocks.at(gap.end).drop && s.proceed() {
			gap.end++
		}
		within := gap.end < s.blocks.len && gap.end-gap.first <= longestGap
		for i := first; i < min(gap.end, first+longestGap) && s.proceed(); i++ {
			shared := s.nodes[s.holder[i]].withHeadline
			near := within || s.boxes.at(s.holder[first-1]).holds(i) || shared == s.nodes[s.holder[first-1]].withHeadline && shared != s.boxes.len-1
			if near && s.isInsert(i, gap) || s.continuesAfterAdvert(i, gap) {
				s.blocks.at(i).drop = false
			}
			if near && (i == first || i == first+1 && s.blocks.at(first).kind >= heading) && s.hintsAt(i)&nonContent == 0 {
				s.keepTable(i)
			}
		}
		first = gap.end
	}
}

// keepTable keeps the table of data that begins at a block, if one does and it is not mostly links.
func (s *decider) keepTable(first uint32) {
	table, cells := s.gridTable(first), span{first, first}
	for table != 0 && s.gridTable(cells.end) == table && s.proceed() {
		cells.end++
	}
	if table != 0 && s.frames.at(table).flags&headed != 0 && s.within(cells).linkDensity() < 0.5 {
		s.mark(cells, false)
	}
}

// isInsert holds for a note, a formula, a listing and its caption, the header of a
// section, and plain prose that is only named like boilerplate or an aside.
func (s *decider) isInsert(i uint32, gap span) bool {
	b, hints, m := s.blocks.at(i), s.hintsAt(i)&nonContent, s.stats(i)
	switch {
	case hints == 0:
		return (b.within&inNote != 0 || b.formula) && m.linkDensity() < 0.5 || b.kind == preformatted && s.byText[i].first == i
	case hints == header && gap.end < s.blocks.len && i > s.anchor:
		return s.blocks.at(gap.end-1).within&inHeader != 0 && s.within(gap).headings > 0 && m.linked == 0 && s.boxes.at(s.best).holds(i)
	case hints&^weakHints == 0 && s.hintsAt(i)&sidebar == 0 && s.isPlainProse(gap):
		return s.isMisnamed(i, gap)
	case hints == landmark && b.within&inAside != 0:
		return s.isPlainProse(gap)
	case hints == caption && b.within&inFigure != 0:
		for _, other := range [...]uint32{i - 1, i + 1} {
			if s.boxes.at(s.holder[i]).holds(other) {
				if o := s.blocks.at(other); !o.drop && o.within&inFigure != 0 && (o.kind == preformatted || o.within&(inQuote|inTable) != 0) {
					return true
				}
			}
		}
	}
	return false
}

// isMisnamed reports whether a block of plain prose is main text, though its class has a word such as "share" or "ad".
func (s *decider) isMisnamed(i uint32, gap span) bool {
	b, first, hints := s.blocks.at(i), s.blocks.at(gap.first), s.hintsAt(i)
	inBody := s.boxes.at(s.best).holds(i) && s.proseChance() > 0.5
	if hints&advert != 0 {
		return inBody && first.kind >= heading
	}
	betweenParagraphs := s.blocks.at(gap.first-1).kind == paragraph && s.blocks.at(gap.end).kind == paragraph
	isParagraph := b.kind == paragraph && b.isSentence && gap.end-gap.first == 1 && s.stats(i).prose >= longLine*3/4
	return hints&nonContent == byline && b.isSentence || first.kind >= heading || inBody && betweenParagraphs && isParagraph
}

// isPlainProse holds for a gap within the text that has sentences, and nothing to click.
func (s *decider) isPlainProse(gap span) bool {
	sum := s.within(gap)
	if gap.end == s.blocks.len || gap.end-gap.first > longestGap || sum.linked > 0 || sum.prose < longLine/2 {
		return false
	}
	for i := gap.first; i < gap.end; i++ {
		if s.blocks.at(i).within&(inButton|inForm) != 0 {
			return false
		}
	}
	return true
}

// continuesAfterAdvert holds for a plain paragraph that only an advert separates from an article's text.
func (s *decider) continuesAfterAdvert(i uint32, gap span) bool {
	b := s.blocks.at(i)
	if b.kind != paragraph || !b.isSentence || b.linked > 0 || s.hintsAt(i)&nonContent != 0 || s.blocks.at(gap.first-1).kind != paragraph || !s.story.holds(i) {
		return false
	}
	shared := s.nodes[s.holder[i]].withBest
	if shared == s.boxes.len-1 && s.nodes[s.best].depth > 2 {
		return false
	}
	for j := gap.first; j < i; j++ {
		if other := s.blocks.at(j); other.drop && s.hintsAt(j)&advert == 0 && !s.isAdvertLabel(j) {
			return false
		}
	}
	return i > gap.first && s.proseChance() > 0.5
}

// keepHeadings keeps an eligible heading that is straight above a kept block.
// Above the first it must be a link, as an entry's is and a subtitle is not.
func (c *chooser) keepHeadings(eligible func(block uint32) bool) {
	text := c.trim(span{0, c.blocks.len})
	for end := text.end; end > max(text.first, 1) && c.proceed(); end-- {
		above := end - 2
		b := c.blocks.at(above)
		if b.kind >= heading && b.hints&nonContent&^header == 0 && !c.blocks.at(above+1).drop && eligible(above) &&
			(above >= text.first || b.linked > 0 && above > c.anchor) {
			b.drop = false
		}
	}
}
