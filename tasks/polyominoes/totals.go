package polyominoes

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/quern-tui/quern/tasks/polyominoes/internal/shapes"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/sweep"
)

// totals are the sums of the terms solved so far.
type totals struct {
	// Unchanged holds, by size, the fixed polyominoes that each symmetry leaves unchanged.
	Unchanged map[sweep.Symmetry][]*big.Int `json:"unchanged,omitempty"`
	// Final is the largest size that has all its terms.
	Final int `json:"final"`
}

// add adds the next term, and reports whether that made another size final.
func (t *totals) add(s solved) (final bool, err error) {
	if len(s.Counts) != s.Cells+1 || slices.Contains(s.Counts, nil) {
		return false, fmt.Errorf("the %s term of width %d lacks a count for each size up to %d", s.Symmetry, s.Width, s.Cells)
	}
	if t.Unchanged == nil {
		t.Unchanged = map[sweep.Symmetry][]*big.Int{}
	}
	sums := t.Unchanged[s.Symmetry]
	for size, count := range s.Counts {
		if size == len(sums) {
			sums = append(sums, new(big.Int))
		}
		if size > s.Above {
			sums[size].Add(sums[size], count)
		}
	}
	t.Unchanged[s.Symmetry] = sums
	if s.completes() {
		t.Final = s.Width
	}
	return s.completes(), nil
}

// counts are the numbers of polyominoes of one size.
type counts struct {
	cells                 int
	free, oneSided, fixed *big.Int
}

// counts applies Burnside's lemma to a final size: a group of symmetries has as
// many classes of shapes as its members leave shapes unchanged, on average.
func (t *totals) counts(size int) (counts, error) {
	of := func(symmetry sweep.Symmetry) *big.Int { return t.Unchanged[symmetry][size] }
	turns := sum(of(sweep.Identity), of(sweep.HalfTurn), of(quarterTurn), of(quarterTurn))
	mirrors := sum(of(sweep.Axis), of(sweep.Diagonal))
	if size%2 == 0 {
		// A mirror between two lines of cells has any polyomino on one side.
		mirrors.Add(mirrors, t.Unchanged[sweep.Identity][size/2])
	}
	oneSided, oddTurns := new(big.Int).QuoRem(turns, big.NewInt(4), new(big.Int))
	free, oddAll := new(big.Int).QuoRem(sum(turns, mirrors, mirrors), big.NewInt(8), new(big.Int))
	if oddTurns.Sign() != 0 || oddAll.Sign() != 0 {
		return counts{}, fmt.Errorf("the symmetries of size %d do not add up to a whole number of shapes, so a term is wrong; run the job again from the start", size)
	}
	return counts{size, free, oneSided, of(sweep.Identity)}, nil
}

func sum(terms ...*big.Int) *big.Int {
	total := new(big.Int)
	for _, t := range terms {
		total.Add(total, t)
	}
	return total
}

func (c counts) of(kind shapes.Kind) *big.Int {
	switch kind {
	case shapes.Free:
		return c.free
	case shapes.OneSided:
		return c.oneSided
	}
	return c.fixed
}

// roughCount is the asymptotic number of shapes, which is a little too high for
// all but the smallest sizes. It only sizes columns and files.
func roughCount(cells int, kind shapes.Kind) float64 {
	fixed := 0.3169 * math.Pow(4.0626, float64(cells)) / float64(cells)
	switch kind {
	case shapes.Free:
		return fixed / 8
	case shapes.OneSided:
		return fixed / 4
	}
	return fixed
}
