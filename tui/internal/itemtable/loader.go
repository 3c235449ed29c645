package itemtable

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine/items"
)

const (
	// maxFailures is the most that stand above the table.
	maxFailures = 8
	// After sorting a running job's items, the loader waits this many times as long before it sorts again.
	sortPauseFactor = 9
)

// A loader reads a job's items. Only commands call it, so a slow disk or a long sort holds up no key.
// It keeps no file open between calls.
type loader struct {
	dir string

	mu      sync.Mutex
	results *items.Results

	sorted   query
	indexes  []int32 // nil while the table is all the items in their own order
	outdated bool
	nextSort time.Time
}

// A request asks for some rows of the table.
type request struct {
	query
	alive bool
	// The rows wanted are those within prefetchRows of place, or of the item follow if that has moved.
	place  int
	follow int // an item's index, or -1
}

// A page is the answer.
type page struct {
	query
	columns  []column
	count    int // of the table's rows
	first    int // the place of rows[0]
	rows     []row
	moved    int // how many rows the followed item has moved
	failures []row
	failed   int
}

func (l *loader) load(ctx context.Context, want request) (p page, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.results == nil {
		if l.results, err = items.OpenResults(l.dir); err != nil {
			return p, err
		}
	}
	defer l.results.Close()
	changed, err := l.results.Refresh(want.alive)
	if err != nil {
		return p, err
	}
	p = page{query: want.query, columns: columnsOf(l.results), count: l.results.Len()}
	l.outdated = l.outdated || changed
	if err := l.sort(ctx, want, p.columns); err != nil {
		return p, err
	}

	place := want.place
	if l.indexes != nil {
		p.count = len(l.indexes)
		if i := slices.Index(l.indexes, int32(want.follow)); i >= 0 {
			place, p.moved = i, i-want.place
		}
	}
	place = min(place, p.count-1)
	p.first = max(place-prefetchRows, 0)
	p.rows = make([]row, max(min(place+prefetchRows+1, p.count)-p.first, 0))
	for i := range p.rows {
		index := p.first + i
		if l.indexes != nil {
			index = int(l.indexes[index])
		}
		if err := l.read(&p.rows[i], index); err != nil {
			return p, err
		}
	}
	p.failures, p.failed, err = l.failures()
	return p, err
}

func (l *loader) sort(ctx context.Context, want request, columns []column) error {
	if want.query == (query{sortBy: numberColumn}) {
		l.sorted, l.indexes = want.query, nil
		return nil
	}
	began := time.Now()
	if want.query == l.sorted && (!l.outdated || want.hasFixedOrder() || want.alive && began.Before(l.nextSort)) {
		return nil
	}
	indexes, err := l.order(ctx, want.query, columns)
	if err == nil {
		l.sorted, l.indexes, l.outdated, l.nextSort = want.query, indexes, false, time.Now().Add(sortPauseFactor*time.Since(began))
	}
	return err
}

// failures returns the first few, and how many there are.
func (l *loader) failures() (first []row, count int, err error) {
	for index := 0; index < l.results.Len() && err == nil; index++ {
		if l.results.State(index) != items.Failed {
			continue
		}
		if count++; count <= maxFailures {
			first = append(first, row{})
			err = l.read(&first[count-1], index)
		}
	}
	return first, count, err
}

func (l *loader) read(r *row, index int) (err error) {
	if r.inputs, err = l.results.At(index); err == nil {
		r.Outcome, err = l.results.Outcome(index)
	}
	return err
}
