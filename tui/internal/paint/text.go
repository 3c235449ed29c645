// Package paint lays out styled text in terminal cells. Every string enters
// through an [Ink], which spells out whatever could steer the terminal, and
// is measured once.
package paint

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/table"
)

// These bound the work that a string can cause in each frame.
const (
	maxBytes        = 4 << 10 // of one line
	maxWrappedBytes = 64 << 10
)

// A Text is one line, or part of one, that knows its width. No style outlasts it.
type Text struct {
	styled string
	width  int
	method ansi.Method
}

// String is the text with its escape sequences.
func (t Text) String() string { return t.styled }

// Width is the text's width in cells.
func (t Text) Width() int { return t.width }

// Space is n blank cells.
func Space(n int) Text {
	n = max(n, 0)
	return Text{styled: strings.Repeat(" ", n), width: n}
}

// Join puts texts end to end.
func Join(parts ...Text) Text { return JoinWith(Text{}, parts...) }

// JoinWith puts texts end to end, with a separator between those that are not empty.
func JoinWith(separator Text, parts ...Text) (joined Text) {
	size := 0
	for _, part := range parts {
		size += len(separator.styled) + len(part.styled)
	}
	var styled strings.Builder
	styled.Grow(size)
	for _, part := range parts {
		if joined.width > 0 && part.width > 0 {
			styled.WriteString(separator.styled)
			joined.width += separator.width
		}
		styled.WriteString(part.styled)
		joined.width += part.width
		joined.method = max(joined.method, part.method) // a Space has the zero method
	}
	joined.styled = styled.String()
	return joined
}

// Cut shortens the text to at most width cells, ending it with an ellipsis.
func (t Text) Cut(width int) Text {
	if t.width <= width {
		return t
	}
	// Truncate leaves a text alone if it fits by graphemes, whatever the method.
	for limit := width; limit > 0; limit-- {
		if cut := measure(t.method.Truncate(t.styled, limit, "…"), t.method); cut.width <= width {
			return cut
		}
	}
	return Text{}
}

// CutMiddle shortens the text to at most width cells, and keeps both its ends.
func (t Text) CutMiddle(width int) Text {
	if t.width <= width {
		return t
	}
	start := t.Cut(width / 2)
	return Join(start, t.Skip(t.width-(width-start.width))).Cut(width)
}

// Skip drops the text's first n cells.
func (t Text) Skip(n int) Text {
	if n <= 0 {
		return t
	}
	return measure(t.method.TruncateLeft(t.styled, n, ""), t.method)
}

// Left cuts or pads the text to exactly width cells, aligned left.
func (t Text) Left(width int) Text {
	t = t.Cut(width)
	return Join(t, Space(width-t.width))
}

// Right cuts or pads the text to exactly width cells, aligned right.
func (t Text) Right(width int) Text {
	t = t.Cut(width)
	return Join(Space(width-t.width), t)
}

// Spread puts two texts at the ends of width cells. The left one gives way first.
func Spread(left, right Text, width int) Text {
	if right.width == 0 {
		return left.Cut(width)
	}
	right = right.Cut(width)
	return Join(left.Cut(width-right.width-2).Left(width-right.width), right)
}

func measure(styled string, method ansi.Method) Text {
	return Text{styled: styled, width: method.StringWidth(styled), method: method}
}

// An Ink is a style, ready to apply. Unlike a Lip Gloss style it costs a
// concatenation, which matters as the whole screen is drawn after every key.
type Ink struct {
	sgr    string
	method ansi.Method
}

// Text is any string, shown as text.
func (ink Ink) Text(s string) Text {
	cell := table.Plain(s[:min(len(s), maxBytes)], ink.method)
	return ink.Glyphs(cell.Text, cell.Width)
}

// Glyphs is a string of the program's own, whose width is known.
func (ink Ink) Glyphs(s string, width int) Text {
	if ink.sgr != "" && s != "" {
		s = ink.sgr + s + ansi.ResetStyle
	}
	return Text{styled: s, width: width, method: ink.method}
}

// Repeat is a glyph of one cell, n times.
func (ink Ink) Repeat(glyph string, n int) Text {
	n = max(n, 0)
	return ink.Glyphs(strings.Repeat(glyph, n), n)
}

// Coloured is like Text, but keeps the string's own colours (SGR sequences),
// up to its end.
func (ink Ink) Coloured(s string) Text { return ink.Paragraph(s[:min(len(s), maxBytes)]) }

// Paragraph is Coloured at any length, for a line that will be wrapped.
func (ink Ink) Paragraph(s string) Text {
	var styled strings.Builder
	s = expandTabs(s, ink.method)
	for s != "" {
		before, sgr, after := cutSGR(s)
		styled.WriteString(printable.Text(before))
		styled.WriteString(sgr)
		s = after
	}
	text := measure(styled.String(), ink.method)
	if text.width == 0 {
		return Text{}
	}
	text.styled = ink.sgr + text.styled + ansi.ResetStyle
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
