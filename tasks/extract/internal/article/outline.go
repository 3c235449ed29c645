package article

// An outline is the boxes of a page as a tree, with the totals that let any run of blocks be measured at once.
type outline struct {
	nodes  []node   // by box
	holder []uint32 // by block, the innermost box of several blocks, or else the page's
	before []totals // by block, and for the end of the page
}

// A node is what follows from the place of a box in the tree.
type node struct {
	parent        uint32
	depth         uint32
	alikeSiblings uint32 // how many boxes of its style its parent has
	record        uint32 // the nearest box, from this one up, that is one of a series; or none
	series        uint32 // the farthest such box; or none
	section       uint32 // the widest box around it that is a lesser part of the page
	// These are the innermost boxes around it that also hold the headline, and the best box.
	withHeadline, withBest uint32
	// nearHints are those of this box and of the boxes around it that do not hold the best box.
	// apartHints are the same, for the boxes that hold neither the headline nor half of the page.
	nearHints, apartHints hints
	// hinted is, for each hint, the share of the page outside the nearest box that has it, or -1.
	hinted [hintCount]float32
}

type totals struct {
	textStats
	links, pictures, headings, prices uint32
	keptByRules                       uint32 // the size of what the rules keep
}

func (o *outline) within(s span) totals {
	a, b := &o.before[s.first], &o.before[s.end]
	return totals{
		textStats{b.size - a.size, b.linked - a.linked, b.prose - a.prose},
		b.links - a.links, b.pictures - a.pictures, b.headings - a.headings, b.prices - a.prices, b.keptByRules - a.keptByRules,
	}
}

// newOutline needs the blocks to be marked as the rules would have them.
func (c *chooser) newOutline(texts []textFeatures) *outline {
	o := &outline{nodes: make([]node, c.boxes.len), holder: make([]uint32, c.blocks.len), before: make([]totals, c.blocks.len+1)}
	for i := uint32(0); i < c.blocks.len && c.proceed(); i++ {
		b, sum, m := c.blocks.at(i), o.before[i], c.stats(i)
		sum.add(m)
		sum.links, sum.pictures = sum.links+uint32(b.links), sum.pictures+uint32(b.pictures)
		sum.headings += when(b.kind >= heading, uint32(1))
		sum.prices += when(texts[i].price, uint32(1))
		sum.keptByRules += when(!b.drop, m.size)
		o.before[i+1] = sum
	}
	root := c.boxes.len - 1
	o.nodes[root] = node{parent: root, record: none, series: none, section: root, withHeadline: root, withBest: root}
	for hint := range hintCount {
		o.nodes[root].hinted[hint] = -1
	}
	styles := map[uint32]uint32{}
	for outer := root; outer != none && c.proceed(); outer-- {
		if b := c.boxes.at(outer); b.end-b.first == 1 && outer != root {
			continue
		}
		if len(styles) > 8 {
			styles = map[uint32]uint32{}
		}
		clear(styles)
		for part, inner := range c.parts(outer) {
			if inner != none {
				styles[part.ownStyle]++
			}
		}
		for part, inner := range c.parts(outer) {
			if part.end-part.first == 1 {
				o.holder[part.first] = outer
			} else {
				o.nodes[inner] = c.child(o, outer, inner, styles[part.ownStyle])
			}
		}
	}
	return o
}

func (c *chooser) child(o *outline, outer, inner, alikeSiblings uint32) node {
	n, b := o.nodes[outer], c.boxes.at(inner)
	n.parent, n.alikeSiblings = outer, alikeSiblings
	n.depth++
	share := ratio(c.size(b.span), c.text.len)
	if alikeSiblings >= 3 && b.hints&tabular == 0 || alikeSiblings == 2 && b.hints&(story|discussion) != 0 {
		if n.record = inner; n.series == none {
			n.series = inner
		}
	}
	if 2*c.size(c.boxes.at(n.section).span) > c.text.len {
		n.section = inner
	}
	if b.holds(c.anchor) {
		n.withHeadline = inner
	} else if share < 0.5 {
		n.apartHints |= b.hints
	}
	if b.covers(c.boxes.at(c.best).span) {
		n.withBest = inner
	} else {
		n.nearHints |= b.hints
	}
	for hint := range hintCount {
		if b.hints&(1<<hint) != 0 {
			n.hinted[hint] = 1 - share
		}
	}
	return n
}
