package sweep

import "math"

// The models in this file are fitted to measurements. They steer progress and
// the memory budget, and have no bearing on any count.

// A costModel models the logarithm of a strip's time as a hyperbola in its width.
// Narrow strips have few frontiers, and wide ones leave few cells to spare.
type costModel struct {
	height, growth float64 // of the top: at 40 cells, and for each further one
	centre, drift  float64 // the width of the top: at 0 cells, and for each further one
	steepness      float64 // of both sides
	tilt           float64
	roundness      float64
}

func (r costModel) at(cells, width float64) float64 {
	off, round := width-r.centre-r.drift*cells, r.roundness*math.Sqrt(cells/40)
	return math.Exp(r.height + r.growth*(cells-40) + round - math.Hypot(round, r.steepness*off) + r.tilt*off)
}

// Cost estimates the time that the strip takes, in seconds of one fast core.
func (s Strip) Cost() float64 {
	const overhead = 1e-4
	n, width := float64(s.Cells), float64(s.Width)
	share := 1 - 0.43*float64(s.Width%2) // merging mirror images saves this much
	switch s.Symmetry {
	case Identity:
		return overhead + share*costModel{0.86, 0.366, 3.2, 0.491, 0.686, 0.112, 2.38}.at(n, width)
	case HalfTurn:
		return overhead + share*costModel{-1.86, 0.296, 3.19, 0.424, 0.47, 0.126, 1.33}.at(n, width)
	case Axis:
		return overhead + 1.06*math.Pow(1.45, n-40)
	}
	return overhead + 0.09*math.Pow(1.37, n-40)
}

// progress estimates the part of a strip's time that it takes to sweep the given
// part of a phase, and all before it.
func (p phase) progress(part float64) float64 {
	rows := float64(p.number-1) + (float64(p.index)+part)/float64(p.phases())
	// The first rows have few nodes. Then a mirror's nodes soon die out, and the
	// others stay level until the last rows.
	switch p.Symmetry {
	case Identity:
		return min(max(rows-3.3, 0)/max(float64(p.Width)-2.3, 1), 1)
	case HalfTurn:
		return min(max(rows-2, 0)/float64(max(p.Width/2-1, 1)), 1)
	}
	return 1 - math.Exp(-max(rows-2, 0)/2.4)
}

// Memory estimates the most bytes that any strip for n cells holds, and the
// bytes that each core works in besides.
func Memory(n int) (strip, core uint64) {
	return uint64(1e6 + 35e6*math.Pow(1.41, float64(n-40))), uint64(1e6 + 14e6*math.Pow(1.28, float64(n-40)))
}
