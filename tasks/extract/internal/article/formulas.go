package article

import (
	"bytes"
	"strings"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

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

func (p *parser) flushDrawn() {
	if len(p.drawn) > 0 {
		p.write(p.drawn, false)
		p.drawn = p.drawn[:0]
	}
}

// startMath begins a <math>. Pages hide one beside a picture of it, or keep it for screen readers.
func (p *parser) startMath() {
	if top := p.top(); top.skipped&^p.open[max(0, len(p.open)-2)].skipped != 0 && top.tag.traits&noText == 0 && top.skippedBefore == p.skippedSize {
		top.skipped = p.open[len(p.open)-2].skipped
	}
	if !p.scanner.SelfClosing && p.top().skipped == 0 {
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
