// Package shapes creates polyominoes, by Redelmeier's method.
//
// Every fixed polyomino is a node of one tree. Its root is the first cell of
// the shape's top row. A node has a queue of untried cells, and its i-th child
// adds the i-th of them, bars the ones before it, and queues those neighbours
// of the new cell that no ancestor has queued. A free or one-sided shape is
// listed as the one fixed shape that represents it.
//
// A shape's text is its rows of '#' and '.', joined by '/'.
package shapes

// MaxCells is the largest size that can be listed: the shape must fit on the
// board on either side of its root.
const MaxCells = 30

// A Kind says which shapes count as the same.
type Kind int

// The kinds of polyomino.
const (
	Free     Kind = iota // the same if turned or flipped
	OneSided             // the same if turned
	Fixed                // the same only if moved
)

func (k Kind) String() string { return [...]string{"free", "one-sided", "fixed"}[k] }

// A cell is a place on the board: 64*y + x.
type cell uint16

const (
	boardCells      = 64 * 32
	root       cell = 64*1 + 32
)

func (c cell) x() int { return int(c % 64) }
func (c cell) y() int { return int(c / 64 % 32) }

// An extent sums up the cells of a shape whose top row is 1.
type extent struct {
	left, right, bottom int
	sums                int // of x, and of y times 2^16; a fifth field would not stay in registers
}

func (e extent) with(c cell) extent {
	x, y := c.x(), c.y()
	return extent{min(e.left, x), max(e.right, x), max(e.bottom, y), e.sums + x + y<<16}
}

func (e extent) width() int { return e.right - e.left + 1 }

// A level is one node on the way down from the root.
type level struct {
	extent
	chosen int // the place in the queue of the cell that it added
	end    int // its untried cells are those after chosen and before end
}

// A Walker stands on a node of the tree. Its depth is the number of cells.
type Walker struct {
	kind   Kind
	cells  int // of the shapes to list
	depth  int
	levels [32]level
	queue  [128]cell
	queued [boardCells]uint8 // 1 for a cell that is queued or lies before the root
	rows   [32]uint64
	canvas [boardCells + spareBytes]byte // the shape as text, with room to copy a row at once
	pairs  []pair
}

// NewWalker returns a walker that lists shapes of 1 to MaxCells cells. It
// stands on the node that a Path leads to; ok is false if there is none.
func NewWalker(kind Kind, cells int, path []int) (w *Walker, ok bool) {
	w = &Walker{kind: kind, cells: cells}
	for c := range root + 1 {
		w.queued[c] = 1
	}
	for c := range w.canvas {
		w.canvas[c] = '.'
	}
	w.queue[0] = root
	w.levels[0] = level{extent{left: root.x(), right: root.x()}, -1, 1}
	for _, child := range path {
		at := &w.levels[w.depth]
		if w.depth+2 >= cells || child < 0 || child >= at.end-at.chosen-1 {
			return nil, false
		}
		w.descend(at.chosen + 1 + child)
	}
	return w, true
}

// Path returns which child was taken at each level, from the empty shape down.
func (w *Walker) Path() []int {
	path := make([]int, w.depth)
	for i := range path {
		path[i] = w.levels[i+1].chosen - w.levels[i].chosen - 1
	}
	return path
}

// Next moves to the next node of the given depth, in depth-first order, and
// reports whether there is one below the ancestor at depth top. The depth must
// be at least two less than the shapes' cells. Nodes that lead to no listed shape may be
// passed over.
func (w *Walker) Next(top, depth int) bool {
	next := w.levels[w.depth&31].chosen + 1
	for {
		at := &w.levels[w.depth&31]
		switch {
		case w.depth == depth || next == at.end:
			if w.depth == top {
				return false
			}
			next = at.chosen + 1
			w.ascend()
		case w.cannotRepresent(at.with(w.queue[next&127]), w.cells-w.depth-1):
			next++
		default:
			w.descend(next)
			if w.depth == depth {
				return true
			}
			next++
		}
	}
}

// enqueue writes the neighbours of c that are not queued yet into the queue from
// end on, and returns its new end.
func (w *Walker) enqueue(c cell, end int) int {
	offer := func(neighbour cell) {
		w.queue[end&127] = neighbour
		end += int(w.queued[neighbour%boardCells] ^ 1)
	}
	offer(c + 1)
	offer(c - 1)
	offer(c + 64)
	offer(c - 64)
	return end
}

func (w *Walker) descend(chosen int) {
	parent, c := &w.levels[w.depth&31], w.queue[chosen&127]
	end := w.enqueue(c, parent.end)
	w.toggle(c)
	for _, added := range w.queue[parent.end:end] {
		w.queued[added%boardCells] = 1
	}
	w.depth++
	w.levels[w.depth&31] = level{parent.with(c), chosen, end}
}

func (w *Walker) ascend() {
	at := &w.levels[w.depth&31]
	w.depth--
	for _, added := range w.queue[w.levels[w.depth&31].end:at.end] {
		w.queued[added%boardCells] = 0
	}
	w.toggle(w.queue[at.chosen&127])
}

func (w *Walker) toggle(c cell) {
	w.rows[c.y()] ^= 1 << c.x()
	w.canvas[c%boardCells] ^= '.' ^ '#'
}
