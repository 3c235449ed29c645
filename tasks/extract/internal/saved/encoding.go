package saved

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// An UndeclaredError is that of a page that is not UTF-8, and does not say what it is.
type UndeclaredError struct {
	// Label is what the page declares, if that is no known encoding.
	Label string
}

func (e *UndeclaredError) Error() string {
	cause := "declares no encoding"
	if e.Label != "" {
		cause = fmt.Sprintf("declares the unknown encoding %.40q", e.Label)
	}
	return "it is not UTF-8 and " + cause + "; name its encoding with --encoding, such as windows-1252, gbk or shift_jis"
}

// Encoding returns the encoding that browsers know by a label, or nil.
func Encoding(label string) encoding.Encoding {
	label = strings.ToLower(strings.TrimSpace(label))
	for _, spelling := range []string{label, strings.ReplaceAll(label, "_", "-"), strings.ReplaceAll(label, "-", "")} {
		if e, err := htmlindex.Get(spelling); err == nil && e != encoding.Replacement {
			return e
		}
	}
	return nil
}

func nameOf(e encoding.Encoding) string {
	name, _ := htmlindex.Name(e)
	return name
}

func isUTF16(e encoding.Encoding) bool { return strings.HasPrefix(nameOf(e), "utf-16") }

// passesForUTF8 holds for the encodings whose text may be all bytes below 128.
func passesForUTF8(e encoding.Encoding) bool { return isUTF16(e) || nameOf(e) == "iso-2022-jp" }

// certainEncoding returns the encoding that holds even if the page is valid UTF-8, or nil.
func (f *File) certainEncoding(head []byte) encoding.Encoding {
	begins := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case begins("\uFEFF"):
		return unicode.UTF8
	case begins("\xff\xfe"), begins("<\x00?\x00x\x00"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case begins("\xfe\xff"), begins("\x00<\x00?\x00x"):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case f.Encoding != nil && isUTF16(f.Encoding):
		return f.Encoding
	}
	return nil
}

// declaredEncoding returns the first known encoding of these: the user's, the
// MHTML part's, any <meta>'s, and the XML declaration's.
func (f *File) declaredEncoding() (encoding.Encoding, error) {
	if f.Encoding != nil {
		return f.Encoding, nil
	}
	page, label, err := f.open()
	if err != nil {
		return nil, err
	}
	if e := Encoding(label); e != nil {
		return e, nil
	}
	var inXML string
	if head, _ := page.Peek(headSize); bytes.HasPrefix(bytes.TrimSpace(head), []byte("<?xml")) {
		declaration, _, _ := strings.Cut(string(head), ">")
		inXML = parameter(declaration, "encoding")
	}
	scanner := markup.NewScanner(page)
	for more := true; more; {
		next, found := nextMetaCharset(scanner)
		if more = found; !found {
			next = inXML
		}
		switch e := Encoding(next); {
		case scanner.Err() != nil:
			return nil, scanner.Err()
		case e == nil && label == "":
			label = next
		case e == nil:
		case isUTF16(e): // it cannot be, since the label was read as ASCII
			return unicode.UTF8, nil
		case e == charmap.XUserDefined: // as HTML's standard says
			return charmap.Windows1252, nil
		default:
			return e, nil
		}
	}
	return nil, &UndeclaredError{Label: label}
}

func nextMetaCharset(s *markup.Scanner) (label string, found bool) {
	for token := s.Next(); token != markup.Done; token = s.Next() {
		if token != markup.StartTag {
			continue
		}
		switch string(s.Name) {
		case "script", "style", "textarea", "xmp":
			s.SkipRaw()
		case "meta":
			var inContent string
			var isContentType bool
			for key, value, ok := s.Attribute(); ok; key, value, ok = s.Attribute() {
				switch string(key) {
				case "charset":
					return strings.TrimRight(string(value), "/;"), true
				case "http-equiv":
					isContentType = bytes.EqualFold(value, []byte("content-type"))
				case "content":
					inContent = parameter(string(value), "charset")
				}
			}
			if isContentType && inContent != "" {
				return inContent, true
			}
		}
	}
	return "", false
}

// parameter returns the value in such text as `name = "value"`.
func parameter(text, name string) string {
	_, rest, _ := strings.Cut(strings.ToLower(text), name)
	rest, found := strings.CutPrefix(strings.TrimSpace(rest), "=")
	if !found {
		return ""
	}
	rest = strings.TrimLeft(rest, ` "'`)
	return rest[:strings.IndexAny(rest+";", `; "'?`)]
}

var errNotUTF8 = errors.New("not UTF-8")

const escape = 0x1B

// A utf8Checker passes on whole characters, and fails at the first fault. A
// download that was cut short may end within a character, which is dropped.
type utf8Checker struct {
	source  io.Reader
	partial []byte
	escapes bool // it has passed the byte with which ISO-2022-JP shifts
}

// Read needs room for more than one character.
func (c *utf8Checker) Read(p []byte) (int, error) {
	held := copy(p, c.partial)
	n, err := c.source.Read(p[held:])
	text := p[:held+n]
	whole := wholeCharacters(text)
	if !utf8.Valid(text[:whole]) {
		return 0, errNotUTF8
	}
	c.partial = append(c.partial[:0], text[whole:]...)
	c.escapes = c.escapes || bytes.IndexByte(text, escape) >= 0
	return whole, err
}

// wholeCharacters is the length of text without an unfinished last character.
func wholeCharacters(text []byte) int {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}
