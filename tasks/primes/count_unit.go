package primes

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/internal/freelist"
	"github.com/quern-tui/quern/tasks/primes/internal/gourdon"
)

// A countUnit is either a range to sieve or a slice of the formula. Stored jobs
// depend on these names, and on those of countPiece.
type countUnit struct {
	Range *unit          `json:"range,omitempty"`
	Slice *gourdon.Slice `json:"slice,omitempty"`
}

type countPiece struct {
	// Sieved is the number of primes in a range.
	Sieved uint64 `json:"sieved,omitempty"`
	// Sums are those of a slice. Completes is its x, if it is the last.
	Sums      gourdon.Sums `json:"sums,omitzero"`
	Completes uint64       `json:"completes,omitempty"`
}

func (u countUnit) check() error {
	switch {
	case (u.Range == nil) == (u.Slice == nil):
		return errors.New("a unit must hold either a range or a slice")
	case u.Range != nil:
		return u.Range.check()
	}
	return u.Slice.Check()
}

func (u countUnit) memory() uint64 {
	if u.Range != nil {
		return u.Range.memory()
	}
	return u.Slice.Memory(1)
}

// countKernel computes the units of a count, on this machine or another.
func countKernel() engine.Kernel[countUnit, countPiece] {
	sieveRange, caches, counters := tallyKernel().Compute, new(tableCaches), new(freelist.List[gourdon.Counter])
	return engine.Kernel[countUnit, countPiece]{
		Name:    "primes-count",
		Version: 1,
		Check:   countUnit.check,
		Memory:  countUnit.memory,
		Compute: func(w *engine.Worker, u countUnit, emit engine.Emit[countUnit, countPiece]) (countPiece, error) {
			if u.Slice != nil {
				counter := counters.Get()
				defer counters.Put(counter)
				return caches.get(u.Slice.TablesKey()).sum(w, counter, *u.Slice)
			}
			last, err := sieveRange(w, *u.Range, func(piece findings, rest unit) error {
				return emit(countPiece{Sieved: piece.Count}, countUnit{Range: &rest})
			})
			return countPiece{Sieved: last.Count}, err
		},
	}
}

// A tableCache holds the tables that some slices share.
type tableCache struct {
	building chan struct{} // full while a lane builds the tables
	tables   atomic.Pointer[gourdon.Tables]
}

func (cache *tableCache) sum(w *engine.Worker, counter *gourdon.Counter, slice gourdon.Slice) (piece countPiece, err error) {
	tables, err := cache.tablesOf(w, slice.Formula)
	if err != nil {
		return piece, err
	}
	if slice.End == 1 {
		piece.Completes = slice.X
	}
	counter.Progress = w.Progress
	piece.Sums, err = counter.Sum(slice, tables, w.Yield)
	runtime.KeepAlive(cache) // or the next slice might build a second set
	return piece, err
}

// tablesOf builds the tables, or waits without a slot for the lane that does.
// If that one is stopped, the next takes over.
func (cache *tableCache) tablesOf(w *engine.Worker, f gourdon.Formula) (*gourdon.Tables, error) {
	if tables := cache.tables.Load(); tables != nil {
		return tables, nil
	}
	err := w.Idle(func(ctx context.Context) error {
		select {
		case cache.building <- struct{}{}:
			return nil
		case <-ctx.Done():
			return engine.ErrStopped
		}
	})
	if err != nil {
		return nil, err
	}
	defer func() { <-cache.building }()
	tables := cache.tables.Load()
	if tables == nil {
		tables, err = gourdon.NewTables(f, w.Yield)
		cache.tables.Store(tables)
	}
	return tables, err
}

// tableCaches hands out one for each key. The garbage collector frees any that no unit is using.
type tableCaches struct {
	mu   sync.Mutex
	open map[gourdon.Formula]weak.Pointer[tableCache]
}

func (all *tableCaches) get(key gourdon.Formula) *tableCache {
	all.mu.Lock()
	defer all.mu.Unlock()
	if cache := all.open[key].Value(); cache != nil {
		return cache
	}
	if all.open == nil {
		all.open = map[gourdon.Formula]weak.Pointer[tableCache]{}
	}
	maps.DeleteFunc(all.open, func(_ gourdon.Formula, p weak.Pointer[tableCache]) bool { return p.Value() == nil })
	cache := &tableCache{building: make(chan struct{}, 1)}
	all.open[key] = weak.Make(cache)
	return cache
}
