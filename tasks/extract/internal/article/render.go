package article

import (
	"slices"
)

// chunkSize is about how much text is handed over at once.
const chunkSize = 64 << 10

// A renderer lays out the kept blocks in lines.
type renderer struct {
	*Article
	emit    func([]byte) error
	out     []byte
	counter wordCounter
	at      uint32 // in the page's text, for progress
	err     error  // once set, nothing more is emitted

	// wrapper is a frame around all of a long text. It, and those around it, only lay out the page.
	wrapper        uint32
	place, earlier place  // of this block, and of the one before
	indent         []byte // what begins each further line of this block
	lineEnd        string // what a line end in the text becomes, before the indent
	column         int32  // of the row that is being written
	pendingGap     gap    // before the next block
	begun          bool

	nextRun uint32
	markdownState
}

// A place is the frames around a block that show in the output.
type place struct {
	nesting          []uint32 // items, definitions and quotations, from the outside in
	table, row, cell uint32   // or 0 outside a table of data
	cellItem, code   uint32
}

func newRenderer(a *Article, emit func([]byte) error) *renderer {
	r := &renderer{Article: a, emit: emit, at: a.page.start(a.span.first)}
	size := a.page.size(a.span)
	r.out = make([]byte, 0, min(size+size/8, 2*chunkSize))
	if size > 4*longParagraph {
		first, last := a.page.blocks.at(a.span.first).frame, a.page.blocks.at(a.span.end-1).frame
		for first != last { // a frame comes after those around it
			first, last = a.page.frames.at(max(first, last)).parent, min(first, last)
		}
		r.wrapper = first
	}
	return r
}

func (r *renderer) render() {
	if r.options.Markdown && r.showTitle && r.Title != "" {
		r.write("# ")
		r.inHeading = true
		r.escape([]byte(r.Title))
		r.write("\n\n")
	}
	next := uint32(0)
	for i := uint32(0); i < r.page.footers.len && r.err == nil; i++ {
		footer := r.page.footers.at(i)
		for _, part := range [...]span{{next, footer.first}, {footer.end, footer.tableEnd}, footer.span} {
			r.blocks(part)
		}
		next = footer.tableEnd
	}
	r.blocks(span{next, r.span.end})
	r.endRow(&r.place)
	r.write("\n")
	r.at = r.page.start(r.span.end)
	r.flush()
}

// blocks writes those of a span that are kept.
func (r *renderer) blocks(s span) {
	for i := max(s.first, r.span.first); i < min(s.end, r.span.end) && r.err == nil; i++ {
		b := r.page.blocks.at(i)
		if i%stride == 0 || len(r.out) >= chunkSize {
			r.at = max(r.at, r.page.start(i))
			r.flush()
		}
		if r.pendingGap = max(r.pendingGap, b.gap); b.drop {
			r.pendingGap = min(r.pendingGap, paragraphGap)
			continue
		}
		r.block(b, r.page.start(i), r.pendingGap)
		r.pendingGap = noGap
	}
}

func (r *renderer) write(text string) { r.out = append(r.out, text...) }

func (r *renderer) takeStep() {
	if r.err == nil {
		r.err = r.step(float64(r.at-r.page.start(r.span.first)) / float64(r.page.size(r.span)))
	}
}

func (r *renderer) flush() {
	if r.takeStep(); r.err == nil && len(r.out) > 0 {
		r.counter.add(r.out)
		r.err = r.emit(r.out)
	}
	r.out = r.out[:0]
}

func (r *renderer) block(b *block, start uint32, gap gap) {
	spare := r.earlier.nesting
	r.earlier = r.place
	r.place = place{nesting: spare[:0]}
	r.locate(b.frame)
	here, markdown := &r.place, r.options.Markdown
	r.lineEnd, r.inHeading, r.inCell = "\n", false, here.cell != 0
	if here.row == 0 || here.row != r.earlier.row {
		r.endRow(&r.earlier)
		r.startLine(gap, b.kind < preformatted && here.row == 0)
	}
	end := r.trimEnd(start, b.end)
	switch {
	case here.cell != 0:
		r.startCell()
	case here.code != 0 && markdown:
		r.fence(start, end)
		return
	case b.kind >= heading && markdown:
		r.write("######"[:b.level] + " ")
		r.lineEnd, r.inHeading = " ", true
	case markdown:
		r.lineEnd = "  \n"
	}
	r.line = atLineStart
	r.styled(start, end)
}

// trimEnd leaves out the line ends with which a listing may end.
func (r *renderer) trimEnd(start, end uint32) uint32 {
	for limit := end - min(end-start, chunkSize); end > limit && r.page.text.at(end-1) == '\n'; {
		end--
	}
	return end
}

// locate fills in the empty place of a block that is in a frame.
func (r *renderer) locate(innermost uint32) {
	p := &r.place
	for i := innermost; i != 0; i = r.page.frames.at(i).parent {
		switch f := r.page.frames.at(i); {
		case f.kind == codeFrame:
			p.code = i
		case f.kind == cellFrame && i > r.wrapper:
			row := f.parent
			if table := r.page.frames.at(row).parent; r.page.frames.at(table).flags&grid != 0 {
				p.table, p.row, p.cell, p.cellItem = table, row, i, 0
				if len(p.nesting) > 0 && r.page.frames.at(p.nesting[0]).kind == itemFrame {
					p.cellItem = p.nesting[0]
				}
				p.nesting = p.nesting[:0]
			}
		case i <= r.wrapper:
		case f.kind == itemFrame, f.kind == quoteFrame, f.kind == definitionFrame && !r.options.Markdown:
			if f.numbering != noMarks || !r.options.Markdown && r.page.frames.at(f.parent).parent > r.wrapper {
				p.nesting = append(p.nesting, i)
			}
		}
	}
	slices.Reverse(p.nesting)
}
