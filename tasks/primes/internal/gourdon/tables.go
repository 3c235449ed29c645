package gourdon

import (
	"math"
	"slices"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// A list is ascending numbers coprime to sieve.Span, with a table to find them by.
type list struct {
	table
	values []uint32
	// least holds the smallest prime factor of each value, in a list of composites.
	least []uint16
}

// find returns the indexes that bound the values in an interval.
func (l *list) find(a interval) (i, j uint64) {
	if a.empty() {
		return 0, 0
	}
	return l.rank(a.above), l.rank(a.upTo)
}

func (l *list) in(a interval) []uint32 {
	i, j := l.find(a)
	return l.values[i:j]
}

// The composite m fall into classes of one sign. Most p can pass over all but the first.
const (
	balanced = iota // two factors, both above ∛z
	even            // any other even number of factors
	odd
	classes
)

// mobius is μ(m) in a class.
func mobius(class int) int64 {
	if class == odd {
		return -1
	}
	return 1
}

// Tables hold every m of the formulas with some y and z. Counters can share them.
type Tables struct {
	kernel *kernel
	// small holds the primes from 7 to y.
	small      list
	composites [classes]list
	// sieving speeds up the counters' sieves. It alone changes once the tables are built.
	sieving *sieve.Table
}

// unlisted primes, 2, 3 and 5, have no place in a bitmap.
const unlisted = 3

// pi is π(n), for n from 5 to y.
func (t *Tables) pi(n uint64) uint64 { return t.small.rank(n) + unlisted }

// Memory estimates the bytes that a formula's tables take, with some counters at work.
func (f Formula) Memory(counters int) uint64 {
	perCounter := 1<<20 + sieve.Compact.Memory(0, f.X/f.Y) + sieve.Compact.Memory(0, sieve.Sqrt(f.X))
	return f.Y/3 + f.Z*4/5 + sieve.TableMemory(0, f.X/f.Y) + uint64(counters)*perCounter
}

// NewTables builds the tables of a formula, whatever its x. It yields like [Counter.Sum].
func NewTables(f Formula, yield func() error) (*Tables, error) {
	return newTables(f, kernels()[0], yield)
}

func newTables(f Formula, k *kernel, yield func() error) (*Tables, error) {
	t := &Tables{kernel: k, sieving: new(sieve.Table)}
	if err := t.listPrimes(f.Y, yield); err != nil {
		return nil, err
	}
	if err := t.listComposites(f.Z, yield); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Tables) listPrimes(y uint64, yield func() error) error {
	l := &t.small
	l.reset(0, int(y/sieve.Span+1))
	l.values = make([]uint32, 0, int(float64(y)/(math.Log(float64(y))-1.2))+spareDivisors)
	batch := make([]uint32, batchSize+spareDivisors)
	err := new(sieve.Sieve).Range(7, y, yield, func(g sieve.Segment) error {
		copy(l.bitmap[g.First/sieve.Span:], g.Bitmap())
		for part := range g.Chunks(batchSize / 8) {
			l.values = append(l.values, part.Offsets(batch, 0)...)
			if err := yield(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	l.bitmap[0] &^= 1 // 1 is no prime, and was outside the range
	l.values = slices.Grow(l.values, spareDivisors)
	return t.countList(l, yield)
}

// countList fills in the counts of a list, a part at a time.
func (t *Tables) countList(l *list, yield func() error) error {
	counts, before := l.counts, uint32(0)
	for part := range slices.Chunk(l.bitmap, maxTableBytes) {
		words := len(part) / 8
		t.kernel.accumulate(counts[:words], part)
		for i := range words {
			counts[i] += before
		}
		counts, before = counts[words:], counts[words-1]
		if err := yield(); err != nil {
			return err
		}
	}
	return nil
}

// listComposites goes over them twice: to mark them, and then to put each at its rank.
func (t *Tables) listComposites(z uint64, yield func() error) error {
	for class := range t.composites {
		t.composites[class].reset(0, int(z/sieve.Span+1))
		if err := yield(); err != nil {
			return err
		}
	}
	walk := products{Tables: t, z: z, yield: yield}
	walk.visit = func(l *list, _, m uint64, last []uint32) {
		for _, q := range last {
			bit := sieve.BitOf(m * uint64(q))
			l.bitmap[bit/8] |= 1 << (bit % 8)
		}
	}
	if err := walk.all(); err != nil {
		return err
	}
	for class := range t.composites {
		l := &t.composites[class]
		if err := t.countList(l, yield); err != nil {
			return err
		}
		n := l.total()
		l.values, l.least = make([]uint32, n, n+spareDivisors), make([]uint16, n, n+spareDivisors)
	}
	walk.visit = func(l *list, least, m uint64, last []uint32) {
		for _, q := range last {
			i := l.before(sieve.BitOf(m * uint64(q)))
			l.values[i], l.least[i] = uint32(m)*q, uint16(least)
		}
	}
	return walk.all()
}

const (
	// productBatch is how many are visited between yields. Each may touch a fresh page of memory.
	productBatch = 256
	// productWindow numbers are walked at once, so that their part of the lists stays in the cache.
	productWindow = 4 << 20
)

// products walks over the composite m.
type products struct {
	*Tables
	z      uint64
	window interval
	yield  func() error
	// visit is given m times each of last, their list, and their least factor.
	visit func(l *list, least, m uint64, last []uint32)
}

func (w *products) all() error {
	for above := uint64(0); above < w.z; above += productWindow {
		w.window = interval{above, min(above+productWindow, w.z)}
		if err := w.extend(0, 0, 1, w.small.rank(firstPrime-1)); err != nil {
			return err
		}
	}
	return nil
}

// extend visits the products in the window of m with two or more primes, from the given index of small on.
func (w *products) extend(factors int, least, m, from uint64) error {
	for i := from; i < uint64(len(w.small.values)); i++ {
		p := uint64(w.small.values[i])
		if m*p*p >= w.window.upTo {
			break
		}
		if factors == 0 {
			least = p
		}
		class := even + factors%2
		if least*least*least > w.z {
			class = balanced
		}
		last := w.small.in(interval{max(p, w.window.above/(m*p)), w.window.upTo / (m * p)})
		for batch := range slices.Chunk(last, productBatch) {
			w.visit(&w.composites[class], least, m*p, batch)
			if err := w.yield(); err != nil {
				return err
			}
		}
		if err := w.extend(factors+1, least, m*p, i+1); err != nil {
			return err
		}
	}
	return nil
}
