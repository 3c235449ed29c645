package sweep

import (
	"math"
	"math/bits"
)

// A frontier is the last decided cell of each column, where an undecided cell
// can still touch it, and the components that those cells belong to.
//
// Components cannot cross, so their outlines nest like brackets. Each cell has
// two brackets, for the outline on its left and on its right:
//
//	()  a component's only cell     ((  its first
//	)(  one in the middle           ))  its last
//
// Brackets are stored from the low bit up, an opening one as 1.
type frontier struct {
	cells    uint64 // bit c is column c; above the columns are touched and a limb number
	brackets uint64
}

// The pairs of brackets, as two bits.
const (
	closeClose = 0b00
	openClose  = 0b01
	closeOpen  = 0b10
	openOpen   = 0b11
)

const (
	allColumns = 1<<MaxCells - 1
	touched    = 1 << MaxCells // the shape has a cell on the mirror
	limbShift  = MaxCells + 1
	evenBits   = 0x5555555555555555
)

func (f frontier) columns() uint64 { return f.cells & allColumns }
func (f frontier) limb() int       { return int(f.cells >> limbShift) }

// components counts the cells whose left bracket opens: each component's first.
func (f frontier) components() int { return bits.OnesCount64(f.brackets & evenBits) }

// disconnected stands for a shape that can never be connected.
var disconnected = frontier{brackets: math.MaxUint64}

// A change is what deciding one cell does to the cells of a frontier. The cell
// above and to its left retires. If the new cell is filled, it takes that one's
// place and joins the one above and to its right.
type change struct {
	before      uint64 // the columns before left
	left, right uint64 // right is 0 if the cell stays empty
	adds        uint64 // 0 if the cell stays empty
}

// findSuccessorsGo finds the successor of each frontier.
func findSuccessorsGo(successors, frontiers []frontier, c *change) {
	for i, f := range frontiers {
		filled, hasLeft, hasRight := c.adds != 0, f.cells&c.left != 0, f.cells&c.right != 0
		at := uint(2*bits.OnesCount64(f.cells&c.before) + oneIf(hasRight))
		next := frontier{f.cells&^c.left | c.adds, f.brackets}
		if hasLeft && (hasRight || !filled) {
			next.brackets = splice(f.brackets, at)
			if !filled && f.brackets>>(at%64)&3 == openClose {
				next = disconnected // the retiring cell was the last of its component
			}
		}
		if filled && (hasRight || !hasLeft) {
			next.brackets = insert(next.brackets, at)
		}
		successors[i] = next
	}
}

// insert puts "()" before bracket number at.
func insert(brackets uint64, at uint) uint64 {
	below := uint64(1)<<(at%64) - 1
	return brackets&below | openClose<<(at%64) | brackets&^below<<2
}

// splice ties together the outlines that end in brackets at and at+1, and
// removes both. Their partners become each other's, so if the two faced the
// same way, the nearer partner turns round.
func splice(brackets uint64, at uint) uint64 {
	below := uint64(1)<<(at%64) - 1
	rest := brackets&below | brackets>>2&^below
	switch brackets >> (at % 64) & 3 {
	case openOpen:
		for depth := uint64(1); ; at++ {
			if depth += rest>>(at%64)&1*2 - 1; depth == 0 {
				return rest ^ 1<<(at%64)
			}
		}
	case closeClose:
		for depth := uint64(1); ; {
			at--
			if depth -= rest>>(at%64)&1*2 - 1; depth == 0 {
				return rest ^ 1<<(at%64)
			}
		}
	}
	return rest
}

// mirror returns the frontier as seen from the other side of the strip.
func (f frontier) mirror(width int) frontier {
	columns := f.columns()
	return frontier{
		cells:    f.cells ^ columns | reverse(columns, width),
		brackets: reverse(^f.brackets, 2*bits.OnesCount64(columns)),
	}
}

// reverse returns the low n bits of x in reverse order.
func reverse(x uint64, n int) uint64 { return bits.Reverse64(x) >> uint(64-n) }

func (f frontier) less(g frontier) bool {
	return f.cells < g.cells || f.cells == g.cells && f.brackets < g.brackets
}

const cellsFactor, bracketsFactor = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F

func (f frontier) hash() uint64 { return f.cells*cellsFactor + f.brackets*bracketsFactor }
