package markup

import "bytes"

// rawText is the state of an element whose content holds no tags.
type rawText struct {
	on, references bool
	name           []byte
}

// Raw makes the content of the element that has just started plain text, up to
// its end tag. It suits title and textarea, with references, and xmp without.
func (s *Scanner) Raw(references bool) {
	s.raw = rawText{on: true, references: references, name: append(s.raw.name[:0], s.Name...)}
}

// staysRaw reports whether raw text goes on past the "<" that begins next.
func (s *Scanner) staysRaw(next []byte) bool {
	s.raw.on = string(s.raw.name) == "plaintext" || !closes(next[1:], s.raw.name)
	return s.raw.on
}

// SkipRaw discards the content and the end tag of the raw text element, such
// as a script or a style, that has just started.
func (s *Scanner) SkipRaw() {
	for s.inTag {
		s.Attribute()
	}
	// Inside "<!--" a script may write a script, whose end tag is not its own.
	script := string(s.Name) == "script"
	var commented, nested bool
	for len(s.peek(1)) > 0 {
		if commented {
			s.until(1<<'<'|1<<'-', nil)
			if s.take("-->") {
				commented, nested = false, false
				continue
			}
			if !s.take("<") {
				s.take("-")
				continue
			}
		} else {
			s.through('<', nil)
		}
		next := s.peek(MaxName + 2)
		switch {
		case closes(next, s.Name) && !nested:
			s.at++
			s.tag()
			return
		case closes(next, s.Name):
			nested = false
		case commented:
			nested = nested || startsWithName(next, s.Name)
		default:
			commented = script && bytes.HasPrefix(next, []byte("!--"))
		}
	}
}

// closes reports whether what follows a "<" is the end tag of name.
func closes(next, name []byte) bool {
	return len(next) > 0 && next[0] == '/' && startsWithName(next[1:], name)
}

func startsWithName(next, name []byte) bool {
	return len(next) > len(name) && nameEnd.has(next[len(name)]) && bytes.EqualFold(next[:len(name)], name)
}
