package article

import (
	"strconv"
	"strings"
)

// A numbering is the way in which a list marks its items.
type numbering uint8

const (
	inherited numbering = iota
	bullets
	decimal
	lowerAlpha
	upperAlpha
	lowerRoman
	upperRoman
	noMarks
)

func typeNumbering(letter byte) numbering {
	if i := strings.IndexByte("1aAiI", letter); i >= 0 {
		return decimal + numbering(i)
	}
	return inherited
}

func styleNumbering(style []byte) numbering {
	switch {
	case !containsAny(style, "list-style"):
	case containsAny(style, ":decimal"):
		return decimal
	case containsAny(style, "lower-alpha", "lower-latin"):
		return lowerAlpha
	case containsAny(style, "upper-alpha", "upper-latin"):
		return upperAlpha
	case containsAny(style, "lower-roman"):
		return lowerRoman
	case containsAny(style, "upper-roman"):
		return upperRoman
	case containsAny(style, ":disc", ":circle", ":square"):
		return bullets
	}
	return inherited
}

// format writes a number as a list would, without the full stop.
func (style numbering) format(n int32) string {
	var text string
	switch {
	case n > 0 && (style == lowerAlpha || style == upperAlpha):
		for ; n > 0; n = (n - 1) / 26 {
			text = string('a'+(n-1)%26) + text
		}
	case n > 0 && n < 4000 && (style == lowerRoman || style == upperRoman):
		numerals := [...]string{"m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"}
		for i, value := range [...]int32{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			text, n = text+strings.Repeat(numerals[i], int(n/value)), n%value
		}
	default:
		return strconv.Itoa(int(n))
	}
	if style == upperAlpha || style == upperRoman {
		return strings.ToUpper(text)
	}
	return text
}
