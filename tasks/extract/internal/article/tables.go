package article

import (
	"cmp"
	"strings"
)

func (r *renderer) cellSeparator() string {
	if r.options.Markdown {
		return " | "
	}
	return cmp.Or(r.options.CellSeparator, "\t")
}

func (r *renderer) startRow() {
	if r.column = 0; !r.options.Markdown {
		return
	}
	if r.place.table != r.earlier.table {
		// Markdown's tables must have a header, which is as wide as the widest row.
		if r.inHeader = r.page.frames.at(r.place.row).flags&headed != 0; !r.inHeader {
			r.fillRow(r.place.table, " |")
			r.write("\n" + string(r.indent))
			r.fillRow(r.place.table, " --- |")
			r.write("\n" + string(r.indent))
		}
	}
	r.write("| ")
}

func (r *renderer) fillRow(table uint32, cell string) {
	r.write("|")
	r.repeat(cell, r.page.frames.at(table).number)
}

func (r *renderer) repeat(text string, times int32) {
	for ; times > 0 && r.err == nil; times-- {
		if r.write(text); len(r.out) >= 2*chunkSize {
			r.flush()
		}
	}
}

func (r *renderer) startCell() {
	here := &r.place
	if r.lineEnd = " "; r.options.Markdown {
		r.lineEnd = "<br>"
	}
	numbered := here.cellItem != 0 && r.page.frames.at(here.cellItem).numbering > bullets && r.page.frames.at(here.cellItem).numbering != noMarks
	switch {
	case here.cell != r.earlier.cell:
		column := r.page.frames.at(here.cell).number
		r.repeat(r.cellSeparator(), column-r.column)
		r.column = column
	case here.cellItem != r.earlier.cellItem && r.earlier.cellItem != 0 && !numbered && !r.options.Markdown:
		r.write("; ")
	default:
		r.write(r.lineEnd)
	}
	if numbered && here.cellItem != r.earlier.cellItem {
		r.write(strings.TrimPrefix(r.marker(here.cellItem), "- "))
	}
}

// endRow writes the empty cells that end the row of a place, if it is in one.
func (r *renderer) endRow(p *place) {
	if p.row == 0 {
		return
	}
	width := r.page.frames.at(p.row).number
	if r.inHeader {
		width = r.page.frames.at(p.table).number
	}
	r.repeat(r.cellSeparator(), width-1-r.column)
	if r.options.Markdown {
		r.write(" |")
	}
	if r.inHeader {
		r.write("\n" + string(r.indent))
		r.fillRow(p.table, " --- |")
		r.inHeader = false
	}
}
