package article

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// image writes the words for a picture that is part of the text.
func (p *parser) image(a *attributes) {
	top, alternative := p.top(), p.attributes.alternative
	if top.skipped != 0 || a.appearance&unseen != 0 {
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
		p.setAltText([]byte(text))
	}
	top.has |= when(p.pending() == 0, picture)
	p.pictures++
}

// setAltText gives the words for something that is not text. They are written if
// a sentence or a table would have a hole without them.
func (p *parser) setAltText(words []byte) {
	if len(words) <= longestLabel && len(bytes.TrimSpace(words)) > 0 {
		p.altText = append(p.altText[:0], words...)
		p.midSentence = p.inSentence()
	}
}

// inSentence reports whether the text so far stops in the middle of a sentence, outside any link.
func (p *parser) inSentence() bool {
	kind := p.top().kind
	return p.pending() > 0 && p.gap < lineGap && !endsSentence(p.last) && p.linkLeft == 0 && (kind == paragraph || kind == item)
}

// progressText is the percentage that a <progress> shows, or nil if it has no value.
func progressText(value []byte, maximum float64) []byte {
	done, err := strconv.ParseFloat(string(value), 64)
	if share := done / maximum; err == nil && share >= 0 && maximum > 0 {
		return fmt.Appendf(nil, "%.0f%%", 100*min(share, 1))
	}
	return nil
}

// fillCell writes the alternative text of a cell that has no text, such as the "Yes" for a tick.
func (p *parser) fillCell(e *element) {
	if len(p.altText) > 0 && e.framed && e.start == p.page.text.len {
		row := p.page.frames.at(p.page.frames.at(e.frame).parent)
		if p.counts().rowFirst < e.first || p.page.frames.at(row.parent).flags&headed != 0 {
			p.write(p.altText, false)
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
			p.setAltText(box)
		}
	case "hidden", "password":
	default:
		if top.skipped == 0 && a.appearance&unseen == 0 {
			p.setAltText([]byte(markup.Unescape(p.attributes.value)))
		}
	}
}
