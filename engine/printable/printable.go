// Package printable makes text safe to show on a terminal. Every name, line and
// message that comes from a user, a program or another machine goes through it.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Text spells out whatever in text could steer a terminal or reorder a
// line, as Go would quote it: an escape becomes `\x1b`, a newline `\n`.
func Text(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, IsControl) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if IsControl(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// Shorten cuts text after so many characters, and marks the cut.
func Shorten(text string, characters int) string {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// IsControl reports whether a character could steer a terminal or reorder a line.
func IsControl(r rune) bool {
	// Every character of the three classes below is the Arabic letter mark or in
	// the block 0x20XX. Testing that first keeps text in other scripts quick.
	const arabicLetterMark = 0x061c
	return r < ' ' || r >= 0x7f && r < 0xa0 || r == arabicLetterMark ||
		r>>8 == 0x20 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
