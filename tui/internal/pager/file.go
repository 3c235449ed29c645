package pager

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/quern-tui/quern/tui/internal/paint"
)

// A File is text that can be read at any offset.
type File interface {
	io.ReaderAt
	io.Seeker
	io.Closer
}

// A Source opens a text, anew for each read, so that it may grow or be renamed
// meanwhile. It is never called from Update. A text that does not exist is empty.
type Source func() (File, error)

type textFile struct{ *strings.Reader }

func (textFile) Close() error { return nil }

// Text is a source of a string.
func Text(text string) Source {
	return func() (File, error) { return textFile{strings.NewReader(text)}, nil }
}

// read opens the text for as long as use runs.
func (s Source) read(use func(r reader) error) error {
	file, err := s()
	if errors.Is(err, fs.ErrNotExist) {
		file, err = Text("")()
	}
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	return use(reader{file, size})
}

// Tail returns at most the text's last n lines.
func (s Source) Tail(n int) (texts []string, err error) {
	err = s.read(func(r reader) error {
		part, err := r.part(r.size-4*stride, r.size)
		lines := part.lines()
		for _, l := range lines[max(len(lines)-n, 0):] {
			texts = append(texts, strings.Clone(l.text))
		}
		return err
	})
	return texts, err
}

// A very long line is broken into several, so that every read is bounded. After
// stride bytes with no line feed, a break comes within slack bytes of the next
// multiple of stride. That depends only on nearby bytes, so the breaks are the
// same wherever reading begins.
const (
	stride = 8 << 10
	slack  = 256
)

// A line is the text from an offset to a line feed or a break.
type line struct {
	offset int64
	text   string
	// lookahead is the start of the text after a break, so that a search finds matches across it.
	lookahead string

	rows []paint.Text // as last wrapped
}

type reader struct {
	file io.ReaderAt
	size int64
}

// A part is the bytes that are needed for the lines that begin in a range.
type part struct {
	from, to int64
	base     int64 // the offset of data
	data     []byte
}

func (r reader) part(from, to int64) (part, error) {
	p := part{from: max(from, 0), to: min(to, r.size)}
	if p.from >= p.to {
		return p, nil
	}
	p.base = max(p.from/stride-2, 0) * stride
	p.data = make([]byte, min(p.to+2*stride+2*slack, r.size)-p.base)
	n, err := r.file.ReadAt(p.data, p.base)
	if p.data = p.data[:n]; errors.Is(err, io.EOF) { // it has shrunk
		err = nil
	}
	return p, err
}

// lines are those that begin in the part's range.
func (p part) lines() (lines []line) {
	data := string(p.data)
	for start, boundary := 0, stride; start < len(data) && p.base+int64(start) < p.to; {
		l := line{offset: p.base + int64(start)}
		cut := breakAfter(data, boundary)
		if n := strings.IndexByte(data[start:min(cut+1, len(data))], '\n'); n >= 0 {
			l.text, start = strings.TrimSuffix(data[start:start+n], "\r"), start+n+1
			boundary = (start + 2*stride - 1) / stride * stride
		} else {
			l.text, l.lookahead = data[start:cut], data[cut:min(cut+slack, len(data))]
			start, boundary = cut, boundary+stride
		}
		if l.offset >= p.from {
			lines = append(lines, l)
		}
	}
	return lines
}

// breakAfter is the first place from a boundary that is after a space, or else
// before a colour sequence, or else between characters.
func breakAfter(data string, boundary int) int {
	if boundary >= len(data) {
		return len(data)
	}
	near := data[boundary:min(boundary+slack, len(data))]
	if i := strings.IndexByte(near, ' '); i >= 0 {
		return boundary + i + 1
	}
	if i := strings.IndexByte(near, '\x1b'); i >= 0 {
		return boundary + i
	}
	for i := range min(len(near), utf8.UTFMax) {
		if utf8.RuneStart(near[i]) {
			return boundary + i
		}
	}
	return boundary
}

// mayContain is a quick test for lower-case text. If it is false, the part has no match.
func (p part) mayContain(lower []byte) bool {
	return bytes.Contains(bytes.ToLower(withoutColours(p.data)), lower)
}
