package polyominoes

import (
	"cmp"
	"fmt"
	"io"
	"math/big"
	"slices"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/quarter"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/sweep"
)

// quarterTurn is the one symmetry that is not swept. It has a single term.
const quarterTurn sweep.Symmetry = "quarter-turn"

// A term is the unit of counting: one part of the number of fixed polyominoes
// that a symmetry leaves unchanged. [sweep.Strip] defines it.
type term struct {
	Symmetry sweep.Symmetry `json:"symmetry"`
	Cells    int            `json:"cells"`
	Width    int            `json:"width,omitempty"`
	Parity   int            `json:"parity,omitempty"`
	// Above leaves out the sizes up to it, which another term has.
	Above int `json:"above,omitempty"`
}

func (t term) strip() sweep.Strip {
	return sweep.Strip{Symmetry: t.Symmetry, Cells: t.Cells, Width: t.Width, Parity: t.Parity}
}

// A solved term has its value for each size from 0 to Cells.
type solved struct {
	term
	Counts []*big.Int `json:"counts"`
}

// terms returns all terms for sizes up to n, in the order that completes the
// sizes one by one. A term with a width is zero for all smaller sizes. The others
// are solved twice: up to n/2, which takes no time, so that the small sizes need
// not wait, and then for the rest.
func terms(n int) (all []term) {
	early := n / 2
	for width := 1; width <= n; width++ {
		if width == 1 || width == early+1 {
			cells := n
			if width <= early {
				cells = early
			}
			all = append(all,
				term{quarterTurn, cells, 0, 0, width - 1}, term{sweep.Axis, cells, 0, 0, width - 1},
				term{sweep.Diagonal, cells, 0, 0, width - 1}, term{sweep.Diagonal, cells, 0, 1, width - 1})
		}
		for _, symmetry := range []sweep.Symmetry{sweep.HalfTurn, sweep.Identity} {
			for parity := range 1 + width%2 {
				all = append(all, term{symmetry, n, width, parity, 0})
			}
		}
	}
	return all
}

// completes reports whether t is the last of the terms that the size t.Width needs.
func (t term) completes() bool { return t.Symmetry == sweep.Identity && t.Parity == t.Width%2 }

func (t term) check() error {
	if t.Cells > sweep.MaxCells || !slices.ContainsFunc(terms(t.Cells), func(real term) bool { return real.strip() == t.strip() }) {
		return fmt.Errorf("there is no %q term of width %d and parity %d for %d cells", t.Symmetry, t.Width, t.Parity, t.Cells)
	}
	return nil
}

func (t term) cost() float64 {
	if t.Symmetry == quarterTurn {
		return quarter.Cost(t.Cells)
	}
	return t.strip().Cost()
}

// termKernel returns the kernel that solves a term in the memory that pool gives it.
func termKernel(pool func() *sweep.Pool) engine.Kernel[term, solved] {
	return engine.Kernel[term, solved]{
		Name:    "polyominoes",
		Version: 1,
		Check:   term.check,
		Memory: func(t term) uint64 {
			// What the unit before left behind may not be collected yet.
			strip, core := sweep.Memory(t.Cells)
			return 2 * (strip + core)
		},
		Compute: func(w *engine.Worker, t term, _ engine.Emit[term, solved]) (solved, error) {
			counts, err := t.solve(w, pool(), runResumably)
			return solved{t, counts}, err
		},
	}
}

func newPool() *sweep.Pool { return new(sweep.Pool) }

// solve returns the term's value for each size, leaving any sweep to run.
func (t term) solve(w *engine.Worker, pool *sweep.Pool, run func(*engine.Worker, *sweep.Sweep, sweep.Parallel) error) ([]*big.Int, error) {
	if t.Symmetry == quarterTurn {
		return quarter.Count(t.Cells, w.Yield)
	}
	s := sweep.New(t.strip(), pool)
	if err := run(w, s, t.parallel(w)); err != nil {
		return nil, err
	}
	return s.Counts(), nil
}

// runResumably finishes a sweep as a unit, with progress and checkpoints.
func runResumably(w *engine.Worker, s *sweep.Sweep, parallel sweep.Parallel) error {
	if _, err := w.Resume(sweep.Version, func(r io.Reader) error { return s.Load(r, w.Yield) }); err != nil {
		return err
	}
	for {
		done, err := s.Advance(parallel, w.Progress)
		if done {
			return nil
		}
		// A sweep that was stopped is whole too, and offering it loses nothing.
		if err := cmp.Or(err, w.Offer(sweep.Version, s.Save)); err != nil {
			return err
		}
	}
}

// solveAll solves all terms for sizes up to n, with no progress or checkpoints.
func solveAll(w *engine.Worker, n int) (t totals, err error) {
	pool := newPool()
	for _, term := range terms(n) {
		counts, err := term.solve(w, pool, runToEnd)
		if err != nil {
			return t, err
		}
		if _, err := t.add(solved{term, counts}); err != nil {
			return t, err
		}
	}
	return t, nil
}

func runToEnd(_ *engine.Worker, s *sweep.Sweep, parallel sweep.Parallel) (err error) {
	for done := false; !done && err == nil; {
		done, err = s.Advance(parallel, func(float64) {})
	}
	return err
}

// parallel returns the way to sweep the term's buckets. A short term stays on one
// core: its phases are too brief to share, and other terms keep the rest busy.
func (t term) parallel(w *engine.Worker) sweep.Parallel {
	const shortSeconds = 0.25
	if t.cost() < shortSeconds {
		return func(n int, do func(i int, yield func() error) error) (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = do(i, w.Yield)
			}
			return err
		}
	}
	return func(n int, do func(i int, yield func() error) error) error {
		return w.Parallel(n, func(w *engine.Worker, _, i int) error { return do(i, w.Yield) })
	}
}
