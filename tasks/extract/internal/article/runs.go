package article

import (
	"bytes"
	"sort"
	"strings"
)

// styled writes text with its links and emphasis.
func (r *renderer) styled(start, end uint32) {
	written := start // what lies between this and the next visible character is white space
	for start < end && r.err == nil {
		l, until := r.styleAt(start)
		first, last := start, min(until, end)
		if start = last; l == (textStyle{}) && r.address == 0 {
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

// styleAt returns the style of the text at an offset, and where it ends.
func (r *renderer) styleAt(offset uint32) (l textStyle, until uint32) {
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
		l = runs.at(r.nextRun - 1).textStyle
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
