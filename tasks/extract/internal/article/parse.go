package article

import (
	"bytes"
	"io"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// maxDepth bounds the open elements. Deeper ones still part paragraphs.
const maxDepth = 1 << 14

// A parser makes a page in one pass. Of HTML's tree building it keeps what
// decides where text belongs: implied end tags, and stray ones.
type parser struct {
	blockWriter
	inlineState
	names      nameRecorder
	options    Options
	reveal     bool // what a script might show is shown
	scanner    *markup.Scanner
	attributes attributeReader
	tags       tagSet
	hintedRun  hintedRun
	// open holds the page itself, then the open elements. Inline elements that
	// say nothing of their text are left out, so unclosed ones cost nothing.
	open        []element
	openCounts  []frameCounts // of the open lists and tables
	skippedSize uint32        // of all the text that was not written
	raw         []byte

	a, p, li, dt, dd, td, th, tr, thead, svg, figure, noscript, caption *tag
}

func parse(source io.Reader, options Options, reveal bool) (*page, error) {
	p := &parser{
		blockWriter: blockWriter{page: &page{}, markdown: options.Markdown},
		options:     options,
		reveal:      reveal,
		scanner:     markup.NewScanner(source),
		attributes:  attributeReader{classes: map[string]*class{}},
		tags:        tagSet{all: map[string]*tag{}},
		open:        append(make([]element, 0, 32), element{tag: &tag{traits: breaks}, breaks: true}),
	}
	p.page.frames.add(frame{})
	named := func(name string) *tag { return p.tags.named([]byte(name)) }
	p.a, p.p, p.li, p.dt, p.dd = named("a"), named("p"), named("li"), named("dt"), named("dd")
	p.td, p.th, p.tr, p.thead, p.svg, p.figure = named("td"), named("th"), named("tr"), named("thead"), named("svg"), named("figure")
	p.noscript, p.caption = named("noscript"), named("caption")
	for {
		token := p.scanner.Next()
		if p.math.Open() && p.mathToken(token) {
			continue
		}
		switch token {
		case markup.Text:
			p.text(p.scanner.Text)
		case markup.StartTag:
			p.startTag(p.tags.named(p.scanner.Name))
		case markup.EndTag:
			p.endTag(p.tags.named(p.scanner.Name))
		case markup.Done:
			p.closeTo(0)
			return p.page, p.scanner.Err()
		}
	}
}

func (p *parser) top() *element { return &p.open[len(p.open)-1] }

func (p *parser) startTag(t *tag) {
	if t.traits&special != 0 && p.startSpecial(t) {
		return
	}
	a := p.attributes.read(p.scanner, t)
	if t.traits&breaks != 0 {
		p.closeImplied(t)
	} else if t.name == "option" {
		p.closeInside(t, p.top().scope)
	}
	switch {
	case t.traits&ignored != 0:
		p.names.page(p.page, a.words)
	case t.traits&void != 0:
		if t.traits&breaks != 0 && p.top().skipped == 0 {
			p.breakAround(t, false)
		}
	case p.scanner.SelfClosing && (t.traits&breaks == 0 || (a.hints|a.idHints)&nonContent != 0 || a.appearance&unseen != 0):
		// XHTML means it, and in HTML it would swallow the rest of the page.
	case t.traits&rawNoText != 0:
		p.scanner.SkipRaw()
	default:
		p.push(t, a)
	}
}

// startSpecial reads an element that holds no text of the usual sort, and reports whether it was one.
func (p *parser) startSpecial(t *tag) bool {
	switch t.name {
	case "br":
		p.lineBreak()
		return true
	case "meta", "link", "base":
		p.readMeta(t)
		return true
	case "title":
		if p.svg.innermost > 0 {
			return false
		}
	}
	a := p.attributes.read(p.scanner, t)
	switch kind := p.attributes.typeName; {
	case t.name == "img":
		p.image(a)
	case t.name == "input":
		p.input(a)
	case p.scanner.SelfClosing:
	case t.name == "title":
		if title, _ := p.rawText(true, longestHeadline); p.page.title == "" {
			p.page.title = cleanLine(title)
		}
	case t.name == "style":
		if sheet, whole := p.rawText(false, longestSheet); whole && !a.conditional && p.top().skipped == 0 {
			if p.attributes.sheet.read(sheet, p.attributes.fold) {
				clear(p.attributes.classes)
			}
		}
	case t.name != "script":
		p.startMath()
	case string(kind) == "application/ld+json":
		if data, whole := p.rawText(false, longestLinkedData); whole {
			p.page.readLinkedData(data)
		}
	case bytes.HasPrefix(kind, []byte("math/tex")):
		if source, _ := p.rawText(false, longestSheet); !p.afterFormula {
			p.writeFormula(cleanLine(source))
		}
		p.afterFormula = false
	default:
		p.scanner.SkipRaw()
	}
	return true
}

// breakAround ends the block, where an element that makes its own begins or ends.
func (p *parser) breakAround(t *tag, closing bool) {
	top := p.top()
	switch {
	case top.verbatim && (!closing || p.open[len(p.open)-2].verbatim): // a listing is one block
		if p.pending() > 0 && p.cleaner.last != '\n' && p.cleaner.last != '\r' && t.kind != cell {
			p.write([]byte{'\n'}, true)
		}
	case t.name == "hr":
		p.endBlock(ruleGap)
	case t.kind == item || t.traits&(tablePart|scopeBoundary) == tablePart || t.frame == listFrame && p.isSublist(closing):
		p.endBlock(lineGap)
	default:
		p.endBlock(paragraphGap)
	}
}

// closeImplied closes what the start of a block ends.
func (p *parser) closeImplied(t *tag) {
	p.closeInside(p.svg, p.top().scope)
	if t.traits&tablePart != 0 || p.top().skipped == 0 || p.top().tag == p.p {
		p.closeInside(p.p, p.top().scope)
	}
	top := p.top()
	switch table, list := top.scope, max(top.list, top.scope); {
	case t == p.li:
		p.closeInside(p.li, list)
	case t == p.dt, t == p.dd:
		p.closeInside(p.dt, list)
		p.closeInside(p.dd, list)
	case t.traits&(tablePart|scopeBoundary) == tablePart:
		p.closeInside(p.td, table)
		p.closeInside(p.th, table)
		p.closeInside(p.caption, table)
		if t.kind != cell {
			p.closeInside(p.tr, table)
		} else if p.page.frames.at(p.top().frame).kind == tableFrame && p.tr.innermost < int(table) {
			p.push(p.tr, &attributes{})
		}
		if t.frame == pageFrame {
			if group := p.top().tag; group.traits&tablePart != 0 && group.frame == pageFrame {
				p.closeTo(len(p.open) - 1)
			}
			p.endRowGroup()
		}
	default:
		// A heading that is left open must not make a heading of all that follows.
		if p.open[top.block].tag.kind >= heading && (t.kind >= heading || t == p.p && p.page.blocks.len+p.pending() > p.open[top.block].first) {
			p.closeTo(int(top.block))
		}
	}
}

// closeInside closes the innermost t, if it is deeper than depth.
func (p *parser) closeInside(t *tag, depth int32) {
	if t.innermost > int(depth) {
		p.closeTo(t.innermost)
	}
}

func (p *parser) endTag(t *tag) {
	top := p.top()
	if t == p.a {
		p.link(false, false)
		p.linkTo(nil)
	}
	p.emphasis &^= t.emphasis
	switch {
	case t.overflow > 0 && t.innermost < maxDepth:
		t.overflow--
		if t.traits&breaks != 0 {
			p.breakAround(t, false)
		}
	case t.innermost == 0 || t.innermost < int(top.scope) && t.traits&scopeBoundary == 0:
		switch { // a stray end tag
		case t == p.p && top.skipped == 0:
			p.breakAround(t, false)
		case t.name == "br":
			p.lineBreak()
		case t.kind >= heading && p.open[top.block].tag.kind >= heading:
			p.closeTo(int(top.block))
		}
	default:
		p.closeTo(t.innermost)
	}
	p.closed = t.traits&breaks == 0
}

func (p *parser) lineBreak() {
	top := p.top()
	if top.skipped != 0 {
		return
	}
	p.flushInline()
	switch {
	case top.verbatim:
		p.write([]byte{'\n'}, true)
	case p.gap >= lineGap:
		p.endBlock(paragraphGap)
	default:
		p.widenGap(lineGap)
	}
}

// rawText returns the content of an element that holds no tags, and whether it is within the limit.
func (p *parser) rawText(references bool, limit int) (text []byte, whole bool) {
	p.scanner.Raw(references)
	for p.raw = p.raw[:0]; p.scanner.Next() == markup.Text; {
		if len(p.raw) <= limit {
			p.raw = append(p.raw, p.scanner.Text...)
		}
	}
	return p.raw, len(p.raw) <= limit
}
