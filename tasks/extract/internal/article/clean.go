package article

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/quern-tui/quern/engine/printable"
)

// A cleaner makes a page's text fit to print, a piece at a time. It drops what
// could steer a terminal and, unless verbatim, collapses white space.
type cleaner struct {
	// last is the byte that was last produced, or '\r' for a line end that was one.
	last byte
}

// append appends the clean form of text, which holds whole characters.
func (c *cleaner) append(clean, text []byte, verbatim bool) []byte {
	for len(text) > 0 {
		if !verbatim && c.last <= ' ' && text[0] <= ' ' { // mostly the indentation of the markup
			text = text[1:]
			continue
		}
		if n := plainPrefix(text, c.last <= ' '); n > 0 {
			clean, c.last, text = append(clean, text[:n]...), text[n-1], text[n:]
			continue
		}
		r, size := rune(text[0]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text)
		}
		text = text[size:]
		switch {
		case verbatim && r == '\n' && c.last == '\r':
			c.last = '\n'
		case verbatim && (r == '\r' || r == '\n'):
			clean, c.last = append(clean, '\n'), byte(r)
		case r == ' ' || r == '\t' || r == '\n' || unicode.IsSpace(r):
			switch {
			case verbatim && (r == '\t' || unicode.Is(unicode.Zs, r)):
				clean, c.last = utf8.AppendRune(clean, r), ' '
			case verbatim:
				clean, c.last = append(clean, '\n'), '\n'
			case c.last > ' ':
				clean, c.last = append(clean, ' '), ' '
			}
		case !unprintable(r):
			clean = utf8.AppendRune(clean, r)
			c.last = clean[len(clean)-1]
		}
	}
	return clean
}

// unprintable holds for controls, and for hints to a browser's line breaker.
func unprintable(r rune) bool {
	const softHyphen, zeroWidthSpace, byteOrderMark = 0xAD, 0x200B, 0xFEFF
	return printable.IsControl(r) || r == softHyphen || r == zeroWidthSpace || r == byteOrderMark
}

const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

// atLeast sets the high bit of each byte whose low seven bits are c or more.
func atLeast(word uint64, c byte) uint64 {
	return (word&^highs + (0x80-uint64(c))*ones) & highs
}

// plainPrefix measures how much of text is clean as it stands: ordinary
// characters, with single spaces between them.
func plainPrefix(text []byte, afterSpace bool) int {
	n := 0
	for n < len(text) {
		switch c := text[n]; {
		case c >= utf8.RuneSelf:
			size := plainCharacter(text[n:])
			if size == 0 {
				return n
			}
			n, afterSpace = n+size, false
		case c < ' ' || c == 0x7F || c == ' ' && afterSpace:
			return n
		default:
			for n++; n+8 <= len(text); n += 8 {
				// Each word overlaps the one before, to see a space after a space.
				word, before := binary.LittleEndian.Uint64(text[n:]), binary.LittleEndian.Uint64(text[n-1:])
				odd := (word | ^atLeast(word, ' ') | atLeast(word, 0x7F) | ^(atLeast(word, '!') | atLeast(before, '!'))) & highs
				if odd != 0 {
					n += bits.TrailingZeros64(odd) / 8
					break
				}
			}
			afterSpace = text[n-1] == ' '
		}
	}
	return n
}

// plainCharacter is the size of the character beyond ASCII that begins text,
// or 0 if it needs a closer look. It passes most letters and punctuation.
func plainCharacter(text []byte) int {
	r, size := utf8.DecodeRune(text)
	switch {
	case r > 0xAD && r < 0x61C, r > 0x61C && r < 0x1680, r >= 0x2010 && r < 0x2028, r > 0x3000 && r < 0xFEFF:
		return size
	}
	return 0
}

// cleanLine is the clean form of a short text, on one line.
func cleanLine(text []byte) string {
	var c cleaner
	clean := c.append(nil, text, false)
	if c.last == ' ' {
		clean = clean[:len(clean)-1]
	}
	return string(clean)
}
