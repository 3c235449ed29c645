package article

import (
	"bytes"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// A tag is what is known of the elements with one name.
type tag struct {
	name       string
	traits     traits
	kind       kind
	hints      hints
	style      uint32
	word       uint32 // its name, for the classifier
	appearance appearance
	emphasis   emphasis
	frame      frameKind
	contents   contents
	region     regions
	level      uint8 // of a heading
	// innermost is the depth of the latest such element that is open, or 0.
	innermost int
	// overflow counts those that are open beyond the greatest depth.
	overflow int
}

type traits uint16

const (
	breaks        traits = 1 << iota // it begins and ends blocks
	void                             // it has no content
	rawNoText                        // its content is raw text that nobody reads
	noText                           // its content is markup that nobody reads
	verbatim                         // its white space counts
	literal                          // its content is raw text
	scopeBoundary                    // end tags inside it close nothing outside
	tablePart                        // its end tag closes cells
	titled                           // its id is often made from a heading
	tracked                          // its end tag matters
	special                          // see startSpecial
	ignored
)

// mostTags bounds the names that are told apart.
const mostTags = 2048

// A tagSet holds one tag for each name in a page.
type tagSet struct {
	all    map[string]*tag
	recent [256]*tag // spares most look-ups in all
}

func (s *tagSet) named(name []byte) *tag {
	recent := &s.recent[name[0]*31+name[len(name)-1]*7+byte(len(name))]
	if *recent != nil && (*recent).name == string(name) {
		return *recent
	}
	t := s.all[string(name)]
	if t == nil {
		if t = newTag(name); len(s.all) < mostTags || (t.traits != 0 || t.appearance != 0) && bytes.IndexByte(name, '-') < 0 {
			s.all[t.name] = t
		}
	}
	*recent = t
	return t
}

func newTag(name []byte) *tag {
	t := &tag{name: string(name), style: hash(0, name), word: classifier.Word(name) + 1}
	if !t.describeBlock() {
		t.describeOther(name)
	}
	return t
}

// describeBlock reports whether the tag is that of a block.
func (t *tag) describeBlock() bool {
	switch t.name {
	case "div", "center", "summary", "fieldset", "legend", "address", "hgroup", "caption", "search":
	case "hr":
		t.traits = void
	case "details":
		t.region = inPanel
	case "form":
		t.region = inForm
	case "figure":
		t.region = inFigure
	case "section":
		t.traits = titled
	case "article":
		t.traits, t.hints, t.region = titled, content|story, inArticle
	case "main":
		t.hints, t.region = content, inMain
	case "blockquote":
		t.hints, t.frame, t.contents, t.region = flowing, quoteFrame, quotation, inQuote
	case "ul", "ol", "dir", "menu":
		t.hints, t.frame = flowing, listFrame
	case "dl":
		t.hints = flowing
	case "nav":
		t.hints, t.region = landmark, inNavigation
	case "aside":
		t.hints, t.region = landmark, inAside
	case "footer":
		t.hints, t.region = landmark, inFooter
	case "dialog":
		t.hints, t.appearance = landmark, popup
	case "header":
		t.hints, t.region = header, inHeader
	case "figcaption":
		t.hints = caption
	case "p":
		t.kind, t.hints = paragraph, flowing
	case "li":
		t.kind, t.frame = item, itemFrame
	case "dt":
		t.kind = item
	case "dd":
		t.kind, t.frame = item, definitionFrame
	case "h1":
		t.traits, t.kind, t.level = titled, topHeading, 1
	case "h2", "h3", "h4", "h5", "h6":
		t.traits, t.kind, t.level = titled, heading, t.name[1]-'0'
	case "pre", "listing":
		t.traits, t.kind, t.contents = verbatim, preformatted, listing
	case "xmp", "plaintext":
		t.traits, t.kind = verbatim|literal, preformatted
	case "table":
		t.traits, t.hints, t.frame, t.contents, t.region = scopeBoundary|tablePart, tabular, tableFrame, subtable, inTable
	case "thead", "tbody", "tfoot":
		t.traits, t.hints = tablePart, tabular
	case "tr":
		t.traits, t.hints, t.frame = tablePart, tabular, rowFrame
	case "td", "th":
		t.traits, t.kind, t.frame = tablePart, cell, cellFrame
	default:
		return false
	}
	t.traits |= breaks
	return true
}

func (t *tag) describeOther(name []byte) {
	switch t.name {
	case "html", "head", "body":
		t.traits = ignored
	case "area", "col", "embed", "frame", "param", "source", "track", "wbr":
		t.traits = void
	case "base", "br", "img", "input", "link", "meta", "script", "style", "title", "math", "m:math", "mml:math":
		t.traits = special
	case "iframe", "noembed", "noframes":
		t.traits = rawNoText
	case "textarea":
		t.traits, t.hints, t.appearance, t.region = verbatim|literal, boilerplate, ownLine, inForm
	case "noscript":
		t.traits, t.appearance = scopeBoundary, undisplayed
	case "template":
		t.traits = noText | scopeBoundary
	case "svg", "select", "datalist", "video", "audio", "canvas", "object", "progress", "rt", "rp", "annotation", "annotation-xml":
		t.traits = noText
	case "ruby", "q", "option":
		t.traits = tracked
	case "sup":
		t.appearance = raised
	case "sub":
		t.appearance = lowered
	case "del", "s", "strike":
		t.appearance = struck
	case "b", "strong":
		t.emphasis = bold
	case "i", "em":
		t.emphasis = italic
	case "code", "kbd", "samp", "tt":
		t.emphasis = monospace
	case "button":
		t.traits, t.hints, t.region = tracked, boilerplate, inButton
	case "label":
		t.hints = boilerplate
	default:
		if bytes.IndexByte(name, '-') >= 0 { // a custom element is named as a class is
			t.traits, t.hints = tracked, nameHints(name)
		}
	}
}

// hash is FNV-1a, without digits: "part1" is styled as "part2" is.
func hash(sum uint32, name []byte) uint32 {
	for _, c := range name {
		if c-'0' >= 10 {
			sum = (sum ^ uint32(c)) * 16777619
		}
	}
	return sum
}
