package article

import (
	"cmp"
	"strings"
	"unicode"
)

const (
	longestHeadline = 300
	headlineWithin  = 2000 // blocks from the top
)

// findHeadline finds the heading that repeats the page's title, and returns
// the best title: the headline lacks the site's name.
func (c *chooser) findHeadline() string {
	c.headline, c.anchor = none, none
	titles := []string{letters(c.sharedTitle), letters(c.title)}
	var headline, firstTop string
	var best float32
	for i := uint32(0); i < min(c.blocks.len, headlineWithin) && c.proceedSlow(); i++ {
		b := c.blocks.at(i)
		size := int(b.end - c.start(i))
		couldBe := b.kind >= heading || b.kind <= paragraph && b.linked == 0 && best == 0 && size <= max(len(c.title), len(c.sharedTitle))
		if !couldBe || size > longestHeadline {
			continue
		}
		text := c.line(i)
		bare := letters(text)
		likeness := max(overlap(bare, titles[0]), overlap(bare, titles[1]))
		if b.kind == topHeading {
			firstTop, c.anchor = cmp.Or(firstTop, text), min(c.anchor, i)
		}
		switch {
		case likeness < 0.4:
			if c.headline == none && b.kind == topHeading && size >= longestLabel && !b.linkOnly && !c.isBook() {
				c.headline = i // the title may be worded for search engines
			}
			continue
		case b.kind == topHeading:
			likeness *= 2
		case b.kind < heading:
			if likeness /= 4; size < longestLabel/2 || b.isSentence {
				continue
			}
		}
		if likeness > best {
			c.headline, headline, best = i, text, likeness
		}
	}
	if c.headline != none {
		c.anchor = c.headline
	}
	c.repeatsTitle = headline != "" || c.sharedTitle+c.title == "" && c.headline != none && c.line(c.headline) == firstTop
	return cmp.Or(headline, c.sharedTitle, c.title, firstTop)
}

// line is the text of a short block, on one line.
func (p *page) line(i uint32) string {
	return cleanLine(p.text.appendTo(nil, p.start(i), p.blocks.at(i).end))
}

// letters is text without case, spaces or punctuation, in which titles vary.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// overlap is the share of the longer text that the shorter is, if it is in it.
func overlap(a, b string) float32 {
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == "" || !strings.Contains(b, a) {
		return 0
	}
	return float32(len(a)) / float32(len(b))
}
