package article

import "bytes"

// skipReasons are the reasons for which text is not written.
type skipReasons uint8

const (
	notText     skipReasons = 1 << iota // it is a template, a fallback or a glyph's name
	notShown                            // a script might show it
	notVisible                          // the same, and an element inside may undo it
	screenOnly                          // it is for screen readers
	chosenLabel                         // it names a picture, or is the option that a list shows
)

// skipReasons returns why the text of an element that is about to open is not written.
func (p *parser) skipReasons(t *tag, a *attributes) skipReasons {
	top, look := p.top(), a.appearance
	m := top.skipped &^ when(look&visible != 0, notVisible) &^ chosenLabel
	inline := t.traits&breaks == 0
	switch {
	case t.name == "template" && a.on: // a shadow root
	case t.name == "rt" && p.options.All:
	case t.traits&noText != 0, look&icon != 0, t.name == "button" && top.verbatim:
		m |= notText
	}
	if t.name == "option" && (a.on || len(p.altText) == 0) || t.name == "title" {
		m |= when(top.skipped&^notText == 0, chosenLabel)
	}
	if t.name == "dialog" && !a.on {
		look |= undisplayed
	}
	// A block without opacity waits for an animation, and one without a font size sets its children's.
	if inline && look&textless != 0 && p.pending() > 0 {
		look |= invisible
	}
	opens := look&(collapsible|panel) != 0 || top.collapsible > 0 && !inline
	if (opens || p.reveal) && look&popup == 0 && (!inline || p.pending() == 0) {
		look &^= undisplayed | invisible
	}
	return m | when(look&undisplayed != 0, notShown) | when(look&invisible != 0, notVisible) | when(look&offscreen != 0, screenOnly)
}

// skipText takes text that is not written.
func (p *parser) skipText(text []byte) {
	top := p.top()
	text = bytes.TrimSpace(text)
	p.skippedSize += uint32(len(text))
	switch {
	case top.skipped&chosenLabel != 0:
		p.setAltText(text)
	case top.skipped == screenOnly && p.pending() == 0:
		p.setAltText(text)
	case top.skipped&^(notShown|notVisible) == 0 && top.within&(inPopup|inNavigation|inFooter) == 0 && len(text) >= longestLabel/2:
		request := p.noscript.innermost > 0 && containsAny(text, "JavaScript", "Javascript", "javascript")
		p.page.hiddenProse += when(!request, uint32(len(text)))
	}
}

// hidesItsText reports whether nearly all the prose is hidden until a script runs.
func (p *page) hidesItsText() bool {
	switch {
	case p.blocks.len == 0:
		return p.hiddenProse > 0
	case p.mostProse < 2*longParagraph:
		return p.hiddenProse > max(longLine, 2*p.mostProse)
	}
	return p.mostProse < 8*longParagraph && p.hiddenProse > 8*p.mostProse
}
