// Package markup splits HTML into tags and text, as html.Tokenizer does, but
// in constant memory. The Tokenizer holds each token whole, so a 50 MB script
// costs it several times that, in copies that nothing can interrupt. A Scanner
// hands text over in small pieces, and reads again after every 32 KB of work:
// a reader that fails stops it at once, wherever it is.
package markup

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// A Token says what [Scanner.Next] found.
type Token int

// The tokens. Comments and declarations are skipped.
const (
	Done     Token = iota // the input has ended, or failed
	Text                  // see Scanner.Text
	StartTag              // see Scanner.Name and Scanner.Attribute
	EndTag                // see Scanner.Name
)

// Longer names and values are cut short; longer text comes in pieces.
const (
	MaxName  = 64
	MaxValue = 2048
	MaxText  = 1024
)

const (
	longestReference = 40 // the longest name has 33 bytes
	mostReferences   = 4096
	shortText        = 12
)

// A Scanner reads tokens from UTF-8. Its slices last until the next call of
// Next, and must not be changed.
type Scanner struct {
	// Text is a piece of text, of whole characters, with references decoded.
	Text []byte
	// Name is the tag's, in lower case.
	Name []byte
	// SelfClosing is set, once the attributes are read, if the tag ends in "/>".
	SelfClosing bool

	window
	inTag      bool
	key, value []byte
	raw        rawText
	references map[string][]byte
}

// NewScanner returns a Scanner of source.
func NewScanner(source io.Reader) *Scanner {
	return &Scanner{
		window:     window{source: source, buffer: make([]byte, 0, windowSize)},
		Name:       make([]byte, 0, MaxName),
		key:        make([]byte, 0, MaxName),
		value:      make([]byte, 0, MaxValue),
		references: map[string][]byte{},
	}
}

// Err is the reader's error, if it was not the end of the input.
func (s *Scanner) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// Next moves to the next token.
func (s *Scanner) Next() Token {
	for s.inTag {
		s.Attribute()
	}
	for {
		next := s.peek(MaxText + 1)
		switch {
		case len(next) == 0:
			return Done
		case next[0] != '<' || len(next) == 1 || s.raw.on && s.staysRaw(next):
			s.text(next)
			return Text
		case isLetter(next[1]):
			s.at++
			s.tag()
			return StartTag
		case next[1] == '/' && len(next) > 2 && isLetter(next[2]):
			s.at += 2
			s.tag()
			return EndTag
		case s.take("<!--"):
			s.comment()
		case next[1] == '!' || next[1] == '?' || next[1] == '/' && len(next) > 2:
			s.through('>', nil)
		default:
			s.text(next)
			return Text
		}
	}
}

// Attribute returns the tag's next attribute, until ok is false. The key is in
// lower case. The value is as written, with its references. Both last until the Scanner's next call.
func (s *Scanner) Attribute() (key, value []byte, ok bool) {
	if !s.inTag {
		return nil, nil, false
	}
	if key, value, ok = s.plainAttribute(); ok {
		return key, value, true
	}
	for s.inTag {
		switch c := s.skip(spaces); {
		case len(s.peek(1)) == 0:
			s.inTag = false
		case c == '>':
			s.at++
			s.inTag = false
		case c == '/':
			s.at++
			s.SelfClosing = s.take(">")
			s.inTag = !s.SelfClosing
		default:
			s.at++ // a key may begin with "="
			return Lower(s.until(keyEnd, append(s.key, c))), s.attributeValue(), true
		}
	}
	return nil, nil, false
}

// plainAttribute takes an attribute of the usual form, ` key="value"`, if all of it is in the window. It copies nothing.
func (s *Scanner) plainAttribute() (key, value []byte, ok bool) {
	next := s.buffer[s.at:]
	if len(next) == 0 || next[0] != ' ' {
		return nil, nil, false
	}
	n := 1
	for n < len(next) && (next[n]-'a' < 26 || next[n] == '-') {
		n++
	}
	if n == 1 || n > MaxName || n+2 > len(next) || next[n] != '=' || next[n+1] != '"' {
		return nil, nil, false
	}
	value = next[n+2:]
	size := bytes.IndexByte(value, '"')
	if size < 0 || size > MaxValue {
		return nil, nil, false
	}
	s.at += n + 2 + size + 1
	if size+1 < len(value) && value[size+1] == '>' {
		s.at, s.inTag = s.at+1, false
	}
	return next[1:n:n], value[:size:size], true
}

func (s *Scanner) attributeValue() []byte {
	if s.skip(spaces) != '=' {
		return nil
	}
	s.at++
	if quote := s.skip(spaces); quote == '"' || quote == '\'' {
		s.at++
		return s.through(quote, s.value)
	}
	return s.until(valueEnd, s.value)
}

func (s *Scanner) tag() {
	// Nearly every name is short, in lower case, and whole in the window.
	next, name := s.buffer[s.at:], s.Name[:MaxName]
	for n, c := range next[:min(len(next), MaxName)] {
		if c == '>' || c == ' ' {
			s.Name, s.at, s.inTag, s.SelfClosing = s.Name[:n], s.at+n, c == ' ', false
			if c == '>' {
				s.at++
			}
			return
		}
		if c-'a' >= 26 && c-'0' >= 10 {
			break
		}
		name[n] = c
	}
	s.Name = Lower(s.until(nameEnd, s.Name[:0]))
	s.inTag, s.SelfClosing = !s.take(">"), false
}

func (s *Scanner) comment() {
	if s.take(">") || s.take("->") {
		return
	}
	for len(s.peek(1)) > 0 {
		s.through('-', nil)
		if s.take("->") || s.take("-!>") {
			return
		}
	}
}

// text takes a piece from the start of next, whose first byte is not markup.
func (s *Scanner) text(next []byte) {
	decode := !s.raw.on || s.raw.references
	if decode && next[0] == '&' {
		s.reference(next)
		return
	}
	// Between tags, most text is too short to repay a vector search.
	for n := 1; n < min(len(next), shortText) && next[n] != '&'; n++ {
		if next[n] == '<' {
			s.Text, s.at = next[:n], s.at+n
			return
		}
	}
	n := min(len(next), MaxText)
	for n < len(next) && n > MaxText-utf8.UTFMax && !utf8.RuneStart(next[n]) {
		n--
	}
	if i := bytes.IndexByte(next[1:n], '<'); i >= 0 {
		n = 1 + i
	}
	if decode {
		if i := bytes.IndexByte(next[:n], '&'); i >= 0 {
			n = i
		}
	}
	s.Text = next[:n]
	s.at += n
}

func (s *Scanner) reference(next []byte) {
	n, limit := 1, min(len(next), longestReference)
	for n < limit && (isLetter(next[n]) || next[n]-'0' < 10 || next[n] == '#') {
		n++
	}
	if n < limit && next[n] == ';' {
		n++
	}
	text, known := s.references[string(next[:n])]
	if !known {
		if len(s.references) == mostReferences {
			clear(s.references)
		}
		written := string(next[:n])
		text = []byte(html.UnescapeString(written))
		s.references[written] = text
	}
	s.Text = text
	s.at += n
}

// Unescape decodes the references in an attribute's value. It leaves those
// that lack their ";", as in the address "?a=1&copy=2".
func Unescape(value []byte) string {
	if !bytes.Contains(value, []byte("&")) {
		return string(value)
	}
	parts := strings.Split(string(value), "&")
	for i, part := range parts[1:] {
		name, _, ended := strings.Cut(part, ";")
		if parts[i+1] = "&" + part; ended && !strings.ContainsAny(name, "= ") {
			parts[i+1] = html.UnescapeString(parts[i+1])
		}
	}
	return strings.Join(parts, "")
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// Lower puts the ASCII letters of name in lower case, in place.
func Lower(name []byte) []byte {
	for i, c := range name {
		if c-'A' < 26 {
			name[i] = c | 0x20
		}
	}
	return name
}
