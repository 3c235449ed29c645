package article

import (
	"math"
)

// A frame is an element that shapes the lines of the blocks inside it: a list,
// a quotation, a listing, a table, or a part of one. Frame 0 is the page.
type frame struct {
	parent uint32
	// number is an item's number, a cell's first column, or the width of a row or a table.
	// For a list it is what to add to its items' numbers, and for a listing its language.
	number    int32
	kind      frameKind
	depth     uint8
	numbering numbering
	flags     frameFlags
}

type frameKind uint8

const (
	pageFrame frameKind = iota
	listFrame
	itemFrame
	definitionFrame
	quoteFrame
	codeFrame
	tableFrame
	rowFrame
	cellFrame
)

type frameFlags uint8

const (
	grid       frameFlags = 1 << iota // a table holds data, and does not just lay out the page
	headed                            // a table has header cells, or a row ends in one
	descending                        // a list counts down
	relative                          // an item's number is from the end of its list
)

const (
	maxFrameDepth = 60
	// maxSpan bounds a colspan and the columns in which a rowspan counts, and so the size of the output.
	maxSpan = 128
)

// frameCounts are what an open list or table has counted.
type frameCounts struct {
	next     int32  // the number of the next item, or the next column of the row
	items    int32  // or rows
	lastItem uint32 // the frame of the latest item that has text
	relative bool   // next counts from the end of the list, whose length is not yet known

	spannedTo    []int32 // by column, the first row that no cell above reaches
	rowFirst     uint32  // the row's first block
	footer       span    // of a <tfoot>
	nested       bool    // the table holds another
	hasLargeCell bool    // a cell holds as much as a part of a page does
	layout       bool
}

// openFrame gives the element that has just opened its frame, if it needs one.
func (p *parser) openFrame(e *element, a *attributes) {
	frames := &p.page.frames
	outer := frames.at(e.frame)
	f := frame{parent: e.frame, kind: e.tag.frame, depth: outer.depth + 1}
	if e.verbatim {
		f.kind = codeFrame
	}
	misplaced := f.kind == rowFrame && outer.kind != tableFrame || f.kind == cellFrame && outer.kind != rowFrame
	if f.kind == pageFrame || misplaced || outer.kind == codeFrame || f.depth > maxFrameDepth {
		return
	}
	switch f.kind {
	case listFrame:
		if outer.kind == listFrame && p.counts().lastItem != 0 { // it is beside the item that it belongs in
			f.parent, f.depth = p.counts().lastItem, f.depth+1
		}
		p.openList(&f, e.tag, a)
	case itemFrame:
		p.openItem(&f, outer, a)
	case tableFrame:
		p.openCounts = append(p.openCounts, frameCounts{layout: a.appearance&layout != 0})
	case rowFrame:
		table := p.counts()
		table.next, table.rowFirst = 0, p.page.blocks.len
		table.items++
	case cellFrame:
		p.openCell(&f, outer, e.tag, a)
	}
	e.frame, e.framed = frames.len, true
	*frames.extend() = f
}

// counts are those of the innermost list or table.
func (p *parser) counts() *frameCounts { return &p.openCounts[len(p.openCounts)-1] }

func (p *parser) openList(list *frame, t *tag, a *attributes) {
	count := frameCounts{next: 1}
	list.numbering = bullets
	if t.name == "ol" {
		list.numbering, list.flags = decimal, when(a.reversed, descending)
		if a.number != unnumbered {
			count.next = a.number
		} else if a.reversed {
			count.next, count.relative = 0, true
		}
	}
	list.restyle(a)
	p.openCounts = append(p.openCounts, count)
}

func (f *frame) restyle(a *attributes) {
	if a.appearance&unmarked != 0 {
		f.numbering = noMarks
	} else if a.numbering != inherited {
		f.numbering = a.numbering
	}
}

func (p *parser) openItem(item, list *frame, a *attributes) {
	item.numbering = bullets
	if list.kind != listFrame {
		return
	}
	count := p.counts()
	if a.number != unnumbered {
		count.next, count.relative = a.number, false
	}
	item.number, item.numbering, item.flags = count.next, list.numbering, when(count.relative, relative)
	item.restyle(a)
	count.items++
	if count.next++; list.flags&descending != 0 {
		count.next -= 2
	}
}

func (p *parser) openCell(cell, row *frame, t *tag, a *attributes) {
	table := p.counts()
	for int(table.next) < len(table.spannedTo) && table.spannedTo[table.next] > table.items {
		table.next++
	}
	cell.number = table.next
	table.next += max(1, min(a.colspan, maxSpan, math.MaxInt32-table.next))
	for column := cell.number; a.rowspan != 1 && column < min(table.next, maxSpan); column++ {
		for int(column) >= len(table.spannedTo) {
			table.spannedTo = append(table.spannedTo, 0)
		}
		table.spannedTo[column] = table.items + a.rowspan
		if a.rowspan == 0 { // to the end of the group of rows
			table.spannedTo[column] = math.MaxInt32
		}
	}
	whole := p.page.frames.at(row.parent)
	row.number, whole.number = table.next, max(whole.number, table.next)
	row.flags = when(t == p.th || p.thead.innermost > int(p.top().scope), headed)
	whole.flags |= row.flags
}

// endRowGroup ends the cells that span rows, as the edge of a <thead> or a <tbody> does.
func (p *parser) endRowGroup() {
	if p.page.frames.at(p.top().frame).kind == tableFrame {
		p.counts().spannedTo = p.counts().spannedTo[:0]
	}
}

// An earlyFooter is a <tfoot> that comes before other rows, and is shown after them.
type earlyFooter struct {
	span
	tableEnd uint32
}

// isSublist reports whether the list that is opening or closing is inside another.
func (p *parser) isSublist(closing bool) bool {
	f := p.page.frames.at(p.top().frame)
	if closing {
		f = p.page.frames.at(f.parent)
	}
	return p.li.innermost > 0 || f.kind == listFrame || f.kind == itemFrame
}

// closeFrame finishes the frame of an element that has closed.
func (p *parser) closeFrame(e *element) {
	f := p.page.frames.at(e.frame)
	switch f.kind {
	case listFrame:
		f.number = p.counts().items
		p.openCounts = p.openCounts[:len(p.openCounts)-1]
	case itemFrame:
		if p.page.frames.at(f.parent).kind == listFrame && e.first < e.end {
			p.counts().lastItem = e.frame
		}
	case cellFrame:
		table, blocks := p.counts(), e.end-e.first
		table.nested = table.nested || e.has&subtable != 0
		table.hasLargeCell = table.hasLargeCell || e.has&listing != 0 || blocks > 8 || blocks > 1 && e.has&title != 0 || p.page.size(e.span) > 4*longParagraph
	case tableFrame:
		table := p.counts()
		plain := !table.hasLargeCell && !table.nested
		if f.number > 1 && !table.layout && (plain || f.flags&headed != 0 && table.items > 1) {
			f.flags |= grid
		}
		if footers := &p.page.footers; table.footer.first < table.footer.end && table.footer.end < e.end && (footers.len == 0 || footers.at(footers.len-1).tableEnd <= e.first) {
			footers.add(earlyFooter{table.footer, e.end})
		}
		p.openCounts = p.openCounts[:len(p.openCounts)-1]
	}
	if e.first == e.end && p.pending() == 0 {
		p.page.frames.len = e.frame
	}
}

// gridTable returns the outermost table of data with a cell that holds a block, or 0. There need be no such block.
func (p *page) gridTable(block uint32) (table uint32) {
	if block >= p.blocks.len {
		return 0
	}
	for i := p.blocks.at(block).frame; i != 0; i = p.frames.at(i).parent {
		if f := p.frames.at(i); f.kind == rowFrame && p.frames.at(f.parent).flags&grid != 0 {
			table = f.parent
		}
	}
	return table
}
