package article

import (
	"bytes"
	"slices"
	"sort"
	"strings"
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
	owed           gap    // before the next block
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
		if r.owed = max(r.owed, b.gap); b.drop {
			r.owed = min(r.owed, paragraphGap)
			continue
		}
		r.block(b, r.page.start(i), r.owed)
		r.owed = noGap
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

// startLine parts a block from the one before, and writes the marks of its lists and quotations.
func (r *renderer) startLine(gap gap, isText bool) {
	here, earlier := &r.place, &r.earlier
	shared := 0
	for shared < min(len(here.nesting), len(earlier.nesting)) && here.nesting[shared] == earlier.nesting[shared] {
		shared++
	}
	r.indent = r.indent[:0]
	for _, i := range here.nesting[:shared] {
		r.indent = r.appendIndent(r.indent, i, r.marker(i))
	}
	if r.begun {
		r.write("\n")
		if r.needsEmptyLine(gap, shared) {
			r.out = append(append(r.out, bytes.TrimRight(r.indent, " ")...), '\n')
		}
		if gap == ruleGap && r.options.Markdown && len(here.nesting) == 0 && here.table == 0 {
			r.write("---\n\n")
		}
	}
	r.begun, r.out = true, append(r.out, r.indent...)
	for _, i := range here.nesting[shared:] {
		marker := r.marker(i)
		r.write(marker)
		r.indent = r.appendIndent(r.indent, i, marker)
		// A number that is mere text to Markdown can share its line only with more text.
		if strings.HasSuffix(marker, `\. `) && (!isText || i != here.nesting[len(here.nesting)-1]) {
			r.write("\n" + strings.TrimRight(string(r.indent), " ") + "\n" + string(r.indent))
		}
	}
	if here.code != 0 && here.cell == 0 && !r.options.Markdown { // a listing is not indented, so that it can be copied
		if shared == len(here.nesting) {
			r.out = r.out[:len(r.out)-len(r.indent)]
		} else { // its first line must be level with the rest
			r.out = append(bytes.TrimRight(r.out, " "), '\n')
		}
		r.indent = r.indent[:0]
	}
	if here.row != 0 {
		r.startRow()
	}
}

func (r *renderer) needsEmptyLine(gap gap, shared int) bool {
	here, earlier := &r.place, &r.earlier
	switch {
	case here.table != 0 || earlier.table != 0:
		return here.table != earlier.table
	case gap >= paragraphGap || !r.options.Markdown:
		return gap >= paragraphGap
	case shared == len(here.nesting) || r.page.frames.at(here.nesting[shared]).kind != itemFrame:
		return true
	}
	// In Markdown, a list that starts at another number than 1 cannot interrupt a paragraph.
	marker := r.marker(here.nesting[shared])
	return shared == len(earlier.nesting) && marker[0] != '-' && marker != "1. "
}

// marker is what begins the first line of a frame.
func (r *renderer) marker(i uint32) string {
	f := r.page.frames.at(i)
	switch {
	case f.kind == quoteFrame:
		return "> "
	case f.kind == definitionFrame, f.numbering == noMarks:
		return "  "
	case f.numbering == bullets:
		return "- "
	}
	list, number := r.page.frames.at(f.parent), f.number
	if f.flags&relative != 0 {
		number += list.number
	}
	label := f.numbering.format(number)
	if r.options.Markdown && (f.numbering != decimal || list.flags&descending != 0 || number < 0) {
		return "- " + label + `\. ` // Markdown's lists only count up, in figures
	}
	return label + ". "
}

func (r *renderer) appendIndent(indent []byte, i uint32, marker string) []byte {
	if r.page.frames.at(i).kind == quoteFrame {
		return append(indent, marker...)
	}
	width := len(marker)
	if strings.HasPrefix(marker, "- ") {
		width = 2
	}
	return append(indent, "                        "[:width]...)
}

// styled writes text with its links and emphasis.
func (r *renderer) styled(start, end uint32) {
	written := start // what lies between this and the next ink is white space
	for start < end && r.err == nil {
		l, until := r.lookAt(start)
		first, last := start, min(until, end)
		if start = last; l == (look{}) && r.address == 0 {
			r.copy(written, last, r.options.Markdown)
			written = last
			continue
		}
		for limit := min(last, first+stride); first < limit && r.page.text.at(first) <= ' '; {
			first++
		}
		for limit := last - min(last-first, stride); last > limit && r.page.text.at(last-1) <= ' '; {
			last--
		}
		if first < last {
			r.relink(l.address, written, first)
			r.emphasise(first, last, end, l.emphasis)
			written = last
		}
	}
	r.relink(0, written, end)
}

// lookAt returns the look of the text at an offset, and where it ends.
func (r *renderer) lookAt(offset uint32) (l look, until uint32) {
	runs := &r.page.runs
	isLater := func(i int) bool { return i >= int(runs.len) || runs.at(uint32(i)).start > offset }
	switch next := int(r.nextRun); {
	case next > 0 && isLater(next-1), !isLater(next + 1):
		r.nextRun = uint32(sort.Search(int(runs.len), isLater))
	case !isLater(next):
		r.nextRun++
	}
	if until = none; r.nextRun < runs.len {
		until = runs.at(r.nextRun).start
	}
	if r.nextRun > 0 {
		l = runs.at(r.nextRun - 1).look
	}
	return l, until
}

// copy writes a stretch of the page's text, and indents its lines.
func (r *renderer) copy(start, end uint32, escaped bool) {
	for start < end && r.err == nil {
		if len(r.out) >= chunkSize {
			r.at = max(r.at, start)
			r.flush()
		}
		piece := r.page.text.piece(start, end)
		if escaped || r.inCell || r.lineEnd != "\n" || len(r.indent) > 0 {
			piece = r.copyLine(piece, escaped)
		} else {
			r.out = append(r.out, piece...)
		}
		start += uint32(len(piece))
	}
}

// copyLine writes the first line of text, and returns it.
func (r *renderer) copyLine(text []byte, escaped bool) []byte {
	line, _, ended := bytes.Cut(text, []byte{'\n'})
	from := len(r.out)
	switch {
	case escaped:
		r.escape(line)
	case r.inCell && r.options.Markdown:
		r.out = append(r.out, bytes.ReplaceAll(line, []byte("|"), []byte(`\|`))...)
	default:
		r.out = append(r.out, line...)
	}
	for i := from; r.inCell && i < len(r.out); i++ {
		if r.out[i] == '\t' { // of a listing
			r.out[i] = ' '
		}
	}
	if !ended {
		return line
	}
	if r.write(r.lineEnd); strings.HasSuffix(r.lineEnd, "\n") {
		r.out, r.line = append(r.out, r.indent...), atLineStart
	}
	return text[:len(line)+1]
}
