package article

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// longestLink is how much of one link counts as linked. No real link is longer,
// but one that is never closed takes in the rest of the page.
const longestLink = 500

// longestLabel bounds such words as "Read more:" and "Advertisement".
const longestLabel = 40

// A blockWriter adds text to a page, a block at a time. White space is held back
// until text follows it, so that no block begins or ends with any.
type blockWriter struct {
	page    *page
	cleaner cleaner
	clean   []byte
	indent  []byte // see holdIndent

	block          block  // the one being written
	written        uint32 // its size so far
	last           rune   // in it, apart from white space; 0 if there is none
	internalLink   bool   // it has a link within the site
	labelled       bool   // a short label and a link begin it
	gap            gap
	atListingStart bool   // a preformatted element has just begun
	linkLeft       uint32 // how much more text belongs to the open link
	hinted         uint32 // how much of it is in inline elements with nonContent hints
	inline         hints  // those hints

	markdown  bool // links and emphasis are recorded, and not just what is struck out
	textStyle      // of the text that follows
	lastStyle textStyle
	inLink    bool
	pictures  uint32 // since the last block
}

// A run is text with one style, which lasts until the next run starts.
type run struct {
	start uint32
	textStyle
}

type textStyle struct {
	address  uint32 // see page.addresses
	emphasis emphasis
}

type emphasis uint8

const (
	bold emphasis = 1 << iota
	italic
	monospace
	strikethrough
)

func (w *blockWriter) setStruck(on bool) {
	w.emphasis = w.emphasis&^strikethrough | when(on, strikethrough)
}

// linkTo says where the text that follows links to, if anywhere.
func (w *blockWriter) linkTo(address []byte) {
	w.address, w.inLink = 0, len(address) > 0
	if w.inLink {
		w.block.links = min(w.block.links, 254) + 1
	}
	if w.markdown && w.inLink && len(address) < markup.MaxValue { // a longer one was cut short
		w.page.addresses.add(markup.Unescape(address))
		w.address = w.page.addresses.len
	}
}

// pending is 1 while a block is being written, else 0.
func (w *blockWriter) pending() uint32 { return min(w.written, 1) }

func (w *blockWriter) widenGap(g gap) {
	w.gap, w.cleaner.last, w.indent = max(w.gap, g), 0, w.indent[:0]
}

// link says whether the text that follows is in a link.
func (w *blockWriter) link(open, inward bool) {
	w.linkLeft = 0
	if open {
		w.linkLeft, w.internalLink = longestLink, w.internalLink || inward
		w.labelled = w.labelled || w.last == ':' && w.written < longestLabel
	}
}

func (w *blockWriter) write(text []byte, verbatim bool) {
	w.clean = w.cleaner.append(w.clean[:0], text, verbatim)
	text = w.clean
	after := noGap
	switch {
	case len(text) == 0:
		return
	case verbatim:
		if w.atListingStart && text[0] == '\n' { // as in a browser
			text = text[1:]
		}
		w.atListingStart = false
		if w.written == 0 {
			text = w.holdIndent(text)
		}
	case text[len(text)-1] == ' ':
		text, after = text[:len(text)-1], spaceGap
	}
	if len(text) > 0 {
		w.add(text)
	}
	w.gap = max(w.gap, after)
}

// holdIndent holds back the white space that begins a listing until text follows
// it. It then returns the text from the start of that line.
func (w *blockWriter) holdIndent(text []byte) []byte {
	visible := len(text) - len(bytes.TrimLeftFunc(text, unicode.IsSpace))
	if line := bytes.LastIndexByte(text[:visible], '\n') + 1; line > 0 {
		w.indent, text, visible = w.indent[:0], text[line:], visible-line
	}
	w.indent = append(w.indent[:min(len(w.indent), markup.MaxText)], text...)
	if visible == len(text) {
		return nil
	}
	return w.indent
}

func (w *blockWriter) add(text []byte) {
	before := w.page.text.len
	if w.written == 0 {
		w.block.gap, w.block.inLink = w.gap, w.inLink
	} else if w.gap != noGap {
		w.page.text.add([]byte(w.gap.String()))
	}
	now := w.textStyle
	if !w.markdown {
		now.emphasis &= strikethrough
	} else if now.emphasis&monospace != 0 {
		now.emphasis &^= bold | italic
	}
	if now != w.lastStyle {
		w.page.runs.add(run{w.page.text.len, now})
		w.lastStyle = now
	}
	w.page.text.add(text)
	size := w.page.text.len - before
	linked := min(size, w.linkLeft)
	w.gap, w.written = noGap, w.written+size
	w.block.linked, w.linkLeft = w.block.linked+linked, w.linkLeft-linked
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	if len(text) > 0 {
		w.last, _ = utf8.DecodeLastRune(text)
	}
}

func endsSentence(last rune) bool {
	switch last {
	case '.', '!', '?', '"', '\'', ':', ';', ',', '…', '”', '’', '»', '«', '“', '」', '』', '—':
		return true
	default:
		return last > unicode.MaxLatin1 && unicode.Is(unicode.Sentence_Terminal, last)
	}
}

// hint notes an inline element that holds the text from start on.
func (w *blockWriter) hint(h hints, start uint32) {
	if h&nonContent != 0 {
		w.inline |= h & nonContent
		w.hinted += w.page.text.len - start
	}
}

func (w *blockWriter) isLinkOnly(b *block) bool {
	linked := float32(b.linked) / float32(w.written)
	switch {
	case b.kind == paragraph && !w.internalLink: // it cites a source
		return false
	case w.labelled:
		return linked > 0.6
	case b.kind >= heading:
		return linked > 0.95
	}
	return linked > 0.8 && !b.isSentence
}

// finish ends the block, which is directly in holder, and returns its number.
func (w *blockWriter) finish(holder *element) uint32 {
	b := w.page.blocks.extend()
	*b = w.block
	b.end, b.isSentence = w.page.text.len, endsSentence(w.last)
	b.kind, b.level, b.frame, b.within = holder.kind, holder.level, holder.frame, holder.within
	b.path, b.pictures = holder.path^holder.style, uint8(min(w.pictures, 255))
	b.role = holder.classes[0]*31 + holder.classes[1]*7 + holder.tag.style
	b.linkOnly, w.internalLink = w.isLinkOnly(b), w.internalLink && w.linkLeft > 0
	if w.hinted > w.written/2 && b.kind != preformatted {
		b.hints = w.inline
	}
	w.block, w.written, w.last, w.labelled, w.hinted, w.inline, w.gap, w.pictures = block{}, 0, 0, false, 0, 0, noGap, 0
	return w.page.blocks.len - 1
}
