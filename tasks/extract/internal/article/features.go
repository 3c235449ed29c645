package article

import "slices"

// Any change to the features, or to the blocks and hints that they are made
// from, calls for the weights to be fitted again: see package fit.

func (c *chooser) pageFeatures(s *measurements) []float32 {
	declares := func(parts ...string) float32 {
		return flag(slices.ContainsFunc(c.types, func(name string) bool { return containsAny([]byte(name), parts...) }))
	}
	all, best := s.within(span{0, c.blocks.len}), c.boxes.at(c.best)
	var inMainSize, inArticleSize uint32
	for i := range c.blocks.len {
		size, within := c.size(span{i, i + 1}), c.blocks.at(i).within
		inMainSize, inArticleSize = inMainSize+when(within&inMain != 0, size), inArticleSize+when(within&inArticle != 0, size)
	}
	var series, roles uint32 // the most prose in the blocks of one series, or one role
	for i := range c.blocks.len {
		series += when(s.nodes[s.holder[i]].record != none, c.stats(i).prose)
		roles = max(roles, when(s.byRole[i].count >= 5, s.byRole[i].size))
	}
	return []float32{
		declares("newsarticle"), flag(c.linked.date+c.meta.date != ""), ratio(series, all.prose), ratio(roles, all.size), float32(len(c.mentions)),
		declares("article", "blogposting"), declares("product"), declares("collection", "itemlist"), declares("discussion", "qapage"),
		float32(all.keptByRules), ratio(all.keptByRules, all.size), ratio(all.keptByRules, all.prose), best.proseScore / float32(max(all.prose, 1)),
		ratio(all.prices, c.blocks.len), flag(inMainSize > 0), flag(inArticleSize > 0), flag(c.headline == none),
	}
}

// appendOwn appends the features of a block itself.
func (c *chooser) appendOwn(row []float32, s *measurements, i uint32) []float32 {
	b, m, text := c.blocks.at(i), c.stats(i), &s.texts[i]
	f := c.frames.at(b.frame)
	row = append(row,
		float32(m.size), m.linkDensity(), float32(m.prose), float32(b.links), float32(b.pictures), flag(b.inLink), flag(b.linkOnly), flag(b.isSentence),
		float32(b.kind), float32(b.level), float32(f.kind), flag(c.gridTable(i) != 0), flag(b.drop), flag(i == c.headline),
		ratio(text.capitals, text.count), ratio(text.numbers, text.count), ratio(text.marks, text.count), ratio(text.topical, text.count),
		flag(text.price), float32(text.ending))
	for region := range regionCount {
		row = append(row, flag(b.within&(1<<region) != 0))
	}
	for hint, outside := range s.nodes[s.holder[i]].hinted {
		row = append(row, max(outside, 3*flag(b.hints&(1<<hint) != 0)-1))
	}
	alike, same := s.byPath[i], s.byText[i]
	row = append(row, float32(alike.count), ratio(alike.size, c.text.len), ratio(alike.prose, s.before[c.blocks.len].prose), ratio(alike.size, alike.count),
		alike.linkDensity(), ratio(alike.keptByRules, alike.size), float32(same.count), float32(same.seen), ratio(same.count, alike.count),
		float32(s.byRole[i].count), ratio(s.byRole[i].prose, s.before[c.blocks.len].prose), ratio(s.byRole[i].keptByRules, s.byRole[i].size))
	same.seen++
	return row
}

// appendPlace appends the features of where a block is.
func (c *chooser) appendPlace(row []float32, s *measurements, i uint32) []float32 {
	n, all, best := &s.nodes[s.holder[i]], &s.before[c.blocks.len], c.boxes.at(c.best)
	here, anchor := &s.before[i], &s.before[c.anchor]
	row = append(row,
		ratio(here.size, all.size), ratio(here.prose, all.prose), ratio(here.keptByRules, all.keptByRules),
		float32(i)-float32(c.anchor), float32(here.prose)-float32(anchor.prose), float32(here.headings)-float32(anchor.headings),
		float32(max(i+1, best.end)-best.end)-float32(best.first-min(i, best.first)), flag(c.story.holds(i)),
		ratio(c.size(c.boxes.at(n.withHeadline).span), all.size), ratio(c.size(c.boxes.at(n.withBest).span), c.size(best.span)),
		float32(n.depth-s.nodes[n.withHeadline].depth), float32(n.depth-s.nodes[n.withBest].depth), float32(n.alikeSiblings))
	for _, repeated := range [...]uint32{n.record, n.series} {
		if repeated == none {
			row = append(row, 0, 0, 0, 0)
			continue
		}
		b := c.boxes.at(repeated)
		row = append(row, float32(s.nodes[repeated].alikeSiblings), float32(c.size(b.span)), float32(b.end-b.first), ratio(c.size(span{i, i + 1}), c.size(b.span)))
	}
	for _, other := range [...]uint32{i - 1, i + 1} {
		if other >= c.blocks.len {
			row = append(row, 0, 0, 0, 0)
			continue
		}
		m := c.stats(other)
		row = append(row, float32(m.size), m.linkDensity(), float32(c.blocks.at(other).kind), flag(s.holder[other] == s.holder[i]))
	}
	const reach = 5
	for _, side := range [...]span{{i - min(i, reach), i}, {i + 1, min(i+1+reach, c.blocks.len)}} {
		sum := s.within(side)
		row = append(row, float32(sum.prose), sum.linkDensity(), ratio(sum.keptByRules, sum.size))
	}
	return row
}

// appendScope appends the features of a run of blocks that holds block i.
func (c *chooser) appendScope(row []float32, o *outline, scope span, i uint32) []float32 {
	sum, blocks := o.within(scope), scope.end-scope.first
	return append(row, float32(sum.size), ratio(sum.prose, o.before[c.blocks.len].prose), ratio(sum.size, blocks), sum.linkDensity(),
		ratio(sum.pictures, blocks), ratio(sum.prices, blocks), ratio(sum.keptByRules, sum.size), ratio(i-scope.first, blocks))
}
