package paint

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/table"
)

// A Style is a colour and attributes, kept as an escape sequence. Applying one costs a concatenation,
// far less than Lip Gloss does, which matters as the whole screen is drawn after every key.
type Style struct {
	sgr    string
	method ansi.Method
}

// Text styles any string, with its control characters spelled out.
func (style Style) Text(s string) Text {
	cell := table.Plain(s[:min(len(s), maxBytes)], style.method)
	return style.Glyphs(cell.Text, cell.Width)
}

// Glyphs styles a string that is known to be safe, and to be width cells wide.
func (style Style) Glyphs(s string, width int) Text {
	if style.sgr != "" && s != "" {
		s = style.sgr + s + ansi.ResetStyle
	}
	return Text{styled: s, width: width, method: style.method}
}

// Repeat is a glyph of one cell, n times.
func (style Style) Repeat(glyph string, n int) Text {
	n = max(n, 0)
	return style.Glyphs(strings.Repeat(glyph, n), n)
}

// Coloured is like Text, but keeps the string's own colours (SGR sequences),
// up to its end.
func (style Style) Coloured(s string) Text { return style.Paragraph(s[:min(len(s), maxBytes)]) }

// Paragraph is like Coloured, but has no limit on length. It is for a line that will be wrapped.
func (style Style) Paragraph(s string) Text {
	var styled strings.Builder
	s = expandTabs(s, style.method)
	for s != "" {
		before, sgr, after := cutSGR(s)
		styled.WriteString(printable.Text(before))
		styled.WriteString(sgr)
		s = after
	}
	text := measure(styled.String(), style.method)
	if text.width == 0 {
		return Text{}
	}
	text.styled = style.sgr + text.styled + ansi.ResetStyle
	return text
}

// cutSGR splits s around its first SGR sequence, if it has one.
func cutSGR(s string) (before, sgr, after string) {
	for from := 0; ; {
		i := strings.Index(s[from:], "\x1b[")
		if i < 0 {
			return s, "", ""
		}
		start := from + i
		from = start + len("\x1b[")
		if after, found := strings.CutPrefix(strings.TrimLeft(s[from:], "0123456789;:"), "m"); found {
			return s[:start], s[start : len(s)-len(after)], after
		}
	}
}

func expandTabs(s string, method ansi.Method) string {
	const stop = 8
	var expanded strings.Builder
	for {
		before, after, found := strings.Cut(s, "\t")
		expanded.WriteString(before)
		if !found {
			return expanded.String()
		}
		expanded.WriteString(strings.Repeat(" ", stop-method.StringWidth(before)%stop))
		s = after
	}
}
