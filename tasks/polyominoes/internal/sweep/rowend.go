package sweep

import (
	"math/big"
	"math/bits"
)

// shapeCounts count whole shapes, by limb number and cells, in two words each.
// The high word counts carries, so it would take 2^64 additions to wrap.
type shapeCounts [1 << (64 - limbShift)][]struct{ low, high uint64 }

// collect adds the shapes that end in this row and count for the strip, among a
// layer's nodes from first up to end.
func (h *shapeCounts) collect(r row, l *layer, first, end int) {
	if r.factor() == 0 {
		return
	}
	halves, mirrored := newHalves(move{row: r, column: r.Width}), r.mirrored()
	for i := first; i < end; i++ {
		f, w := l.frontiers[i], l.windows[i]
		if r.Symmetry == HalfTurn {
			if shared, agree := halves.shared(f); agree && f.columns() != 0 && f.crossings(r.Width) == 0 {
				h.add(f.limb(), l.countsIn(w), 2*int(w.from)-shared, 2)
			}
		} else if f.components() == 1 && (f.cells&touched != 0 || !mirrored) {
			h.add(f.limb(), l.countsIn(w), int(w.from), 1)
		}
	}
}

// add adds counts of shapes that have cells, cells+stride, ... cells.
func (h *shapeCounts) add(limb int, counts []uint64, cells, stride int) {
	if h[limb] == nil {
		h[limb] = resize(h[limb], MaxCells+1)
	}
	for i, count := range counts {
		total := &h[limb][cells+i*stride]
		var carry uint64
		total.low, carry = bits.Add64(total.low, count, 0)
		total.high += carry
	}
}

// addTo adds factor times the counts to totals.
func (h *shapeCounts) addTo(totals []*big.Int, factor int64, limbBits uint) {
	var shapes, word big.Int
	for limb, counts := range h {
		for cells, count := range counts {
			if count.low|count.high != 0 {
				shapes.SetUint64(count.high).Lsh(&shapes, 64).Add(&shapes, word.SetUint64(count.low))
				shapes.Lsh(&shapes, uint(limb)*limbBits).Mul(&shapes, word.SetInt64(factor))
				totals[cells].Add(totals[cells], &shapes)
			}
		}
	}
}

// finish readies a layer's nodes from first up to end for the next row. It
// empties the window of the empty shape, so that every shape starts in row 1.
func (r row) finish(l *layer, first, end int) {
	last, sheared := r.last(), r.Symmetry == Axis
	for i := first; i < end; i++ {
		switch f := &l.frontiers[i]; {
		case last || f.columns() == 0:
			l.windows[i] = window{}
		case sheared:
			f.cells -= f.columns() / 2
		case r.Width%2 == 1:
			// A frontier and its mirror image have the same future.
			if image := f.mirror(r.Width); image.less(*f) {
				*f = image
			}
		}
	}
}
