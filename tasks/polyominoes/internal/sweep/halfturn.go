package sweep

import "math/bits"

// A shape that a half turn leaves unchanged is its top half and that half's
// image, whose frontier is the mirror image of the top's. If the width is even,
// so is the number of rows, and the image starts in the row after the top's
// last. If it is odd, the two share a middle row, which is a palindrome.

// halves is how a top half lies to its image after a move.
type halves struct {
	cells, width int
	between      int    // the fewest rows between this one and its image
	overlap      uint64 // if this can be the middle row, the columns of its cells that both halves have decided
}

func newHalves(m move) halves {
	h := halves{cells: m.Cells, width: m.Width, between: max(m.rowsLeft()-m.Width%2, 0)}
	if m.Width%2 == 1 && m.rowsLeft() == 0 {
		decided := uint64(2)<<min(m.column, m.Width-1) - 1
		h.overlap = decided & reverse(decided, m.Width) & (evenBits << m.firstColumn())
	}
	return h
}

// shared returns how many cells the halves have in common, and whether they agree on them.
func (h *halves) shared(f frontier) (cells int, agree bool) {
	if both := f.cells & h.overlap; both == 0 || both == reverse(both, h.width) {
		return bits.OnesCount64(both), true
	}
	return 0, false
}

// widestGap is the gap across which the rest of the top half need not reach.
func (h *halves) widestGap() uint64 { return uint64(h.between&^1 + 2) }

// largest is an upper bound on the size of a top half that can be finished, or
// any number below least if that is. Its bridges are no wider than widestGap.
//
// The rest of the shape needs a cell in every row between the halves. Within
// each half it needs a cell at every distance from each group of components
// that is more than twice that distance from the others. It also needs a cell
// in every column that it has yet to cross, which is worth working out only when
// the halves are close.
func (h *halves) largest(f frontier, b bridges, least int) int {
	if f.columns() == 0 {
		return 0
	}
	shared, _ := h.shared(f)
	byRows := (h.cells + shared - h.between - 2*(int(b.total/2)-int(b.count))) >> 1
	if byRows < least || h.between > 1 {
		return byRows
	}
	return min(byRows, (h.cells+shared-f.crossings(h.width))>>1)
}

// crossings returns the fewest empty columns that must be crossed to connect
// all components of the frontier and of its image: a minimum spanning tree,
// by Kruskal's method. A component is the set of its columns.
func (f frontier) crossings(width int) (empty int) {
	var groups [64]uint64
	var open [32]uint64
	count, depth := 0, 0
	for columns, brackets := f.columns(), f.brackets; columns != 0; columns, brackets = columns&(columns-1), brackets>>2 {
		closes, opens := int(^brackets&1), int(brackets>>1&1)
		depth -= closes
		component := columns&-columns | open[depth&31]&-uint64(closes)
		open[depth&31] = component
		depth += opens
		groups[count&63], groups[(count+1)&63] = component, reverse(component, width)
		count += 2 - 2*opens
	}
	// Grow every group to the right, a column at a time, and merge those that
	// meet. Each link that the tree still lacks then crosses one more column.
	for {
		for i := range count {
			groups[i] |= groups[i] << 1
		}
		for i := 0; i < count; i++ {
			for j := i + 1; j < count; j++ {
				if groups[i]&groups[j] != 0 {
					groups[i] |= groups[j]
					count--
					groups[j] = groups[count]
					j = i
				}
			}
		}
		if count == 1 {
			return empty
		}
		empty += count - 1
	}
}
