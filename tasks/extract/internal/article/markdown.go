package article

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// markdownState is what decides how the next character is written in Markdown.
type markdownState struct {
	line                        linePosition
	inHeading, inCell, inHeader bool
	address                     uint32 // of the text that is being written
	link                        string // its destination, if a link is open
}

// A linePosition says whether a character could still begin a list, a heading or a rule.
type linePosition uint8

const (
	withinLine linePosition = iota
	atLineStart
	afterDigits
)

// escape writes the page's own characters so that they stay text.
func (r *renderer) escape(line []byte) {
	for i, c := range line {
		var special bool
		switch c {
		case '\\', '`', '*', '[', ']', '<', '>', '|', '~', '$':
			special = true
		case '_':
			special = i == 0 || i+1 == len(line) || !isAlphanumeric(line[i-1]) || !isAlphanumeric(line[i+1])
		case '&':
			special = i+1 == len(line) || line[i+1] != ' '
		case '#':
			special = r.line == atLineStart || r.inHeading
		case '+', '-', '=', ':':
			special = r.line == atLineStart
		case '.', ')':
			special = r.line == afterDigits
		}
		if special {
			r.out = append(r.out, '\\')
		}
		r.out = append(r.out, c)
		if r.line != withinLine {
			r.line = when(c-'0' < 10, afterDigits)
		}
	}
}

// relink writes the white space from start up to end, between the text of one link and that of the next.
func (r *renderer) relink(address, start, end uint32) {
	changes := address != r.address
	if changes && r.link != "" {
		r.write("](" + r.link + ")")
		r.link = ""
	}
	r.copy(start, end, r.options.Markdown)
	if r.address = address; changes && address != 0 {
		r.link = destination(*r.page.addresses.at(address - 1), r.base)
		if r.link == "" {
			return
		}
		if bytes.HasSuffix(r.out, []byte("!")) { // it would make a picture of the link
			r.out = append(r.out[:len(r.out)-1], '\\', '!')
		}
		r.write("[")
		r.line = withinLine
	}
}

// emphasise writes the text from start up to end, in a block that goes on to blockEnd.
func (r *renderer) emphasise(start, end, blockEnd uint32, e emphasis) {
	markdown := r.options.Markdown
	var opener, closer string
	switch {
	case e&strikethrough != 0 && (!markdown || e == strikethrough && r.canDelimit(start, end, blockEnd)):
		opener, closer = "~~", "~~"
	case e&strikethrough != 0:
		opener, closer = "<del>", "</del>"
	case e&(bold|italic) != 0 && !r.inHeading && r.canDelimit(start, end, blockEnd):
		opener = "***"[:when(e&bold != 0, uint8(2))+when(e&italic != 0, uint8(1))]
		closer = opener
	}
	if e&monospace != 0 {
		longest := r.longestBackticks(start, end)
		ticks, space := strings.Repeat("`", longest+1), " "[:min(longest, 1)]
		opener, closer = opener+ticks+space, space+ticks+closer
		defer func(lineEnd string) { r.lineEnd = lineEnd }(r.lineEnd)
		r.lineEnd = " "
	}
	if r.write(opener); opener != "" {
		r.line = withinLine
	}
	r.copy(start, end, markdown && e&monospace == 0)
	r.write(closer)
}

// canDelimit reports whether Markdown would take marks around a stretch of text
// for emphasis. It does not where they stand between punctuation and a letter.
func (r *renderer) canDelimit(start, end, blockEnd uint32) bool {
	var buffer [utf8.UTFMax]byte
	text := &r.page.text
	first, _ := utf8.DecodeRune(text.appendTo(buffer[:0], start, min(end, start+utf8.UTFMax)))
	last, _ := utf8.DecodeLastRune(text.appendTo(buffer[:0], end-min(end-start, utf8.UTFMax), end))
	isWord := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) }
	before := byte('\n')
	if len(r.out) > 0 {
		before = r.out[len(r.out)-1]
	}
	opens := before <= ' ' || before == '[' || isWord(first) && before != '*' && before != '~'
	return opens && (isWord(last) || end == blockEnd || text.at(end) <= ' ')
}

// fence writes a listing.
func (r *renderer) fence(start, end uint32) {
	ticks := strings.Repeat("`", max(3, r.longestBackticks(start, end)+1))
	r.write(ticks)
	if language := r.page.frames.at(r.place.code).number; language > 0 {
		r.write(*r.page.languages.at(uint32(language - 1)))
	}
	r.write("\n" + string(r.indent))
	r.copy(start, end, false)
	r.write("\n" + string(r.indent) + ticks)
}

func (r *renderer) longestBackticks(start, end uint32) (longest int) {
	for length := 0; start < end && r.err == nil; {
		piece := r.page.text.piece(start, end)
		if start += uint32(len(piece)); len(piece) == bytesChunk {
			r.takeStep()
		}
		if bytes.IndexByte(piece, '`') < 0 {
			length = 0
			continue
		}
		for _, c := range piece {
			if length++; c != '`' {
				length = 0
			}
			longest = max(longest, length)
		}
	}
	return longest
}
