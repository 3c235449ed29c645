package sweep

import "math/bits"

// bridges is the cheapest set of gaps between neighbouring frontier cells that
// connects all components. A gap's width is the difference of its columns.
type bridges struct {
	count  int8 // one less than the components
	total  uint8
	widest uint8
	_      uint8
}

// findBridgesGo finds the bridges of each frontier, taking no gap as wider than
// ceiling. Two consecutive cells of one component are connected already, so of
// the gaps directly between them the widest is spare.
func findBridgesGo(found []bridges, frontiers []frontier, ceiling uint64) {
	for i, f := range frontiers {
		total, widest := neededGaps(f.columns(), f.brackets, ceiling)
		total += 0xFF * (f.brackets >> 63) // nothing connects disconnected
		found[i] = bridges{count: int8(f.components() - 1), total: uint8(total), widest: uint8(widest)}
	}
}

// stackMoves has, for each cell's pair of brackets, what it does to a stack of
// bytes: a left one that closes pops, and a right one that opens pushes a zero.
var stackMoves = [4]struct {
	keep uint64
	turn int
}{
	closeClose: {^uint64(0xFF), -8},
	openClose:  {^uint64(0), 0},
	closeOpen:  {^uint64(0xFF), 0},
	openOpen:   {^uint64(0) >> 8, 8},
}

// neededGaps is a function of its own so that its loop has every register.
func neededGaps(columns, brackets, ceiling uint64) (total, widest uint64) {
	// spares is a stack of bytes: the widest gap so far under each open link.
	// Outside all links no gap is spare. If links nest so deep that the
	// stack forgets, more gaps are spared, and the bounds still hold.
	spares, previous := uint64(0xFF), bits.TrailingZeros64(columns)
	for columns &= columns - 1; columns != 0; columns, brackets = columns&(columns-1), brackets>>2 {
		move := &stackMoves[brackets&3] // of the cell before the gap
		spares = bits.RotateLeft64(spares&move.keep, move.turn)
		column := bits.TrailingZeros64(columns)
		gap := min(uint64(column-previous), ceiling)
		needed := min(gap, spares&0xFF)
		previous, spares = column, spares+gap-needed
		total, widest = total+needed, max(widest, needed)
	}
	return total, widest
}

// prune makes, in edges, an edge from each window to its successor, for the
// sizes that can still be finished. The node of each is its successor's index.
func (m move) prune(edges []edge, windows []window, successors []frontier, found []bridges) []edge {
	kept, weight := 0, int16(oneIf(m.fill)*m.weight(m.column))
	edges, windows = edges[:len(found)], windows[:len(found)]
	keep := func(i, largest int) {
		w := windows[i]
		from, to := w.from+weight, min(w.to+weight, int16(largest+1))
		edges[kept] = edge{w.zero + int32(w.from), uint32(i), from, to}
		kept += oneIf(from < to)
	}
	switch cells := m.Cells; m.Symmetry {
	case Identity:
		findBridges(found, successors, MaxCells)
		depth := m.rowsLeft()
		var i int
		for i, kept = pruneFixedPrefix(edges, windows, found, int(weight), cells, depth); i < len(found); i++ {
			keep(i, cells-found[i].cellsNeeded(depth))
		}
	case HalfTurn:
		h := newHalves(m)
		findBridges(found, successors, h.widestGap())
		for i, b := range found {
			keep(i, h.largest(successors[i], b, int(windows[i].from+weight)))
		}
	default:
		findBridges(found, successors, MaxCells)
		diagonal := m.Symmetry == Diagonal
		for i, b := range found {
			keep(i, cells-b.weightNeeded(successors[i].toMirror(), diagonal))
		}
	}
	return edges[:kept]
}

// cellsNeeded is a lower bound on the cells that connect a frontier and go down
// by depth more rows. A bridge can lead down by half its width at no cost, but
// only one bridge can be on the way to the last row.
func (b bridges) cellsNeeded(depth int) int {
	return int(b.total) - int(b.count) + max(depth-int(b.widest/2), 0)
}

// weightNeeded is a lower bound on the weight of the cells that connect half of
// a mirrored shape and take it to the mirror, which is apart columns away.
func (b bridges) weightNeeded(apart int, diagonal bool) int {
	total, joins := int(b.total), max(int(b.count), 0)
	if diagonal {
		return 2*(total-joins) + max(2*apart-1, 0)
	}
	return max(total+(total+1)/2-2*joins+apart&^1-1, 0)
}

// toMirror returns the frontier's first column, or 0 if the shape is empty or
// has touched the mirror.
func (f frontier) toMirror() int {
	if f.columns() == 0 || f.cells&touched != 0 {
		return 0
	}
	return bits.TrailingZeros64(f.cells)
}
