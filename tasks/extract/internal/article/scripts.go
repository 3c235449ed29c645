package article

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/quern-tui/quern/tasks/extract/internal/formula"
)

// openInline begins an element that changes how its text is written.
func (p *parser) openInline(e *element, a *attributes) {
	if e.tag.name == "q" {
		p.text([]byte([...]string{"“", "‘"}[e.quotes%2]))
		e.quotes++
	}
	if e.tag.name == "rt" {
		p.text([]byte{'('})
	}
	if look := a.appearance & (raised | lowered | drawing); look != 0 && e.tag.traits&breaks == 0 && len(p.captures) < 8 {
		startsLink := p.linkLeft == longestLink
		p.captures = append(p.captures, capture{len(p.open) - 1, len(p.captured), look, startsLink})
	}
}

// closeInline ends the innermost element, which is still open.
func (p *parser) closeInline(e *element) {
	if last := len(p.captures) - 1; last >= 0 && p.captures[last].depth == len(p.open)-1 {
		c := p.captures[last]
		text := string(p.captured[c.start:])
		p.captures, p.captured = p.captures[:last], p.captured[:c.start]
		switch {
		case c.appearance&drawing == 0:
			p.text([]byte(p.script(text, c)))
		case !p.afterFormula && strings.TrimSpace(text) != "":
			if bytes.HasSuffix(p.drawn, []byte{' '}) { // it is another formula, and no preview of this one
				p.flushDrawn()
			}
			p.drawn = append(p.drawn[:0], text...)
		}
	}
	if e.tag.name == "q" {
		p.text([]byte([...]string{"’", "”"}[e.quotes%2]))
	}
	if e.tag.name == "rt" {
		p.text([]byte{')'})
	}
}

// script is how the text of a superscript or a subscript is written.
func (p *parser) script(text string, c capture) string {
	core := strings.TrimSpace(text)
	before, after, _ := strings.Cut(text, core)
	switch {
	case !strings.ContainsFunc(core, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) && strings.Trim(core, "+-−") != "",
		strings.HasPrefix(core, "["), core == "":
		return text
	case c.footnote:
		core = "[" + core + "]"
	case c.appearance&lowered != 0:
		core = formula.Subscript(core)
	case core == "TM":
		core = "™"
	case !isOrdinalEnding(core):
		core = formula.Superscript(core)
	}
	return before + core + after
}

func isOrdinalEnding(text string) bool {
	switch strings.ToLower(text) {
	case "st", "nd", "rd", "th", "er", "re", "ère", "ème", "me", "lle", "º", "ª":
		return true
	}
	return false
}

// abandonCaptures writes what proves to be small print, and no script, as it is.
func (p *parser) abandonCaptures() {
	text := append([]byte{' '}, p.captured...)
	p.captures, p.captured = p.captures[:0], p.captured[:0]
	p.text(text)
}
