package article

import (
	"math"
	"strings"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// A group is the blocks that have the same path, or the same text.
type group struct {
	first, count, seen uint32
	textStats
	keptByRules uint32
}

func (c *chooser) groupBy(o *outline, key func(block uint32) uint32) []*group {
	byKey, groups := make(map[uint32]*group, c.blocks.len/2), make([]*group, c.blocks.len)
	var store chunkedList[group]
	for i := uint32(0); i < c.blocks.len && c.proceed(); i++ {
		k := key(i)
		g := byKey[k]
		if g == nil {
			g = store.extend()
			g.first, byKey[k] = i, g
		}
		sum := o.within(span{i, i + 1})
		g.add(sum.textStats)
		g.count, g.keptByRules, groups[i] = g.count+1, g.keptByRules+sum.keptByRules, g
	}
	return groups
}

// measurements are all that is measured of a page for the classifier.
type measurements struct {
	*outline
	texts                  []textFeatures
	byPath, byRole, byText []*group
	input                  classifier.Page
	rows                   featureRows // holds input.Features
}

// measure needs the blocks to be marked as the rules would have them.
func (c *chooser) measure() *measurements {
	s := &measurements{texts: c.readTexts()}
	s.outline = c.newOutline(s.texts)
	s.byPath = c.groupBy(s.outline, func(i uint32) uint32 { return c.blocks.at(i).path })
	s.byRole = c.groupBy(s.outline, func(i uint32) uint32 { return c.blocks.at(i).role })
	s.byText = c.groupBy(s.outline, func(i uint32) uint32 { return s.texts[i].digest })
	if c.err != nil {
		return s
	}
	n := c.blocks.len
	e := &s.input
	e.Sizes, e.Features = make([]float32, n), make([][]float32, n)
	e.Scopes, e.Groups = make([][classifier.ScopeCount]classifier.Span, n), make([][classifier.GroupCount]uint32, n)
	e.Bags, e.Prior = c.nameBags(), make([]bool, n)
	common, section, width := c.pageFeatures(s), span{}, 0
	for i := uint32(0); i < n && c.proceedSlow(); i++ {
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
		row := c.appendPlace(c.appendOwn(append(s.rows.take(width+classifier.AddedFeatures), common...), s, i), s, i)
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
func (c *chooser) genreWords(s *measurements, measures []float32) (words []uint32) {
	const mostWords = 2000
	seen := make(map[uint32]uint32, mostWords/2)
	words = make([]uint32, 0, mostWords)
	add := func(sort uint32, more ...uint32) {
		for _, word := range more {
			if len(words) == mostWords {
				return
			}
			// A word that recurs, as those of posts and entries do, counts again as another.
			word += sort
			count := seen[word]
			if count == 0 || count == 4 || count == 12 {
				words = append(words, word+count<<12)
			}
			if count <= 12 {
				seen[word] = count + 1
			}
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
	for i := uint32(0); i < c.names.len && c.proceedSlow(); i++ {
		if n := c.names.at(i); c.blocks.at(n.first).within&(inNavigation|inFooter|inPopup) == 0 && n.end > c.anchor {
			add(0, n.words...)
		}
	}
	for i := c.anchor; i < c.blocks.len && c.proceed(); i++ {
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
	for i := uint32(0); i < c.names.len && budget > 0 && c.proceed(); i++ {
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
