package article

// isBook holds for a text too long for news. Other stories are then no danger, and lost parts are.
func (c *chooser) isBook() bool { return c.mostProse >= 50_000 }

func (c *chooser) findStory() {
	c.story = span{0, c.blocks.len}
	for i := uint32(0); i < c.boxes.len && !c.isBook() && c.goOn(); i++ {
		if b := c.boxes.at(i); b.hints&story != 0 && b.holds(c.headline) && b.prose >= 2*longParagraph {
			c.story = b.span
			return
		}
	}
}

func (c *chooser) findOpening() {
	c.opening = none
	for i := uint32(0); i < c.boxes.len && c.headline != none && !c.isBook() && c.goOn(); i++ {
		b := c.boxes.at(i)
		follows := b.holds(c.headline) || b.first > c.headline && c.size(span{c.headline, b.first}) < 3*longParagraph
		if follows && b.hints&(foreign|flowing) == 0 && b.votes > 4*longParagraph && b.proseDensity() > 0.75 {
			c.opening = b.end
			return
		}
	}
}

// bestBox returns the box that is most like an article.
func (c *chooser) bestBox() (winner uint32) {
	type ancestor struct {
		firstBox uint32
		trust    float32
	}
	ancestors := []ancestor{{trust: 1}}
	winner = c.boxes.len - 1
	var best float32
	for i := c.boxes.len; i > 0 && c.goOn(); {
		i--
		for ancestors[len(ancestors)-1].firstBox > i {
			ancestors = ancestors[:len(ancestors)-1]
		}
		b := c.boxes.at(i)
		trust := min(ancestors[len(ancestors)-1].trust, c.trust(b))
		if b.hints&articleBody != 0 {
			trust = max(trust, someTrust)
		}
		ancestors = append(ancestors, ancestor{b.firstBox, trust})
		if trust == littleTrust && b.votes > 4*longParagraph && b.proseDensity() > 0.8 && b.hints&caption == 0 {
			trust = someTrust
		}

		votes := b.votes
		if trust == discussionTrust { // a thread may be any length
			votes = min(votes, 20*longParagraph)
		}
		score := votes * trust * (1 - b.linkDensity()) * c.nearness(b)
		if b.hints&articleBody != 0 {
			score *= 2
		} else if b.hints&content != 0 {
			score *= 1.3
		}
		if score > best {
			winner, best = i, score
		}
	}
	return winner
}

const (
	someTrust       = 0.5
	littleTrust     = 0.2 // unless the text is long and plain
	discussionTrust = 0.05
)

// trust is the weight of the votes inside a box. Hints are no veto, since a
// page may wrap its article in "sidebar-layout".
func (c *chooser) trust(b *box) float32 {
	switch {
	case b.hints&foreign == 0 || b.holds(c.headline) || b.hints&articleBody != 0:
		return 1
	case b.hints&discussion != 0:
		return discussionTrust
	case b.hints&(landmark|caption) != 0 && b.hints&content == 0:
		return 0.1
	case b.hints&content != 0:
		return someTrust
	}
	return littleTrust
}

// nearness favours the text that follows the headline over other stories.
func (c *chooser) nearness(b *box) float32 {
	switch {
	case !c.story.covers(b.span) || b.first >= c.opening:
		return 0.35
	case c.headline == none || b.holds(c.headline):
		return 1
	case b.first < c.headline:
		return 0.5
	}
	const reach = 3000
	return 0.4 + 0.6*reach/(reach+float32(c.size(span{c.headline, b.first})))
}
