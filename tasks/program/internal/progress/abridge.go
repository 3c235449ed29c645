package progress

import (
	"slices"
	"unicode/utf8"
)

const (
	// maxItems is how much of an array is kept: its end.
	maxItems = 100
	// maxString is how much of a string is kept, in bytes: its start.
	maxString = 1024
	// maxMessage bounds what is left of a message after that.
	maxMessage = 256 << 10
	maxDepth   = 32
)

// An abridger shortens a line of JSON as it arrives, so that a line of any
// length can be parsed in bounded memory. It leaves checking to the parser.
type abridger struct {
	kept []byte
	// open has an entry for each open array or object. An array's holds the
	// offsets in kept at which its items start.
	open     [][]int
	invalid  bool // the line is no object, or too large
	inString bool
	length   int // of the string so far
	escape   int // how many bytes of an escape are to come; -1 right after the backslash
	cut      bool
	inWord   bool // NaN or Infinity, which Python writes and JSON lacks
}

func (a *abridger) reset() { *a = abridger{kept: a.kept[:0], open: a.open[:0]} }

func (a *abridger) write(text []byte) {
	for _, b := range text {
		switch {
		case a.invalid:
			return
		case a.inString:
			a.stringByte(b)
		case b == ' ' || b == '\t' || b == '\r':
		case len(a.open) == 0 && (b != '{' || len(a.kept) > 0), len(a.kept) > maxMessage, len(a.open) > maxDepth:
			a.invalid = true
		default:
			a.structureByte(b)
		}
	}
}

func (a *abridger) stringByte(b byte) {
	switch {
	case a.escape < 0 && b == 'u':
		a.escape = len("0000")
	case a.escape != 0:
		a.escape = max(a.escape-1, 0)
	case b == '"':
		a.inString, a.cut = false, false
	default:
		if a.length >= maxString && !a.cut && (utf8.RuneStart(b) || a.length >= maxString+utf8.UTFMax) {
			a.kept, a.cut = append(a.kept, "…"...), true
		}
		if b == '\\' {
			a.escape = -1
		}
	}
	if !a.cut {
		a.kept, a.length = append(a.kept, b), a.length+1
	}
}

func (a *abridger) structureByte(b byte) {
	if a.inWord {
		if isLetter(b) {
			a.kept = append(a.kept, b)
			return
		}
		a.kept, a.inWord = append(a.kept, '"'), false
	}
	switch b {
	case 'N', 'I':
		at := len(a.kept)
		if a.kept[at-1] == '-' {
			at--
		}
		a.kept, a.inWord = slices.Insert(a.kept, at, '"'), true
	case '"':
		a.inString, a.length = true, 0
	case '{':
		a.open = append(a.open, nil)
	case '[':
		a.open = append(a.open, []int{len(a.kept) + 1})
	case ',':
		if items := &a.open[len(a.open)-1]; *items != nil {
			if len(*items) >= 2*maxItems {
				a.dropItems()
			}
			*items = append(*items, len(a.kept)+1)
		}
	case ']', '}':
		a.dropItems()
		a.open = a.open[:len(a.open)-1]
	}
	a.kept = append(a.kept, b)
}

// dropItems leaves the last maxItems items of the innermost array.
func (a *abridger) dropItems() {
	items := a.open[len(a.open)-1]
	extra := len(items) - maxItems
	if extra <= 0 {
		return
	}
	from, to := items[0], items[extra]
	a.kept = slices.Delete(a.kept, from, to)
	for i := range maxItems {
		items[i] = items[i+extra] - (to - from)
	}
	a.open[len(a.open)-1] = items[:maxItems]
}

// object returns what is kept of the line, if that may be a whole JSON object.
func (a *abridger) object() []byte {
	if a.invalid || len(a.open) > 0 {
		return nil
	}
	return a.kept
}
