package article

// isBook reports whether the text is too long to be news. Losing a part of it is then a greater risk than keeping another story.
func (c *chooser) isBook() bool { return c.mostProse >= 50_000 }

// findStory sets c.story.
func (c *chooser) findStory() {
	c.story = span{0, c.blocks.len}
	for i := uint32(0); i < c.boxes.len && !c.isBook() && c.proceed(); i++ {
		if b := c.boxes.at(i); b.hints&story != 0 && b.holds(c.headline) && b.prose >= 2*longParagraph {
			c.story = b.span
			return
		}
	}
}

// findLeadEnd sets c.leadEnd.
func (c *chooser) findLeadEnd() {
	c.leadEnd = none
	for i := uint32(0); i < c.boxes.len && c.headline != none && !c.isBook() && c.proceed(); i++ {
		b := c.boxes.at(i)
		follows := b.holds(c.headline) || b.first > c.headline && c.size(span{c.headline, b.first}) < 3*longParagraph
		if follows && b.hints&(nonContent|flowing) == 0 && b.proseScore > 4*longParagraph && b.proseDensity() > 0.75 {
			c.leadEnd = b.end
			return
		}
	}
}

// findBestBox returns the box that is most like an article.
func (c *chooser) findBestBox() (index uint32) {
	type ancestor struct {
		firstBox uint32
		weight   float32
	}
	ancestors := []ancestor{{weight: 1}}
	index = c.boxes.len - 1
	var best float32
	for i := c.boxes.len; i > 0 && c.proceed(); {
		i--
		for ancestors[len(ancestors)-1].firstBox > i {
			ancestors = ancestors[:len(ancestors)-1]
		}
		b := c.boxes.at(i)
		weight := min(ancestors[len(ancestors)-1].weight, c.hintWeight(b))
		if b.hints&articleBody != 0 {
			weight = max(weight, halfWeight)
		}
		ancestors = append(ancestors, ancestor{b.firstBox, weight})
		if weight == boilerplateWeight && b.proseScore > 4*longParagraph && b.proseDensity() > 0.8 && b.hints&caption == 0 {
			weight = halfWeight
		}

		prose := b.proseScore
		if weight == discussionWeight { // a thread may be any length
			prose = min(prose, 20*longParagraph)
		}
		score := prose * weight * (1 - b.linkDensity()) * c.headlineProximity(b)
		if b.hints&articleBody != 0 {
			score *= 2
		} else if b.hints&content != 0 {
			score *= 1.3
		}
		if score > best {
			index, best = i, score
		}
	}
	return index
}

const (
	halfWeight        = 0.5
	boilerplateWeight = 0.2 // unless the text is long and plain
	discussionWeight  = 0.05
)

// hintWeight is the weight of the prose inside a box. It is never zero, since a
// page may wrap its article in "sidebar-layout".
func (c *chooser) hintWeight(b *box) float32 {
	switch {
	case b.hints&nonContent == 0 || b.holds(c.headline) || b.hints&articleBody != 0:
		return 1
	case b.hints&discussion != 0:
		return discussionWeight
	case b.hints&(landmark|caption) != 0 && b.hints&content == 0:
		return 0.1
	case b.hints&content != 0:
		return halfWeight
	}
	return boilerplateWeight
}

// headlineProximity favours the text that follows the headline over other stories.
func (c *chooser) headlineProximity(b *box) float32 {
	switch {
	case !c.story.covers(b.span) || b.first >= c.leadEnd:
		return 0.35
	case c.headline == none || b.holds(c.headline):
		return 1
	case b.first < c.headline:
		return 0.5
	}
	const reach = 3000
	return 0.4 + 0.6*reach/(reach+float32(c.size(span{c.headline, b.first})))
}
