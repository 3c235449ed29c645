package sweep

import (
	"math/big"
	"sync"
)

// phaseSteps is the most steps that a bucket takes between two stores.
const phaseSteps = 6

// A phase is a run of steps within one row, counted from 0.
type phase struct {
	row
	index int
}

func (r row) phases() int { return (r.steps() + phaseSteps - 1) / phaseSteps }

// span returns the columns of the phase's first and last steps.
func (p phase) span() (first, last int) {
	column := func(index int) int { return p.firstColumn() + 2*(index*p.steps()/p.phases()) }
	return column(p.index), column(p.index+1) - 2
}

// unchangedColumns returns the columns in which the phase neither fills nor retires a cell.
func (p phase) unchangedColumns() uint64 {
	first, last := p.span()
	changing := (uint64(2)<<last - 1) &^ (uint64(1)<<max(first-1, 0) - 1)
	return allColumns &^ changing
}

func (p phase) next() phase {
	if p.index+1 < p.phases() {
		return phase{p.row, p.index + 1}
	}
	return phase{row{p.Strip, p.number + 1}, 0}
}

// Parallel calls do for every i below n, perhaps concurrently, and returns the
// first error once no call is running. It hands do a function to call often,
// which returns an error if the work should stop.
type Parallel func(n int, do func(i int, yield func() error) error) error

// A Sweep counts the shapes of one strip. Its methods must not be called
// concurrently.
type Sweep struct {
	pool     *Pool
	limbBits uint
	phase    phase
	// A phase moves each bucket of waiting, as a whole, into swept and totals.
	waiting, swept *generation

	mu        sync.Mutex
	totals    []*big.Int // the strip's term so far, by size
	leftovers []leftover
}

// A leftover is the part of a swept bucket that a stop kept from being stored.
type leftover struct {
	layer layer
	first int
}

// New returns a sweep at the start of a strip.
func New(strip Strip, pool *Pool) *Sweep {
	s := &Sweep{pool: pool, limbBits: limbBits}
	s.begin(phase{row{strip, 1}, 0}, 1)
	s.waiting.store(&layer{[]frontier{{}}, []window{{to: 1}}, []uint64{1}}, 0, 1)
	for range strip.Cells + 1 {
		s.totals = append(s.totals, new(big.Int))
	}
	return s
}

// begin sets the sweep to a phase with no nodes yet, and room for about that many.
func (s *Sweep) begin(p phase, nodes int) {
	s.phase, s.waiting, s.swept = p, s.pool.newGeneration(p, nodes), s.pool.newGeneration(p.next(), nodes)
}

// Advance sweeps one phase, and reports whether that finished the strip. After
// an error from parallel the sweep is still whole: it can be saved or advanced.
// It calls progress, concurrently, with the part of the strip's time that is spent.
func (s *Sweep) Advance(parallel Parallel, progress func(float64)) (done bool, err error) {
	s.storeLeftovers()
	buckets := s.waiting.buckets
	err = parallel(len(buckets), func(i int, yield func() error) error {
		if buckets[i].nodes == 0 {
			return nil
		}
		progress(s.phase.progress(float64(i) / float64(len(buckets))))
		return s.sweepBucket(&buckets[i], yield)
	})
	if err != nil {
		return false, err
	}
	nodes := s.swept.nodes()
	s.phase = s.phase.next()
	s.pool.generations.Put(s.waiting)
	s.waiting, s.swept = s.swept, s.pool.newGeneration(s.phase.next(), nodes)
	return nodes == 0, nil
}

func (s *Sweep) sweepBucket(b *bucket, yield func() error) error {
	ws := s.pool.workspaces.Get()
	defer s.pool.workspaces.Put(ws)
	ws.current.reset()
	for block := b.blocks; block != nil; block = block.next {
		if err := yield(); err != nil {
			return err
		}
		ws.current.load(block.words[:block.used])
	}
	l, r := &ws.current, s.phase.row
	first, last := s.phase.span()
	for column := first; column <= last; column += 2 {
		if err := ws.step(r, column, s.limbBits, yield); err != nil {
			return err
		}
	}
	var found shapeCounts
	if s.phase.next().index == 0 {
		err := inBatches(0, len(l.windows), yield, func(first, end int) {
			found.collect(r, l, first, end)
			r.finish(l, first, end)
		})
		if err != nil {
			return err
		}
	}

	// From here on the bucket counts as swept.
	b.release(s.pool)
	stored := 0
	err := inBatches(0, len(l.windows), yield, func(first, end int) {
		s.swept.store(l, first, end)
		stored = end
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	found.addTo(s.totals, r.factor(), s.limbBits)
	if err != nil {
		s.leftovers, *l = append(s.leftovers, leftover{*l, stored}), layer{}
	}
	return err
}

func (s *Sweep) storeLeftovers() {
	for _, left := range s.leftovers {
		s.swept.store(&left.layer, left.first, len(left.layer.windows))
	}
	s.leftovers = nil
}

// Counts returns, once the sweep is done, the strip's term for each size from 0
// to its Cells.
func (s *Sweep) Counts() []*big.Int { return s.totals }
