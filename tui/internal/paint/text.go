// Package paint lays out styled text in terminal cells. Every string enters
// through a [Style], which spells out its control characters, and
// is measured once.
package paint

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// These bound the work that a string can cause in each frame.
const (
	maxBytes        = 4 << 10 // of one line
	maxWrappedBytes = 64 << 10
)

// A Text is one line, or part of one, that knows its width. Its colours end with it.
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
