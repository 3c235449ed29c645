package article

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

// push opens an element, unless it is an inline one that says nothing of its text.
func (p *parser) push(t *tag, a *attributes) {
	top := p.top()
	muted := p.muting(t, a)
	isBlock := p.isBlock(t, a)
	hints := p.hintsOf(t, a)
	if muted == 0 {
		if isBlock {
			p.breakAround(t, false)
		} else {
			p.startPhrase(t, a)
		}
	}
	states := max(a.states, when(a.author, authorFact), when(t.name == "time", dateFact))
	silent := hints|a.idHints == 0 && states == noFact && a.appearance&^(decorative|panel) == 0 && muted == top.muted && !isBlock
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
	p.open = append(p.open, element{})
	e := p.top() // set in place, since a literal would be built and then copied
	e.tag, e.outer, e.setting, e.start, e.mutedBefore = t, t.innermost, top.setting, p.page.text.len, p.mutedSize
	e.first, e.firstBox, e.style, e.hints = p.page.blocks.len, p.page.boxes.len, t.style^a.style, hints
	e.idHints, e.id, e.states, e.breaks = when(!top.verbatim && top.kind < heading, a.idHints), a.id, states, isBlock
	t.innermost = depth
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
	if states == dateFact && len(p.attributes.value) > 0 && len(p.page.mentions) < mostMentions {
		p.page.mentions = append(p.page.mentions, mention{dateFact, e.first, string(p.attributes.value), e.discussed})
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
	case t.style^a.style == p.doubtfulRun.cleared:
		hints &^= doubtful
	case hints&note != 0 && hints&(doubtful|discussion) == 0, t.name == "footer" && top.within&inQuote != 0:
		hints &^= landmark
	case t.name == "button" && (top.kind >= heading || top.collapsible > 0 || a.appearance&(collapsible|panel) != 0):
		hints &^= boilerplate // it is the question or the title of a panel
	}
	return hints | when(a.appearance&decorative != 0 && t.traits&breaks != 0 && t.kind == loose && a.appearance&(collapsible|panel) == 0, boilerplate)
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
		} else if e.tag.name == "tfoot" && p.page.frames.at(e.frame).kind == tableFrame {
			p.counts().footer = e.span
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
	if e.states != noFact {
		p.mention(e)
	}
	switch {
	case e.breaks:
		if e.tag.kind == cell {
			p.fillCell(e)
		}
		p.breakAround(e.tag, true)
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
