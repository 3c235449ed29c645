// Package article finds the readable text of a web page.
//
// One pass turns the page into blocks of text, and the boxes and frames around
// them (parse.go). Rules find the body of an article (choose.go), which is enough
// for a book. For other pages a fitted classifier then scores every block
// (measure.go), and more rules fill the gaps in its choice (decide.go). What is
// kept is written as text or Markdown (render.go).
//
// Nothing recurses, and time and memory are linear in the page. Decoding may
// treble a page of saved.MaxSize, so offsets have 32 bits.
package article

import (
	"cmp"
	"errors"
	"io"
	"net/url"

	"golang.org/x/text/encoding"

	"github.com/quern-tui/quern/tasks/extract/internal/saved"
)

// ErrNoText is the error for a page that shows nothing to read.
var ErrNoText = errors.New("it has no readable text")

// Options say what to read, and how to write it.
type Options struct {
	// All keeps all the visible text, and not just the main text.
	All bool
	// Markdown writes CommonMark, with GitHub's tables, in place of plain text.
	Markdown bool
	// CellSeparator separates the cells of plain text. It is a tab if empty.
	CellSeparator string
	// Encoding, if not nil, is that of a page that is not UTF-8.
	Encoding encoding.Encoding
}

// A Step is called every millisecond or less with the share of all the work
// that is done. An error from it ends the work, and is returned.
type Step func(fraction float64) error

// Where the phases after parsing begin, as a share of the usual time.
const (
	choosing = 0.8
	writing  = 0.85
)

// between returns the Step of a phase that covers this range of the whole work.
func (step Step) between(from, to float64) Step {
	return func(fraction float64) error { return step(from + fraction*(to-from)) }
}

// An Article is the text that was chosen from a page.
type Article struct {
	// These are empty if the page does not state them. Like the text, they hold
	// no controls. Date is the day of publication, as in 2006-01-02.
	Title, Author, Date string

	page      *page
	span      span
	showTitle bool     // no heading in the text repeats the title
	base      *url.URL // or nil
	options   Options
	step      Step
}

// Read finds the article in a saved page.
func Read(content *io.SectionReader, options Options, step Step) (*Article, error) {
	page, err := readPage(content, options, step.between(0, choosing))
	if err != nil {
		return nil, err
	}
	c := newChooser(page, step.between(choosing, writing))
	chosen, err := c.choose(options.All)
	if err != nil {
		return nil, err
	}
	credit := page.attribution(c.headline)
	return &Article{
		Title: c.bestTitle, Author: credit.author, Date: credit.date,
		page: page, span: chosen, showTitle: !chosen.holds(c.headline) || page.blocks.at(c.headline).drop,
		base: page.baseURL(), options: options, step: step.between(writing, 1),
	}, nil
}

func readPage(content *io.SectionReader, options Options, step Step) (p *page, err error) {
	file := saved.File{Content: content, Encoding: options.Encoding, Step: step}
	read := func(reveal bool) error {
		return file.Read(func(html io.Reader) (err error) {
			p, err = parse(html, options, reveal)
			return err
		})
	}
	if err = read(false); err == nil && p.hidesItsText() {
		err = read(true)
	}
	switch {
	case err != nil:
		return nil, err
	case p.blocks.len == 0:
		return nil, ErrNoText
	}
	p.address = cmp.Or(file.Address, p.address)
	return p, nil
}

// Write hands the text to emit in chunks, which it must not keep, and counts
// its words. Paragraphs are separated by an empty line, and the last one ends its line.
func (a *Article) Write(emit func(chunk []byte) error) (words int, err error) {
	r := newRenderer(a, emit)
	r.render()
	return r.counter.words, r.err
}
