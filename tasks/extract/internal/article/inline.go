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

	altText     []byte // the words for a picture or a control, if the text needs them
	midSentence bool   // altText is within a sentence

	indentation []byte // of the line, until text follows it

	closed, adjacent bool   // an inline element has just closed, and then another opened
	classesDiffer    bool   // the two have different classes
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
	case top.skipped != 0:
		p.skipText(text)
		return
	case len(p.captures) > 0:
		p.captured = append(p.captured, text...)
		if len(p.captured) > longestDrawing || len(p.captured) > longestScript && p.captures[0].appearance != drawing {
			p.abandonCaptures()
		}
		return
	case len(p.drawn)+len(p.altText) > 0 || p.afterFormula || p.adjacent:
		p.beforeText(text)
	}
	p.closed = false
	for top.keepsLines && !top.verbatim {
		line, rest, found := bytes.Cut(text, []byte{'\n'})
		if !found {
			break
		}
		p.writeLine(line)
		p.lineBreak()
		text = rest
	}
	if top.keepsIndent && !top.verbatim {
		p.writeLine(text)
	} else {
		p.write(text, top.verbatim)
	}
}

// writeLine writes text that has no line end, with its indentation if that is kept. One space is taken for a slip.
func (p *parser) writeLine(text []byte) {
	if p.top().keepsIndent && (p.pending() == 0 || p.gap >= lineGap) {
		rest := bytes.TrimLeft(text, " \t")
		p.indentation = append(p.indentation[:min(len(p.indentation), markup.MaxText)], text[:len(text)-len(rest)]...)
		if first, size := utf8.DecodeRune(rest); size > 0 && len(p.indentation) > 0 && string(p.indentation) != " " && unicode.IsGraphic(first) && !unicode.IsSpace(first) {
			if p.markdown { // where spaces would be dropped, or begin a listing
				p.indentation = []byte(strings.NewReplacer(" ", "\u00a0", "\t", "\u00a0\u00a0\u00a0\u00a0").Replace(string(p.indentation)))
			}
			p.write(append(p.indentation, rest[:size]...), true)
			text = rest[size:]
		}
		if len(rest) > 0 {
			p.indentation = p.indentation[:0]
		}
	}
	p.write(text, false)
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
	case p.midSentence && len(p.altText) > 0 && !unicode.IsUpper(next):
		p.write([]byte{' '}, false)
		p.write(p.altText, false)
		if unicode.IsLetter(next) {
			p.write([]byte{' '}, false)
		}
	case p.adjacent && startsNewWord(p.last, next), p.adjacent && p.classesDiffer && !dropCapital && unicode.IsLetter(p.last) && unicode.In(next, unicode.Ll, unicode.Lu):
		p.write([]byte{' '}, false)
	}
	p.altText, p.afterFormula, p.adjacent = p.altText[:0], false, false
}

// startsNewWord reports whether two characters in neighbouring elements are in
// different words. Style sheets set labels, prices and links apart without any space.
func startsNewWord(last, next rune) bool {
	switch {
	case unicode.IsUpper(next), unicode.Is(unicode.Sc, next):
		return unicode.IsLower(last) || unicode.IsDigit(last) || strings.ContainsRune(":)%!?", last)
	case unicode.IsDigit(next):
		return unicode.IsLower(last) || unicode.IsDigit(last) || last == ')'
	}
	return unicode.IsLetter(next) && unicode.IsDigit(last)
}

// flushInline writes all that is waiting, at the end of a line.
func (p *parser) flushInline() {
	if len(p.captures) > 0 {
		p.abandonCaptures()
	}
	p.flushDrawn()
	p.indentation = p.indentation[:0]
	p.afterFormula, p.midSentence, p.adjacent, p.closed = false, false, false, false
}
