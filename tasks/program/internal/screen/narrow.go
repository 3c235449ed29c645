package screen

import (
	"strings"
	"unicode/utf8"
)

const (
	// logColumns is the width to which bars and rules are narrowed.
	logColumns = 100
	// minRun is the fewest repeats of a character that are taken for filling.
	minRun = 6
	// minFilling is how much of a line's filling is kept, however long the rest is.
	minFilling = 20
)

// narrowed returns the row, or a copy with less filling if the program has
// stretched it to suit the wide terminal.
func (r *row) narrowed() *row {
	if len(r.text) <= logColumns {
		return r
	}
	width := utf8.RuneCount(r.text)
	if width <= logColumns || width > Columns || !r.inPlace && width < Columns-2 {
		return r
	}
	filling := 0
	r.eachRun(func(_ []byte, _ style, fill int) { filling += fill })
	kept := max(filling-(width-logColumns), minFilling)
	if kept >= filling {
		return r
	}

	narrow := &row{}
	seen := 0
	r.eachRun(func(text []byte, with style, fill int) {
		if fill > 0 {
			share := max((seen+fill)*kept/filling-seen*kept/filling, 1)
			text, seen = text[:len(text)/fill*share], seen+fill
		}
		narrow.add(text, with)
	})
	return narrow
}

// eachRun visits each run of one character in one style. Fill is its length if it is filling, and otherwise zero.
func (r *row) eachRun(visit func(text []byte, with style, fill int)) {
	var with style
	spans := r.spans
	for start := 0; start < len(r.text); {
		limit := len(r.text)
		for len(spans) > 0 && spans[0].from <= start {
			with, spans = spans[0].style, spans[1:]
		}
		if len(spans) > 0 {
			limit = spans[0].from
		}
		c, size := utf8.DecodeRune(r.text[start:])
		end, count := start+size, 1
		for ; end+size <= limit && string(r.text[end:end+size]) == string(r.text[start:start+size]); count++ {
			end += size
		}
		if count < minRun || !isFilling(c) {
			count = 0
		}
		visit(r.text[start:end], with, count)
		start = end
	}
}

// isFilling reports whether c is one that bars and rules are drawn with. The range is Unicode's lines, blocks and shapes.
func isFilling(c rune) bool { return strings.ContainsRune(" =-#_*", c) || '─' <= c && c <= '◿' }
