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
	writer
	inlineState
	names      nameRecorder
	options    Options
	reveal     bool // what a script might show is shown
	scanner    *markup.Scanner
	attributes attributeReader
	tags       tagSet
	suspects   suspects
	// open holds the page itself, then the open elements. Inline elements that
	// say nothing of their text are left out, so unclosed ones cost nothing.
	open      []element
	tallies   []tally // of the open lists and tables
	mutedSize uint32  // of all the text that was not written
	raw       []byte

	a, p, li, dt, dd, td, th, tr, thead, svg, figure *tag
}

// An element is one that is open.
type element struct {
	tag   *tag
	outer int // the depth of the next open element with this tag, or 0
	setting
	box                // so far
	start       uint32 // in the page's text
	mutedBefore uint32 // the parser's mutedSize when it opened
	has         features
	names       elementNames
	idHints     hints
	id          uint32
	states      fact
	breaks      bool // it begins and ends blocks
	framed      bool // the setting's frame is its own
}

// A setting is what an element hands down to the text and elements inside it.
type setting struct {
	kind                 kind
	level                uint8 // of a heading
	muted                muting
	verbatim, keepsLines bool
	discussed, struck    bool
	symbolic             bool  // a picture here is a formula
	quotes               uint8 // how many <q> are open
	collapsible          uint8 // for how many more levels a hidden element is a panel that a click opens
	within               regions
	frame                uint32
	path                 uint32    // see block
	classes              [2]uint32 // the styles of the two innermost elements that have a class
	// The depths of the innermost elements that are a block, a list and a fence.
	block, list, fence int32
}

func parse(source io.Reader, options Options, reveal bool) (*page, error) {
	p := &parser{
		writer:     writer{page: &page{}, markdown: options.Markdown},
		options:    options,
		reveal:     reveal,
		scanner:    markup.NewScanner(source),
		attributes: attributeReader{classes: map[string]*class{}},
		tags:       tagSet{all: map[string]*tag{}},
		open:       append(make([]element, 0, 32), element{tag: &tag{traits: breaks}, breaks: true}),
	}
	p.page.frames.add(frame{})
	named := func(name string) *tag { return p.tags.named([]byte(name)) }
	p.a, p.p, p.li, p.dt, p.dd = named("a"), named("p"), named("li"), named("dt"), named("dd")
	p.td, p.th, p.tr, p.thead, p.svg, p.figure = named("td"), named("th"), named("tr"), named("thead"), named("svg"), named("figure")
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
		p.closeInside(t, p.top().fence)
	}
	switch {
	case t.traits&ignored != 0:
		p.names.page(p.page, a.words)
	case t.traits&void != 0:
		if t.traits&breaks != 0 && p.top().muted == 0 {
			p.breakAround(t)
		}
	case p.scanner.SelfClosing && (t.traits&breaks == 0 || (a.hints|a.idHints)&foreign != 0 || a.appearance&unseen != 0):
		// XHTML means it, and in HTML it would swallow the rest of the page.
	case t.traits&code != 0:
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
		if sheet, whole := p.rawText(false, longestSheet); whole && !a.conditional && p.top().muted == 0 {
			p.attributes.sheet.read(sheet, p.attributes.fold)
			clear(p.attributes.classes)
		}
	case t.name != "script":
		p.startMath()
	case string(kind) == "application/ld+json":
		if data, whole := p.rawText(false, longestLinkedData); whole {
			p.page.readLinkedData(data)
		}
	case bytes.HasPrefix(kind, []byte("math/tex")) && !p.afterFormula:
		source, _ := p.rawText(false, longestSheet)
		p.writeFormula(cleanLine(source))
	default:
		p.scanner.SkipRaw()
	}
	return true
}

// breakAround ends the block, where an element that makes its own begins or ends.
func (p *parser) breakAround(t *tag) {
	top := p.top()
	switch {
	case top.verbatim && top.tag != t || top.verbatim && p.open[len(p.open)-2].verbatim: // a listing is one block
		if p.pending() > 0 && p.cleaner.last != '\n' && p.cleaner.last != '\r' && t.kind != cell {
			p.write([]byte{'\n'}, true)
		}
	case t.name == "hr":
		p.endBlock(ruleGap)
	case t.kind == item || t.traits&(tablePart|fence) == tablePart || t.frame == listFrame && p.li.innermost > 0:
		p.endBlock(lineGap)
	default:
		p.endBlock(paragraphGap)
	}
}

// closeImplied closes what the start of a block ends.
func (p *parser) closeImplied(t *tag) {
	p.closeInside(p.svg, p.top().fence)
	if t.traits&tablePart != 0 || p.top().muted == 0 || p.top().tag == p.p {
		p.closeInside(p.p, p.top().fence)
	}
	top := p.top()
	switch table, list := top.fence, max(top.list, top.fence); {
	case t == p.li:
		p.closeInside(p.li, list)
	case t == p.dt, t == p.dd:
		p.closeInside(p.dt, list)
		p.closeInside(p.dd, list)
	case t.traits&(tablePart|fence) == tablePart:
		p.closeInside(p.td, table)
		p.closeInside(p.th, table)
		if t.kind != cell {
			p.closeInside(p.tr, table)
		} else if p.page.frames.at(p.top().frame).kind == tableFrame && p.tr.innermost < int(table) {
			p.push(p.tr, &attributes{})
		}
		if t.frame == pageFrame {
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

func (p *parser) push(t *tag, a *attributes) {
	top := p.top()
	muted := p.muting(t, a)
	isBlock := p.isBlock(t, a)
	hints := p.hintsOf(t, a)
	if muted == 0 {
		if isBlock {
			p.breakAround(t)
		} else {
			p.startPhrase(t, a)
		}
	}
	states := max(a.states, when(a.author, authorFact), when(t.name == "time", dateFact))
	silent := hints|a.idHints == 0 && states == noFact && a.appearance&^decorative == 0 && muted == top.muted && !isBlock
	if silent && t.traits&^special == 0 && t.innermost == 0 {
		return
	}
	if t.traits&literal != 0 {
		p.scanner.Raw(t.name == "textarea")
	}
	depth := len(p.open)
	if depth >= maxDepth && (muted == top.muted && t.traits&verbatim == 0 && hints&foreign == 0 || depth >= 2*maxDepth) {
		t.overflow++
		return
	}
	p.open = append(p.open, element{
		tag: t, outer: t.innermost, setting: top.setting, start: p.page.text.len, mutedBefore: p.mutedSize,
		box:     box{span: span{first: p.page.blocks.len}, firstBox: p.page.boxes.len, style: t.style ^ a.style, hints: hints},
		idHints: when(!top.verbatim && top.kind < heading, a.idHints), id: a.id, states: states, breaks: isBlock,
	})
	t.innermost = depth
	e := p.top()
	e.muted = muted
	e.inherit(a, int32(depth))
	p.names.open(p.page, e, &p.attributes, a)
	if muted != 0 {
		if t == p.svg && top.muted == 0 {
			p.offer(p.attributes.alternative)
		}
		return
	}
	if e.verbatim && !p.open[depth-1].verbatim {
		p.fresh = true
	}
	if states == dateFact && len(p.attributes.value) > 0 && !e.discussed && len(p.page.mentions) < mostMentions {
		p.page.mentions = append(p.page.mentions, mention{dateFact, e.first, string(p.attributes.value)})
	}
	p.setStruck(e.struck)
	p.openFrame(e, a)
	p.nameLanguage(a)
	p.openInline(e, a)
}

// isBlock reports whether an element that is about to open begins a block.
func (p *parser) isBlock(t *tag, a *attributes) bool {
	if t.name == "button" { // it may be a word of a sentence
		kind := p.top().kind
		return kind < heading && kind != cell && (kind == loose || p.pending() == 0 || endsSentence(p.last))
	}
	return t.traits&breaks != 0 || a.appearance&ownLine != 0 && t != p.a && p.top().kind < heading
}

// hintsOf returns the hints of an element that is about to open, but for those of its id.
func (p *parser) hintsOf(t *tag, a *attributes) hints {
	top := p.top()
	if top.verbatim { // a "comment" here is part of a program
		return 0
	}
	hints := t.hints | a.hints
	switch {
	case t.style^a.style == p.suspects.cleared:
		hints &^= doubtful
	case hints&note != 0 && hints&(doubtful|discussion) == 0, t.name == "footer" && top.within&inQuote != 0:
		hints &^= landmark
	case t.name == "button" && (top.kind >= heading || top.collapsible > 0 || a.appearance&collapsible != 0):
		hints &^= furniture // it is the question or the title of a panel
	}
	return hints | when(a.appearance&decorative != 0 && t.traits&breaks != 0 && t.kind == loose && a.appearance&collapsible == 0, furniture)
}

// startPhrase notes the start of an inline element.
func (p *parser) startPhrase(t *tag, a *attributes) {
	top := p.top()
	styled := a.style != 0 || t == p.a || t.name == "time"
	if p.closed && styled && top.kind != paragraph && !top.verbatim && p.open[top.block].tag != p.dt && p.emphasis&monospace == 0 {
		p.abutting, p.unlike = true, a.style != 0 && p.phraseStyle != 0 && a.style != p.phraseStyle
	}
	p.phraseStyle = a.style
	p.names.phrase(p.page, t, &p.attributes, a)
	p.emphasis |= when(!top.verbatim, t.emphasis)
	p.nameLanguage(a)
	if t == p.a {
		p.link(a.link && (a.inward || top.kind < heading), a.inward)
		p.linkTo(p.attributes.address)
		if last := len(p.captures) - 1; last >= 0 && a.link {
			p.captures[last].footnote = true
		}
	}
}

// nameLanguage gives a listing the language that it, or the <code> in it, names.
func (p *parser) nameLanguage(a *attributes) {
	if a.language == "" {
		return
	}
	if f := p.page.frames.at(p.top().frame); f.kind == codeFrame && f.number == 0 {
		p.page.languages.add(a.language)
		f.number = int32(p.page.languages.len)
	}
}

// inherit adds what an element says to the setting that it was given.
func (e *element) inherit(a *attributes, depth int32) {
	t, look := e.tag, a.appearance
	e.discussed = e.discussed || (e.hints|e.idHints)&discussion != 0
	e.struck = e.struck || look&struck != 0
	e.keepsLines = look&keepsLines != 0 || e.keepsLines && !e.breaks
	e.symbolic = look&symbolic != 0 && t.kind == loose
	e.within |= t.region | when(look&popup != 0, inPopup) | when(look&collapsible != 0, inPanel) |
		when(look&(undisplayed|invisible) != 0, inRevealed) | when(look&decorative != 0, inDecoration) | when(e.hints&note != 0, inNote)
	if e.collapsible = max(e.collapsible, 1) - 1; look&collapsible != 0 {
		e.collapsible = 2
	}
	if a.style != 0 {
		e.classes = [2]uint32{e.style, e.classes[0]}
	}
	if e.breaks {
		e.block, e.path = depth, e.path*31+t.style
		if t.kind != loose && !e.verbatim && e.kind < heading {
			e.kind, e.level = t.kind, t.level
		}
		if t.traits&verbatim != 0 || look&keepsSpace != 0 && t.kind == loose {
			e.verbatim, e.kind = true, preformatted
		}
	}
	if t.hints&flowing != 0 && t.kind != paragraph {
		e.list = depth
	}
	if t.traits&fence != 0 {
		e.fence = depth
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
			p.breakAround(t)
		}
	case t.innermost == 0 || t.innermost < int(top.fence) && t.traits&fence == 0:
		switch { // a stray end tag
		case t == p.p && top.muted == 0:
			p.breakAround(t)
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

// closeTo closes the element at depth, and all inside it.
func (p *parser) closeTo(depth int) {
	for len(p.open) > depth {
		e := p.top()
		if e.muted == 0 {
			p.closeText(e)
		}
		e.tag.innermost = e.outer
		e.end = p.page.blocks.len
		p.open = p.open[:len(p.open)-1]
		if e.framed {
			p.closeFrame(e)
		}
		p.fileBox(e)
		if len(p.open) > 0 {
			p.setStruck(p.top().struck)
		}
	}
}

// closeText ends the text of the innermost element.
func (p *parser) closeText(e *element) {
	p.closeInline(e)
	if e.states != noFact && !e.discussed {
		p.mention(e.states, e.first, e.start)
	}
	switch {
	case e.breaks:
		if e.tag.kind == cell {
			p.fillCell(e)
		}
		p.breakAround(e.tag)
		if e.tag.kind != loose {
			p.link(false, false)
			p.emphasis &= strikethrough
		}
	case e.first < p.page.blocks.len: // an inline element around blocks
		p.endBlock(paragraphGap)
	default:
		p.hint(e.hints|e.idHints, e.start)
	}
}

func (p *parser) lineBreak() {
	top := p.top()
	if top.muted != 0 {
		return
	}
	p.flushInline()
	switch {
	case top.verbatim:
		p.write([]byte{'\n'}, true)
	case p.gap >= lineGap:
		p.endBlock(paragraphGap)
	default:
		p.widen(lineGap)
	}
}
