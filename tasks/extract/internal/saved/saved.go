// Package saved turns a file in which a page was saved into the page's HTML,
// as UTF-8. It unpacks gzip and MHTML as it reads, in constant memory.
package saved

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
)

// MaxSize is the largest page in bytes, once it is unpacked.
const MaxSize = 1 << 30

// Why a file holds no page.
var (
	ErrBinary   = errors.New("it holds binary data, not a web page")
	ErrTooLarge = errors.New("it is larger than the limit of 1 GiB")
)

// headSize is how much of a file is looked at to tell what it is.
const headSize = 4096

// A File is a saved page, which may be read any number of times.
type File struct {
	Content *io.SectionReader
	// Encoding, if not nil, takes the place of the one that the page declares.
	Encoding encoding.Encoding
	// Step is called before every read, with a share of the work that never
	// falls. An error from it ends the reading, and is returned.
	Step func(fraction float64) error

	// Address is the page's URL, if the file gives it. Read sets it.
	Address string

	reached float64
}

// Read hands the page to parse, which must return its reader's error. A page
// is first tried as UTF-8, so parse may be called again, and must then start afresh.
func (f *File) Read(parse func(html io.Reader) error) error {
	if err := f.checkSize(); err != nil {
		return err
	}
	page, _, err := f.open()
	if err != nil {
		return err
	}
	head, _ := page.Peek(headSize) // an error comes again with the next read
	if certain := f.certainEncoding(head); certain != nil {
		return f.readAs(certain, parse)
	}
	if isBinary(head) {
		return ErrBinary
	}
	checked := &utf8Checker{source: page}
	err = parse(checked)
	valid := err == nil
	if valid && !checked.escapes || !valid && !errors.Is(err, errNotUTF8) {
		return err
	}
	declared, err := f.declaredEncoding()
	switch _, unknown := errors.AsType[*UndeclaredError](err); {
	case valid && (unknown || err == nil && !passesForUTF8(declared)):
		return nil
	case err != nil:
		return err
	}
	return f.readAs(declared, parse)
}

func (f *File) readAs(e encoding.Encoding, parse func(io.Reader) error) error {
	page, _, err := f.open()
	if err != nil {
		return err
	}
	text := bufio.NewReaderSize(e.NewDecoder().Reader(page), headSize)
	if head, _ := text.Peek(headSize); isBinary(head) {
		return ErrBinary
	}
	return parse(text)
}

// UnpackedSize is the size of a file or, if it is packed, the size that it claims to have.
func UnpackedSize(content *io.SectionReader) int64 {
	var size [4]byte
	if _, err := content.ReadAt(size[:], content.Size()-4); err != nil || !isGzip(content) {
		return content.Size()
	}
	return int64(binary.LittleEndian.Uint32(size[:]))
}

func isGzip(content io.ReaderAt) bool {
	var magic [2]byte
	_, err := content.ReadAt(magic[:], 0)
	return err == nil && string(magic[:]) == "\x1f\x8b"
}

// checkSize refuses a page that is too large before any of it is held in memory.
func (f *File) checkSize() error {
	switch {
	case f.Content.Size() > MaxSize:
		return ErrTooLarge
	case UnpackedSize(f.Content) <= MaxSize:
		return nil
	}
	// The size in a gzip trailer is wrong if the file was cut short, so count the bytes.
	page, _, err := f.open()
	if err == nil {
		_, err = io.Copy(io.Discard, page)
	}
	return err
}

// open returns the page's bytes, and the charset that an MHTML file gives for them.
func (f *File) open() (page *bufio.Reader, charset string, err error) {
	file, from := io.NewSectionReader(f.Content, 0, f.Content.Size()), f.reached
	step := func() error {
		at, _ := file.Seek(0, io.SeekCurrent)
		f.reached = min(1, from+(1-from)*float64(at)/float64(max(file.Size(), 1)))
		return f.Step(f.reached)
	}
	var source io.Reader = &progressReader{source: file, step: step}
	if isGzip(file) {
		unpacked, err := gzip.NewReader(source)
		if err != nil {
			return nil, "", damaged("gzip", err)
		}
		source = &progressReader{source: formatReader{"gzip", unpacked}, step: step}
	}
	page = bufio.NewReaderSize(source, headSize)
	if head, _ := page.Peek(headSize); !isMHTML(head) {
		return page, "", nil
	}
	root, err := openMHTML(page)
	if err != nil {
		return nil, "", damaged("MHTML", err)
	}
	f.Address = root.address
	return bufio.NewReaderSize(formatReader{"MHTML", root.body}, headSize), root.charset, nil
}

// A progressReader calls step before each read, and limits its source to MaxSize. Its first error is final.
type progressReader struct {
	source io.Reader
	step   func() error
	read   int64
	err    error
}

func (m *progressReader) Read(p []byte) (n int, err error) {
	if m.err == nil {
		m.err = m.step()
	}
	if m.err == nil {
		n, m.err = m.source.Read(p)
	}
	if m.read += int64(n); m.read > MaxSize {
		m.err = fmt.Errorf("once unpacked, %w", ErrTooLarge)
	}
	return n, m.err
}

// A formatReader adds the name of a format to its source's errors.
type formatReader struct {
	format string
	source io.Reader
}

func (u formatReader) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end
		err = damaged(u.format, err)
	}
	return n, err
}

func damaged(format string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("its %s data is cut short; save the page again", format)
	}
	return fmt.Errorf("reading it as %s: %w", format, err)
}

// isBinary tells other files from pages, which may hold stray controls too.
func isBinary(head []byte) bool {
	head = bytes.TrimLeft(head[:min(len(head), 1024)], "\uFEFF \t\r\n")
	controls := 0
	for _, c := range head {
		if c < '\t' || c > '\r' && c < ' ' && c != escape {
			controls++
		}
	}
	markup := bytes.HasPrefix(head, []byte("<")) && controls < len(head)/3
	return bytes.HasPrefix(head, []byte("%PDF-")) || !markup && controls > len(head)/50
}
