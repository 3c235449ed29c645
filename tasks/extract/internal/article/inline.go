package article

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quern-tui/quern/tasks/extract/internal/formula"
	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// inlineState is the text that waits to be written until more is known of it.
type inlineState struct {
	captures []capture
	captured []byte

	math         formula.MathML
	drawn        []byte // a formula as it was drawn, which gives way to its source
	afterFormula bool   // a formula is the last thing written, so another form of it may follow

	standIn     []byte // the words for a picture or a control, if the text needs them
	midSentence bool   // the stand-in is within a sentence

	closed, abutting bool   // an inline element has just closed, and then another opened
	unlike           bool   // the two have different classes
	phraseStyle      uint32 // the class of the latest to open
}

// A capture is an open element whose text is rewritten when it closes.
type capture struct {
	depth, start int
	appearance   appearance
	footnote     bool
}

const (
	longestScript  = 80
	longestDrawing = 1024
)

// text takes the page's text, or what stands for it.
func (p *parser) text(text []byte) {
	top := p.top()
	switch {
	case top.muted != 0:
		p.mutedText(text)
		return
	case len(p.captures) > 0:
		p.captured = append(p.captured, text...)
		if len(p.captured) > longestDrawing || len(p.captured) > longestScript && p.captures[0].appearance != drawing {
			p.abandonCaptures()
		}
		return
	case len(p.drawn)+len(p.standIn) > 0 || p.afterFormula || p.abutting:
		p.beforeText(text)
	}
	p.closed = false
	for top.keepsLines && !top.verbatim {
		line, rest, found := bytes.Cut(text, []byte{'\n'})
		if !found {
			break
		}
		p.write(line, false)
		p.lineBreak()
		text = rest
	}
	p.write(text, top.verbatim)
}

// beforeText writes what was waiting for the next text.
func (p *parser) beforeText(text []byte) {
	next, _ := utf8.DecodeRune(bytes.TrimSpace(text))
	if next == utf8.RuneError {
		if len(p.drawn) > 0 {
			p.drawn = append(p.drawn[:min(len(p.drawn), longestDrawing)], ' ')
		}
		return
	}
	p.flushDrawn()
	dropCapital := p.written <= 2
	switch {
	case p.midSentence && len(p.standIn) > 0 && !unicode.IsUpper(next):
		p.write([]byte{' '}, false)
		p.write(p.standIn, false)
		if unicode.IsLetter(next) {
			p.write([]byte{' '}, false)
		}
	case p.abutting && startsAnew(p.last, next), p.abutting && p.unlike && !dropCapital && unicode.IsLetter(p.last) && unicode.In(next, unicode.Ll, unicode.Lu):
		p.write([]byte{' '}, false)
	}
	p.standIn, p.afterFormula, p.abutting = p.standIn[:0], false, false
}

// startsAnew reports whether two characters in neighbouring elements are in
// different words. Style sheets set labels, prices and links apart without any space.
func startsAnew(last, next rune) bool {
	switch {
	case unicode.IsUpper(next), unicode.Is(unicode.Sc, next):
		return unicode.IsLower(last) || unicode.IsDigit(last) || strings.ContainsRune(":)%!?", last)
	case unicode.IsDigit(next):
		return unicode.IsLower(last) || unicode.IsDigit(last) || last == ')'
	}
	return unicode.IsLetter(next) && unicode.IsDigit(last)
}

func (p *parser) flushDrawn() {
	if len(p.drawn) > 0 {
		p.write(p.drawn, false)
		p.drawn = p.drawn[:0]
	}
}

// flushInline writes all that is waiting, at the end of a line.
func (p *parser) flushInline() {
	if len(p.captures) > 0 {
		p.abandonCaptures()
	}
	p.flushDrawn()
	p.afterFormula, p.midSentence, p.abutting, p.closed = false, false, false, false
}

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

// writeFormula writes a formula, in place of its drawing.
func (p *parser) writeFormula(text string) {
	if len(p.captures) > 0 && p.captures[0].appearance&drawing != 0 {
		p.captures, p.captured = p.captures[:0], p.captured[:0]
	}
	if text != "" {
		p.drawn = p.drawn[:0]
		p.text([]byte(text))
		p.afterFormula, p.block.formula = true, p.pending() > 0
	}
}

// startMath begins a <math>. Pages hide one beside a picture of it, or keep it for screen readers.
func (p *parser) startMath() {
	if top := p.top(); top.muted&^p.open[max(0, len(p.open)-2)].muted != 0 && top.tag.traits&mute == 0 && top.mutedBefore == p.mutedSize {
		top.muted = p.open[len(p.open)-2].muted
	}
	if !p.scanner.SelfClosing && p.top().muted == 0 {
		p.math.Start("math")
	}
}

// mathToken takes a token inside a <math>, and reports whether it was part of the formula.
func (p *parser) mathToken(token markup.Token) bool {
	s := p.scanner
	name := string(s.Name[bytes.IndexByte(s.Name, ':')+1:])
	switch {
	case token == markup.Done || p.math.Full() || token != markup.Text && (name == "math" || p.tags.named(s.Name).traits&breaks != 0):
		p.writeFormula(p.math.Finish())
		return false
	case token == markup.Text:
		p.math.Text(s.Text)
	case token == markup.EndTag:
		p.math.End(name)
	default:
		p.math.Start(name)
		for key, value, ok := s.Attribute(); ok; key, value, ok = s.Attribute() {
			p.math.Attribute(string(key), markup.Unescape(value))
		}
		if s.SelfClosing {
			p.math.End(name)
		}
	}
	return true
}

// image writes the words for a picture that is part of the text.
func (p *parser) image(a *attributes) {
	top, alternative := p.top(), p.attributes.alternative
	if top.muted != 0 || a.appearance&unseen != 0 {
		return
	}
	if len(alternative) > 0 {
		text := strings.TrimSpace(markup.Unescape(alternative))
		first, _ := utf8.DecodeRuneInString(text)
		emoji := first > unicode.MaxLatin1 && unicode.IsSymbol(first) && !strings.ContainsFunc(text, unicode.IsLetter)
		switch {
		case emoji:
			p.text([]byte(text))
			return
		case a.appearance&symbolic != 0 || top.symbolic || isTeX(text):
			if !p.afterFormula {
				p.writeFormula(bareTeX(text))
			}
			p.afterFormula = false
			return
		}
		p.offer([]byte(text))
	}
	top.has |= when(p.pending() == 0, picture)
	p.pictures++
}

func isTeX(text string) bool {
	_, command, found := strings.Cut(text, `\`)
	return found && command != "" && isLetter(command[0]) && !strings.Contains(text, `:\`) || strings.Contains(text, "^") ||
		len(text) > 2 && text[0] == '$' && text[len(text)-1] == '$'
}

func bareTeX(text string) string {
	if inner, found := strings.CutPrefix(text, `{\displaystyle `); found {
		return strings.TrimSuffix(inner, "}")
	}
	return text
}

// offer gives the words for something that is not text. They are written if
// a sentence or a table would have a hole without them.
func (p *parser) offer(words []byte) {
	if len(words) <= longestLabel && len(bytes.TrimSpace(words)) > 0 {
		kind := p.top().kind
		p.standIn = append(p.standIn[:0], words...)
		p.midSentence = p.pending() > 0 && p.gap < lineGap && !endsSentence(p.last) && p.linkLeft == 0 && (kind == paragraph || kind == item)
	}
}

// fillCell writes the stand-in of a cell that has no text, such as the "Yes" for a tick.
func (p *parser) fillCell(e *element) {
	if len(p.standIn) > 0 && e.framed && e.start == p.page.text.len {
		row := p.page.frames.at(p.page.frames.at(e.frame).parent)
		if p.counts().rowFirst < e.first || p.page.frames.at(row.parent).flags&headed != 0 {
			p.write(p.standIn, false)
		}
	}
}

// input writes the box of a task list, and offers the text of a field.
func (p *parser) input(a *attributes) {
	switch top := p.top(); string(p.attributes.typeName) {
	case "checkbox", "radio":
		box := []byte([...]string{"☐ ", "☑ "}[when(a.on, uint8(1))])
		if top.kind == item && p.pending() == 0 && a.id == 0 && a.appearance&unseen == 0 && top.within&inForm == 0 {
			p.text(box)
		} else if top.kind == cell {
			p.offer(box)
		}
	case "hidden", "password":
	default:
		if top.muted == 0 && a.appearance&unseen == 0 {
			p.offer([]byte(markup.Unescape(p.attributes.value)))
		}
	}
}
