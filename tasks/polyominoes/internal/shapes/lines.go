package shapes

import "slices"

// nodesAtOnce is how many nodes AppendLines visits: some microseconds' worth.
const nodesAtOnce = 32

// AppendLines appends a line for each of the next few shapes below the walker's
// ancestor at depth top, and reports whether there may be more. A walker made
// from its Path goes on from the same place.
func (w *Walker) AppendLines(text []byte, top int) (_ []byte, more bool) {
	switch w.cells {
	case 1:
		return append(text, "#\n"...), false
	case 2:
		return w.appendGrandchildren(text), false
	}
	for range nodesAtOnce {
		if !w.Next(top, w.cells-2) {
			return text, false
		}
		text = w.appendGrandchildren(text)
	}
	return text, true
}

// A pair is the last two cells of a shape.
type pair struct{ first, second cell }

// tied is set in the second cell of a pair whose margin is 0.
const tied cell = 1 << 15

const (
	sparePairs = 16 // what selectPairs may overwrite beyond its result
	spareBytes = 32 // and writeLines beyond its own
)

// appendGrandchildren appends the shapes that are two cells larger than the
// walker's. Nearly all of the tree is in those two levels, so they are not walked.
func (w *Walker) appendGrandchildren(text []byte) []byte {
	at := &w.levels[w.depth&31]
	if untried := at.end - at.chosen - 1; len(w.pairs) < untried*(untried+3)+sparePairs {
		w.pairs = make([]pair, 2*untried*(untried+3)+sparePairs)
	}
	pairs, kept := w.pairs[:selectPairs(w, at, w.pairs)], 0
	for _, p := range pairs {
		pairs[kept] = p
		if p.second&tied == 0 || w.winsTie(at.with(p.first).with(p.second), p) {
			kept++
		}
	}
	if kept == 0 {
		return text
	}
	text = slices.Grow(text, kept*(at.width()+3)*(at.bottom+2)+spareBytes)
	return text[:len(text)+writeLines(w, at, pairs[:kept], text[len(text):cap(text)])]
}

// selectPairsGo stores in pairs the grandchildren of the walker's node whose margin is
// not negative, and returns how many there are.
func selectPairsGo(w *Walker, at *level, pairs []pair) (count int) {
	for i := at.chosen + 1; i < at.end; i++ {
		first := w.queue[i&127]
		e := at.with(first)
		if w.cannotRepresent(e, 1) {
			continue
		}
		for _, second := range w.queue[i+1 : w.enqueue(first, at.end)] {
			margin := e.with(second).orientation(w.cells).margin(w.kind)
			if margin == 0 {
				second |= tied
			}
			pairs[count] = pair{first, second}
			count += 1 + margin>>63
		}
	}
	return count
}

// writeLinesGo writes a line for each pair of cells added to the walker's shape, and
// returns the bytes written.
func writeLinesGo(w *Walker, at *level, pairs []pair, text []byte) (written int) {
	for _, p := range pairs {
		e := at.with(p.first).with(p.second)
		line, stride := text[written:], e.width()&31+1
		for y := range e.bottom {
			// Halves are copied in place, where the whole would take a call.
			source, row := (*[32]byte)(w.canvas[(64*(y+1)+e.left)&(boardCells-1):]), (*[32]byte)(line[y*stride:])
			low, high := [16]byte(source[:]), [16]byte(source[16:])
			*(*[16]byte)(row[:]), *(*[16]byte)(row[16:]) = low, high
			row[stride-1] = '/'
		}
		line[(p.first.y()-1)*stride+p.first.x()-e.left] = '#'
		line[(p.second.y()-1)*stride+p.second.x()-e.left] = '#'
		line[e.bottom*stride-1] = '\n'
		written += e.bottom * stride
	}
	return written
}
