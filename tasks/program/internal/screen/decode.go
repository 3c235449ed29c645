package screen

import (
	"bytes"
	"unicode/utf8"

	"github.com/quern-tui/quern/engine/printable"
)

const (
	bell, escape = 0x07, 0x1b
	tabWidth     = 8
	// maxSequence is where an escape sequence is taken never to end.
	maxSequence = 4096
)

// A state is what the decoder is in the middle of. The syntax is ECMA-48's.
type state int

const (
	inText      state = iota
	inCharacter       // of several bytes
	inEscape          // after ESC
	inControl         // after ESC [
	inString          // after ESC ], P, X, ^ or _
)

type decoder struct {
	state   state
	pending []byte // the character so far, or the sequence without its ESC
}

// Write draws p, which may end anywhere, even inside a character.
func (s *Screen) Write(p []byte) {
	for len(p) > 0 {
		if s.decoder.state != inText {
			if s.continueSequence(p[0]) {
				p = p[1:]
			}
		} else if n := printablePrefix(p); n > 0 {
			s.print(p[:n])
			p = p[n:]
		} else {
			s.control(p[0])
			p = p[1:]
		}
	}
}

func printablePrefix(p []byte) (n int) {
	for n < len(p) {
		if ' ' <= p[n] && p[n] <= '~' {
			n++
			continue
		}
		if p[n] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRune(p[n:])
		if size == 1 || printable.IsControl(r) {
			break
		}
		n += size
	}
	return n
}

// control acts on a byte that does not begin a whole, printable character.
func (s *Screen) control(b byte) {
	switch d := &s.decoder; {
	case b == '\n' || b == '\v' || b == '\f':
		s.down(Newline)
	case b == '\r':
		s.left(wholeRow)
	case b == '\b':
		s.left(1)
	case b == '\t':
		s.eraseRight()
		s.right(tabWidth - utf8.RuneCount(s.rows[s.cursor].text)%tabWidth)
	case b == escape:
		d.state, d.pending = inEscape, d.pending[:0]
	case b >= utf8.RuneSelf:
		d.state, d.pending = inCharacter, append(d.pending[:0], b)
	}
}

// continueSequence takes b as part of what is pending, or else ends that and returns false.
func (s *Screen) continueSequence(b byte) (taken bool) {
	d := &s.decoder
	switch {
	case d.state == inString && (b == bell || b == escape): // the \ after ESC is a sequence of its own
		if d.state = inText; d.pending[0] == ']' {
			s.watcher.Command(d.pending[1:])
			s.answerCommand(d.pending[1:], b)
		}
		return false
	case b < ' ' || len(d.pending) >= maxSequence,
		d.state == inCharacter && utf8.RuneStart(b),
		(d.state == inEscape || d.state == inControl) && b > '~':
		s.abandonSequence()
		return false
	}

	d.pending = append(d.pending, b)
	switch opening := d.state == inEscape && len(d.pending) == 1; {
	case d.state == inCharacter && utf8.FullRune(d.pending):
		d.state = inText
		s.printUnchecked(d.pending)
	case opening && b == '[':
		d.state = inControl
	case opening && bytes.IndexByte([]byte("]PX^_"), b) >= 0:
		d.state = inString
	case d.state == inEscape && b >= '0':
		if d.state = inText; opening {
			s.performEscape(b)
		}
	case d.state == inControl && b >= '@':
		d.state = inText
		s.perform(d.pending[1:len(d.pending)-1], b)
	}
	return true
}

// abandonSequence shows as text whatever was taken for the start of something else.
func (s *Screen) abandonSequence() {
	if d := &s.decoder; d.state != inText {
		d.state = inText
		s.printUnchecked(d.pending)
	}
}

// printUnchecked prints text that may hold controls and bytes that are not UTF-8.
func (s *Screen) printUnchecked(text []byte) {
	for len(text) > 0 {
		n := printablePrefix(text)
		if n > 0 {
			s.print(text[:n])
		} else if _, n = utf8.DecodeRune(text); n == 1 && text[0] >= utf8.RuneSelf {
			s.print([]byte(string(utf8.RuneError)))
		}
		text = text[n:]
	}
}

// performEscape acts on ESC and one byte.
func (s *Screen) performEscape(final byte) {
	switch final {
	case 'M':
		s.up(1)
	case '7':
		s.saveCursor()
	case '8':
		s.restoreCursor()
	}
}

// perform acts on a control sequence.
func (s *Screen) perform(parameters []byte, final byte) {
	s.answer(parameters, final)
	if string(parameters) == "?25" && (final == 'l' || final == 'h') {
		s.display.cursorHidden = final == 'l'
	}
	if bytes.ContainsFunc(parameters, func(r rune) bool { return r < '0' || r > ';' }) { // a private one
		return
	}
	n := number(parameters)
	switch count := max(n, 1); final {
	case 'm':
		s.style.apply(parameters)
	case 'A', 'F':
		s.up(count)
	case 'B', 'E':
		for range min(count, maxHeight) {
			s.down(Newline)
		}
	case 'C':
		s.right(count)
	case 'D':
		s.left(count)
	case 'G':
		s.left(wholeRow)
		s.right(count - 1)
	case 's':
		s.saveCursor()
	case 'u':
		s.restoreCursor()
	case 'H', 'f', 'd':
		if s.moveToNewLine(); count == 1 {
			s.beginPage()
		}
	case 'J':
		if n == 0 {
			s.eraseBelow()
		} else {
			s.moveToNewLine()
			s.beginPage()
		}
	case 'K':
		if n > 0 {
			s.left(wholeRow)
		}
		s.eraseRight()
	}
}

// number reads the leading digits of a parameter, up to a limit that no use of one reaches.
func number(parameter []byte) (n int) {
	for _, digit := range parameter {
		if digit < '0' || digit > '9' {
			break
		}
		n = min(10*n+int(digit-'0'), 9999)
	}
	return n
}
