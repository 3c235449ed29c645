package article

import (
	"bytes"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// Any change to the features, or to the blocks and hints that they are made
// from, calls for the weights to be fitted again: see package fit.

// textFeatures are what the start and the end of a block's text are like.
type textFeatures struct {
	words                                    []uint32
	count, capitals, numbers, marks, topical uint32 // of the words, and the punctuation
	digest                                   uint32
	price                                    bool
	ending                                   uint8
}

const (
	sampledBytes = 300
	sampledWords = 32
	shortText    = 8 // words
)

// readWords describes a text. A number is the word "0", and a symbol such as "$" is a word.
func readWords(text []byte, words []uint32, topic map[uint32]bool) (f textFeatures) {
	for i := 0; i < len(text); {
		start := i
		for i < len(text) && isAlphanumeric(text[i]) {
			i++
		}
		if i == start {
			r, size := utf8.DecodeRune(text[i:])
			i += size
			f.price = f.price || r == '$' || r > 0x80 && unicode.Is(unicode.Sc, r)
			f.marks += when(r == ',' || r == '.' || r == '，' || r == '。', uint32(1))
			if r <= ' ' || r == ',' || r == '.' || r > 0x80 && unicode.IsLetter(r) {
				continue
			}
		}
		word := classifier.Word(text[start:i])
		if first := text[start]; isAlphanumeric(first) {
			f.count++
			f.capitals += when(first-'A' < 26, uint32(1))
			f.topical += when(i-start > 3 && topic[word], uint32(1))
			if first-'0' < 10 {
				f.numbers, word = f.numbers+1, classifier.Word([]byte("0000"[:min(i-start, 4)]))
			}
		}
		if len(words) < cap(words) {
			words = append(words, word)
		}
	}
	f.words = words
	return f
}

func (c *chooser) readTexts() []textFeatures {
	topic := map[uint32]bool{}
	for _, word := range readWords([]byte(c.bestTitle+" "+c.description), make([]uint32, 0, 2*sampledWords), nil).words {
		topic[word] = true
	}
	texts := make([]textFeatures, c.blocks.len)
	var text []byte
	for i := uint32(0); i < c.blocks.len && c.goOnSlowly(); i++ {
		start, end := c.start(i), c.blocks.at(i).end
		text = c.text.appendTo(text[:0], start, min(end, start+sampledBytes))
		texts[i] = readWords(text, make([]uint32, 0, min(sampledWords, len(text)/3+1)), topic)
		texts[i].digest = crc32.Update(end-start, crc32.IEEETable, text)
		text = c.text.appendTo(text[:0], max(start, end-min(end, 3)), end)
		for j, ending := range [...]string{"...", "…", "…]", "?", ":", "!", "."} {
			if bytes.HasSuffix(text, []byte(ending)) {
				texts[i].ending = uint8(max(j, 2))
				break
			}
		}
	}
	return texts
}

// A group is the blocks that have the same path, or the same text.
type group struct {
	first, count, seen uint32
	mass
	ruled uint32
}

func (c *chooser) groupBy(o *outline, key func(block uint32) uint32) []*group {
	byKey, groups := make(map[uint32]*group, c.blocks.len/2), make([]*group, c.blocks.len)
	for i := uint32(0); i < c.blocks.len && c.goOn(); i++ {
		g := byKey[key(i)]
		if g == nil {
			g = &group{first: i}
			byKey[key(i)] = g
		}
		sum := o.within(span{i, i + 1})
		g.add(sum.mass)
		g.count, g.ruled, groups[i] = g.count+1, g.ruled+sum.ruled, g
	}
	return groups
}

// A survey is all that is measured of a page for the classifier.
type survey struct {
	*outline
	texts                  []textFeatures
	byPath, byRole, byText []*group
	evidence               classifier.Page
}

// survey needs the blocks to be marked as the rules would have them.
func (c *chooser) survey() *survey {
	s := &survey{texts: c.readTexts()}
	s.outline = c.newOutline(s.texts)
	s.byPath = c.groupBy(s.outline, func(i uint32) uint32 { return c.blocks.at(i).path })
	s.byRole = c.groupBy(s.outline, func(i uint32) uint32 { return c.blocks.at(i).role })
	s.byText = c.groupBy(s.outline, func(i uint32) uint32 { return s.texts[i].digest })
	if c.err != nil {
		return s
	}
	n := c.blocks.len
	e := &s.evidence
	e.Sizes, e.Features = make([]float32, n), make([][]float32, n)
	e.Scopes, e.Groups = make([][classifier.ScopeCount]classifier.Span, n), make([][classifier.GroupCount]uint32, n)
	e.Bags, e.Prior = c.nameBags(), make([]bool, n)
	common, section, width := c.pageFeatures(s), span{}, 0
	for i := uint32(0); i < n && c.goOnSlowly(); i++ {
		if i == section.end {
			section = c.sectionFrom(s.outline, i)
			if c.blocks.at(i).kind >= heading && section.end > i+1 {
				e.Bags = append(e.Bags, classifier.Bag{Span: classifier.Span{First: i + 1, End: section.end}, Source: classifier.Heading, Words: s.texts[i].words})
			}
		}
		source := classifier.LongText
		if s.texts[i].count <= shortText {
			source = classifier.ShortText
		}
		e.Bags = append(e.Bags, classifier.Bag{Span: classifier.Span{First: i, End: i + 1}, Source: source, Words: s.texts[i].words})
		row := c.appendPlace(c.appendOwn(append(make([]float32, 0, width), common...), s, i), s, i)
		for j, scope := range c.scopes(s.outline, i, section) {
			row = c.appendScope(row, s.outline, scope, i)
			e.Scopes[i][j] = classifier.Span{First: scope.first, End: scope.end}
		}
		e.Sizes[i], e.Features[i], width = float32(c.size(span{i, i + 1})), row, len(row)
		e.Prior[i] = !c.blocks.at(i).drop
		e.Groups[i] = [...]uint32{s.byPath[i].first, s.byRole[i].first, s.byText[i].first}
	}
	e.Words = c.genreWords(s, common)
	return s
}

// genreWords are the names, labels and measures that may tell the type of the page.
func (c *chooser) genreWords(s *survey, measures []float32) (words []uint32) {
	const mostWords = 2000
	seen := make(map[uint32]uint32, 512)
	add := func(sort uint32, more ...uint32) {
		for _, word := range more {
			if len(words) == mostWords {
				return
			}
			// A word that recurs, as those of posts and entries do, counts again as another.
			word += sort
			if count := seen[word]; count == 0 || count == 4 || count == 12 {
				words = append(words, word+count<<12)
			}
			seen[word]++
		}
	}
	// What the page says of itself outweighs any one name, so it is given several times.
	for again := range uint32(4) {
		add(10+again, c.rootWords...)
		add(20+again, appendNameWords(nil, []byte(strings.Join(c.types, " ")))...)
		add(30+again, appendNameWords(nil, []byte(strings.TrimPrefix(c.address, "https://")))...)
		add(40+again, appendNameWords(nil, []byte(c.title))...)
	}
	for i, measure := range measures {
		for again := range uint32(3) {
			add(uint32(i)<<16+again<<24, math.Float32bits(measure)>>23) // its power of two
		}
	}
	for i := uint32(0); i < c.names.len && c.goOnSlowly(); i++ {
		if n := c.names.at(i); c.blocks.at(n.first).within&(inNavigation|inFooter|inPopup) == 0 && n.end > c.anchor {
			add(0, n.words...)
		}
	}
	for i := c.anchor; i < c.blocks.len && c.goOn(); i++ {
		if s.texts[i].count <= shortText && c.blocks.at(i).within&(inNavigation|inFooter|inPopup) == 0 {
			add(1, s.texts[i].words...)
		}
	}
	return words
}

// nameBags leaves out the elements that hold most of the page, which tell no block from another.
func (c *chooser) nameBags() []classifier.Bag {
	bags := make([]classifier.Bag, 0, c.names.len+c.blocks.len+c.blocks.len/8)
	budget := 64 * int(c.blocks.len) // bounds the work on a deeply nested page
	for i := uint32(0); i < c.names.len && budget > 0 && c.goOn(); i++ {
		n := c.names.at(i)
		if n.inline || n.end-n.first < c.blocks.len-c.blocks.len/10 {
			bags = append(bags, classifier.Bag{Span: classifier.Span{First: n.first, End: n.end}, Source: when(n.inline, classifier.InlineNames), Words: n.words})
			budget -= int(n.end - n.first)
		}
	}
	return bags
}

// sectionFrom is the blocks from one up to the next heading, or to where the heading's part of the page ends.
func (c *chooser) sectionFrom(o *outline, first uint32) span {
	limit := c.blocks.len
	if c.blocks.at(first).kind >= heading {
		holder := o.holder[first]
		if b := c.boxes.at(holder); b.end-first <= 2 && c.size(span{first, b.end}) < longParagraph {
			holder = o.nodes[holder].parent
		}
		limit = c.boxes.at(holder).end
	}
	end := first + 1
	for end < limit && c.blocks.at(end).kind < heading {
		end++
	}
	return span{first, end}
}

func (c *chooser) scopes(o *outline, i uint32, section span) [classifier.ScopeCount]span {
	inner := o.holder[i]
	n := &o.nodes[inner]
	record := span{i, i + 1}
	if n.record != none {
		record = c.boxes.at(o.nodes[n.record].parent).span
	}
	return [...]span{c.boxes.at(inner).span, c.boxes.at(n.parent).span, c.boxes.at(o.nodes[n.parent].parent).span, record, c.boxes.at(n.section).span, section}
}

func flag(condition bool) float32 { return float32(when(condition, uint8(1))) }

func (c *chooser) pageFeatures(s *survey) []float32 {
	declares := func(parts ...string) float32 {
		return flag(slices.ContainsFunc(c.types, func(name string) bool { return containsAny([]byte(name), parts...) }))
	}
	all, winner := s.within(span{0, c.blocks.len}), c.boxes.at(c.winner)
	var inMainSize, inArticleSize uint32
	for i := range c.blocks.len {
		size, within := c.size(span{i, i + 1}), c.blocks.at(i).within
		inMainSize, inArticleSize = inMainSize+when(within&inMain != 0, size), inArticleSize+when(within&inArticle != 0, size)
	}
	var series, roles uint32 // the most prose in the blocks of one series, or one role
	for i := range c.blocks.len {
		series += when(s.nodes[s.holder[i]].record != none, c.mass(i).prose)
		roles = max(roles, when(s.byRole[i].count >= 5, s.byRole[i].size))
	}
	return []float32{
		declares("newsarticle"), flag(c.linked.date+c.meta.date != ""), ratio(series, all.prose), ratio(roles, all.size), float32(len(c.mentions)),
		declares("article", "blogposting"), declares("product"), declares("collection", "itemlist"), declares("discussion", "qapage"),
		float32(all.ruled), ratio(all.ruled, all.size), ratio(all.ruled, all.prose), winner.votes / float32(max(all.prose, 1)),
		ratio(all.prices, c.blocks.len), flag(inMainSize > 0), flag(inArticleSize > 0), flag(c.headline == none),
	}
}

// appendOwn appends the features of a block itself.
func (c *chooser) appendOwn(row []float32, s *survey, i uint32) []float32 {
	b, m, text := c.blocks.at(i), c.mass(i), &s.texts[i]
	f := c.frames.at(b.frame)
	row = append(row,
		float32(m.size), m.linkDensity(), float32(m.prose), float32(b.links), float32(b.pictures), flag(b.inLink), flag(b.pointer), flag(b.stops),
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
		alike.linkDensity(), ratio(alike.ruled, alike.size), float32(same.count), float32(same.seen), ratio(same.count, alike.count),
		float32(s.byRole[i].count), ratio(s.byRole[i].prose, s.before[c.blocks.len].prose), ratio(s.byRole[i].ruled, s.byRole[i].size))
	same.seen++
	return row
}

// appendPlace appends the features of where a block is.
func (c *chooser) appendPlace(row []float32, s *survey, i uint32) []float32 {
	n, all, winner := &s.nodes[s.holder[i]], &s.before[c.blocks.len], c.boxes.at(c.winner)
	here, anchor := &s.before[i], &s.before[c.anchor]
	row = append(row,
		ratio(here.size, all.size), ratio(here.prose, all.prose), ratio(here.ruled, all.ruled),
		float32(i)-float32(c.anchor), float32(here.prose)-float32(anchor.prose), float32(here.headings)-float32(anchor.headings),
		float32(max(i+1, winner.end)-winner.end)-float32(winner.first-min(i, winner.first)), flag(c.story.holds(i)),
		ratio(c.size(c.boxes.at(n.withHeadline).span), all.size), ratio(c.size(c.boxes.at(n.withWinner).span), c.size(winner.span)),
		float32(n.depth-s.nodes[n.withHeadline].depth), float32(n.depth-s.nodes[n.withWinner].depth), float32(n.twins))
	for _, repeated := range [...]uint32{n.record, n.series} {
		if repeated == none {
			row = append(row, 0, 0, 0, 0)
			continue
		}
		b := c.boxes.at(repeated)
		row = append(row, float32(s.nodes[repeated].twins), float32(c.size(b.span)), float32(b.end-b.first), ratio(c.size(span{i, i + 1}), c.size(b.span)))
	}
	for _, other := range [...]uint32{i - 1, i + 1} {
		if other >= c.blocks.len {
			row = append(row, 0, 0, 0, 0)
			continue
		}
		m := c.mass(other)
		row = append(row, float32(m.size), m.linkDensity(), float32(c.blocks.at(other).kind), flag(s.holder[other] == s.holder[i]))
	}
	const reach = 5
	for _, side := range [...]span{{i - min(i, reach), i}, {i + 1, min(i+1+reach, c.blocks.len)}} {
		sum := s.within(side)
		row = append(row, float32(sum.prose), sum.linkDensity(), ratio(sum.ruled, sum.size))
	}
	return row
}

// appendScope appends the features of a run of blocks that holds block i.
func (c *chooser) appendScope(row []float32, o *outline, scope span, i uint32) []float32 {
	sum, blocks := o.within(scope), scope.end-scope.first
	return append(row, float32(sum.size), ratio(sum.prose, o.before[c.blocks.len].prose), ratio(sum.size, blocks), sum.linkDensity(),
		ratio(sum.pictures, blocks), ratio(sum.prices, blocks), ratio(sum.ruled, sum.size), ratio(i-scope.first, blocks))
}
