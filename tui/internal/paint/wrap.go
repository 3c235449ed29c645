package paint

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine/printable"
)

// maxCarried bounds the colour sequences that are repeated on each row of a wrapped line.
const maxCarried = 256

// Wrap breaks any string into lines of at most width cells, between words
// where it can. It keeps the string's own line breaks.
func (style Style) Wrap(s string, width int) Block {
	var lines []Text
	for paragraph := range strings.Lines(s[:min(len(s), maxWrappedBytes)]) {
		paragraph = printable.Text(expandTabs(strings.TrimRight(paragraph, "\r\n"), style.method))
		for line := range strings.SplitSeq(style.method.Wrap(paragraph, max(width, 1), ""), "\n") {
			lines = append(lines, style.Text(line))
		}
	}
	return Lines(lines...)
}

// Wrap breaks the text into rows of at most width cells, between words where it
// can. A colour goes on from one row to the next.
func (t Text) Wrap(width int) []Text {
	if t.width <= width {
		return []Text{t}
	}
	var rows []Text
	var carried string
	for row := range strings.SplitSeq(t.method.Wrap(t.styled, max(width, 1), ""), "\n") {
		rows = append(rows, measure(carried+row+ansi.ResetStyle, t.method))
		for _, sgr, rest := cutSGR(row); sgr != ""; _, sgr, rest = cutSGR(rest) {
			if sgr == ansi.ResetStyle || sgr == "\x1b[0m" {
				carried = ""
			} else if carried += sgr; len(carried) > maxCarried {
				carried = sgr
			}
		}
	}
	return rows
}

// Marked shows what a pattern finds in the text, in place of the text's own
// colours. Match number current, if there is one, stands out from the others.
func (t *Theme) Marked(text Text, pattern *regexp.Regexp, current int) Text {
	plain := ansi.Strip(text.styled)
	matches := pattern.FindAllStringIndex(plain, -1)
	if matches == nil {
		return text
	}
	var styled strings.Builder
	from := 0
	for i, match := range matches {
		style := t.Highlight
		if i == current {
			style = t.Badge
		}
		styled.WriteString(plain[from:match[0]] + style.sgr + plain[match[0]:match[1]] + ansi.ResetStyle)
		from = match[1]
	}
	text.styled = styled.String() + plain[from:]
	return text
}
