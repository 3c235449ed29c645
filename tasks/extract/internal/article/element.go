package article

// An element is an HTML element that the parser has opened and not yet closed.
type element struct {
	tag   *tag
	outer int // the depth of the next open element with this tag, or 0
	inheritedState
	box                  // so far
	start         uint32 // in the page's text
	skippedBefore uint32 // the parser's skippedSize when it opened
	has           contents
	names         elementNames
	idHints       hints
	id            uint32
	field         metaField
	breaks        bool // it begins and ends blocks
	framed        bool // its frame is its own, and not inherited
}

// An inheritedState is what an element passes on to the text and elements inside it.
type inheritedState struct {
	kind                              kind
	level                             uint8 // of a heading
	skipped                           skipReasons
	verbatim, keepsLines, keepsIndent bool
	inComments, struck                bool
	symbolic                          bool  // a picture here is a formula
	quotes                            uint8 // how many <q> are open
	collapsible                       uint8 // for how many more levels a hidden element is a panel that a click opens
	within                            regions
	frame                             uint32
	path                              uint32    // see block
	classes                           [2]uint32 // the styles of the two innermost elements that have a class
	// The depths of the innermost elements that are a block, a list and a scope boundary.
	block, list, scope int32
}

// push opens an element, unless it is an inline one that says nothing of its text.
func (p *parser) push(t *tag, a *attributes) {
	top := p.top()
	skipped := p.skipReasons(t, a)
	isBlock := p.isBlock(t, a)
	hints := p.hintsOf(t, a)
	if skipped == 0 {
		if isBlock {
			p.breakAround(t, false)
		} else {
			p.startPhrase(t, a)
		}
	}
	states := max(a.field, when(a.author, authorField), when(t.name == "time", dateField))
	silent := hints|a.idHints == 0 && states == noField && a.appearance&^(decorative|panel) == 0 && skipped == top.skipped && !isBlock
	if silent && t.traits&^special == 0 && t.innermost == 0 {
		return
	}
	if t.traits&literal != 0 {
		p.scanner.Raw(t.name == "textarea")
	}
	depth := len(p.open)
	if depth >= maxDepth && (skipped == top.skipped && t.traits&verbatim == 0 && hints&nonContent == 0 || depth >= 2*maxDepth) {
		t.overflow++
		return
	}
	p.open = append(p.open, element{})
	e := p.top() // set in place, since a literal would be built and then copied
	e.tag, e.outer, e.inheritedState, e.start, e.skippedBefore = t, t.innermost, top.inheritedState, p.page.text.len, p.skippedSize
	e.first, e.firstBox, e.style, e.hints = p.page.blocks.len, p.page.boxes.len, t.style^a.style, hints
	e.idHints, e.id, e.field, e.breaks = when(!top.verbatim && top.kind < heading, a.idHints), a.id, states, isBlock
	t.innermost = depth
	e.skipped = skipped
	e.inherit(a, int32(depth))
	p.names.open(p.page, e, &p.attributes, a)
	if skipped != 0 {
		if t == p.svg && top.skipped == 0 {
			p.setAltText(p.attributes.alternative)
		} else if t.name == "progress" && top.skipped == 0 {
			p.setAltText(progressText(p.attributes.value, a.maximum))
		}
		return
	}
	if e.verbatim && !p.open[depth-1].verbatim {
		p.atListingStart = true
	}
	if states == dateField && len(p.attributes.value) > 0 && len(p.page.mentions) < mostMentions {
		p.page.mentions = append(p.page.mentions, mention{dateField, e.first, string(p.attributes.value), e.inComments})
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
	if t.name == "textarea" && p.inSentence() {
		return false
	}
	return t.traits&breaks != 0 || a.appearance&ownLine != 0 && t != p.a && p.top().kind < heading
}

// hintsOf returns the hints of an element that is about to open, without those of its id.
func (p *parser) hintsOf(t *tag, a *attributes) hints {
	top := p.top()
	if top.verbatim { // a "comment" here is part of a program
		return 0
	}
	hints := t.hints | a.hints
	switch {
	case t.style^a.style == p.hintedRun.cleared:
		hints &^= weakHints
	case hints&note != 0 && hints&(weakHints|discussion) == 0, t.name == "footer" && top.within&inQuote != 0:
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
		p.adjacent, p.classesDiffer = true, a.style != 0 && p.phraseStyle != 0 && a.style != p.phraseStyle
	}
	p.phraseStyle = a.style
	p.names.phrase(p.page, t, &p.attributes, a)
	p.emphasis |= when(!top.verbatim, t.emphasis)
	p.nameLanguage(a)
	if t == p.a {
		p.link(a.link && (a.internalLink || top.kind < heading), a.internalLink)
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

// inherit adds what an element says to the state that it inherited.
func (e *element) inherit(a *attributes, depth int32) {
	t, look := e.tag, a.appearance
	e.inComments = e.inComments || (e.hints|e.idHints)&discussion != 0
	e.struck = e.struck || look&struck != 0
	e.keepsLines = look&keepsLines != 0 || e.keepsLines && !e.breaks
	e.keepsIndent = look&keepsIndent != 0 || e.keepsIndent && !e.breaks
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
	if t.traits&scopeBoundary != 0 {
		e.scope = depth
	}
}

// closeTo closes the element at depth, and all inside it.
func (p *parser) closeTo(depth int) {
	for len(p.open) > depth {
		e := p.top()
		if e.skipped == 0 {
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
		p.closeBox(e)
		if len(p.open) > 0 {
			p.setStruck(p.top().struck)
		}
	}
}

// closeText ends the text of the innermost element.
func (p *parser) closeText(e *element) {
	p.closeInline(e)
	if e.field != noField {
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
