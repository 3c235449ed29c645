package article

import (
	"bytes"
	"strconv"
	"strings"
)

// startLine separates a block from the one before, and writes the marks of its lists and quotations.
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
		if r.options.Markdown && r.breaksNumbering(shared) {
			r.write(string(r.indent) + "<!-- -->\n")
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

// breaksNumbering reports whether an item begins that Markdown would number on from the item before, and wrongly.
func (r *renderer) breaksNumbering(shared int) bool {
	if shared == len(r.place.nesting) || shared == len(r.earlier.nesting) {
		return false
	}
	number := func(frame uint32) (int, bool) {
		n, err := strconv.Atoi(strings.TrimSuffix(r.marker(frame), ". "))
		return n, err == nil
	}
	next, isNumbered := number(r.place.nesting[shared])
	previous, wasNumbered := number(r.earlier.nesting[shared])
	return isNumbered && wasNumbered && next != previous+1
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
