package shapes

import (
	"cmp"
	"math/bits"
)

// An orientation tells most images of a shape apart. Of the images that a kind
// takes for the same, the one that represents them is the widest, then the most
// top-heavy, then the heaviest on the left, and then the one whose rows are least.
type orientation struct {
	wider       int // than tall
	right, down int // from the centre of its box to its centre of mass, times twice its cells
}

func (e extent) orientation(cells int) orientation {
	return orientation{e.width() - e.bottom, 2*(e.sums&0xFFFF) - cells*(e.left+e.right), 2*(e.sums>>16) - cells*(1+e.bottom)}
}

// margin is positive if the orientation alone makes a shape the representative, negative
// if it rules that out, and 0 if the images must be compared.
func (p orientation) margin(kind Kind) int {
	wider := p.wider << 16 // outweighs the other terms
	switch kind {
	case Free:
		return min(wider+p.right-p.down, -p.right, -p.down)
	case OneSided:
		return min(wider-max(p.right, -p.right)-p.down, -p.down)
	}
	return 1
}

// cannotRepresent reports whether every shape with more cells added to e has a negative margin.
// It may stay taller than wide. Or it stays too heavy at the bottom, or on the
// right, even if each cell goes where it helps most: to the near edge, or just
// beyond the far one. While at most half the cells are to come, going beyond the
// near edge moves the centre of the box by more than it gains.
func (w *Walker) cannotRepresent(e extent, more int) bool {
	if w.kind == Fixed {
		return false
	}
	p := e.orientation(w.cells)
	heavy := p.down + more*min(2, 2*(e.bottom+1)-w.cells)
	if w.kind == Free {
		heavy = max(heavy, p.right+more*min(2*e.left, 2*(e.right+1)-w.cells))
	}
	return max(-p.wider-more, heavy+(w.cells-2*more)>>63<<16) > 0
}

// An image is one of the eight ways to turn and flip a shape.
type image uint8

const (
	flipX     image = 1 << iota // left for right
	flipY                       // top for bottom
	transpose                   // rows for columns, before the flips
)

// compareImage compares the orientation of an image that is as wide with p.
func (p orientation) compareImage(g image) int {
	right, down := p.right, p.down
	if g&transpose != 0 {
		right, down = down, right
	}
	if g&flipX != 0 {
		right = -right
	}
	if g&flipY != 0 {
		down = -down
	}
	return (down-p.down)<<16 + right - p.right
}

// winsTie reports whether the walker's shape with a pair of cells added comes
// before all its images.
func (w *Walker) winsTie(e extent, last pair) bool {
	w.toggleRows(last)
	defer w.toggleRows(last)
	p, rows := e.orientation(w.cells), w.rows[1:1+e.bottom]
	images := transpose
	if p.wider == 0 {
		images *= 2
	}
	for g := image(1); g < images; g++ {
		if w.kind == OneSided && bits.OnesCount8(uint8(g))%2 == 1 {
			continue // a reflection
		}
		order := p.compareImage(g)
		for y := 0; order == 0 && y < len(rows); y++ {
			order = cmp.Compare(imageRow(rows, e, g, y), rows[y]>>(e.left&63))
		}
		if order < 0 {
			return false
		}
	}
	return true
}

func (w *Walker) toggleRows(p pair) {
	w.rows[p.first.y()] ^= 1 << p.first.x()
	w.rows[p.second.y()] ^= 1 << p.second.x()
}

// imageRow returns row y of an image of a shape, with its first column in bit 0.
func imageRow(rows []uint64, e extent, g image, y int) (row uint64) {
	if g&flipY != 0 {
		y = len(rows) - 1 - y
	}
	if g&transpose == 0 {
		row = rows[y] >> (e.left & 63)
	} else {
		for x := range rows {
			row |= rows[x] >> ((e.left + y) & 63) & 1 << (x & 63)
		}
	}
	if g&flipX != 0 {
		row = bits.Reverse64(row) >> ((64 - e.width()) & 63)
	}
	return row
}
