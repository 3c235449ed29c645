package store

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/quern-tui/quern/engine"
)

// listBatches returns the batch files in a directory, by ID, and the markers of jobs of format 1.
func (s *Store) listBatches(dir string) (spans []span, formatOneIDs []engine.ID, err error) {
	names, err := readNames(s.path(dir))
	for _, name := range names {
		ids, isBatch := strings.CutSuffix(name, batchSuffix)
		first, last, _ := strings.Cut(ids, "-")
		switch found := (span{parseID(first), parseID(last)}); {
		case isBatch && found.first > 0 && found.last >= found.first && found.size() <= MaxBatch:
			spans = append(spans, found)
		case parseID(name) > 0:
			formatOneIDs = append(formatOneIDs, parseID(name))
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	return spans, formatOneIDs, err
}

// A batchCache keeps the last few large batches, so that reading one job does not parse them all.
type batchCache struct {
	mu     sync.Mutex
	recent []*batch
}

// batchAt returns a batch that is yet to be refreshed.
func (s *Store) batchAt(ids span) *batch {
	const maxCached = 8
	if ids.size() == 1 {
		return &batch{span: ids, store: s}
	}
	c := &s.batches
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.recent, func(b *batch) bool { return b.span == ids }); i >= 0 {
		return c.recent[i]
	}
	b := &batch{span: ids, store: s}
	c.recent = slices.Insert(c.recent[:min(len(c.recent), maxCached-1)], 0, b)
	return b
}

// findBatch returns the batch that has a job, up to date, or nil if there is none.
func (s *Store) findBatch(id engine.ID) (*batch, error) {
	candidates := []span{{id, id}}
	s.batches.mu.Lock()
	for _, b := range s.batches.recent {
		if b.contains(id) {
			candidates = slices.Insert(candidates, 0, b.span)
		}
	}
	s.batches.mu.Unlock()

	// A batch only ever moves from the one directory to the other, so this order cannot miss it.
	for dirs := []string{unfinishedDir, finishedDir}; ; dirs = dirs[1:] {
		for _, ids := range candidates {
			if !ids.contains(id) {
				continue
			}
			b := s.batchAt(ids)
			if err := b.refresh(); !errors.Is(err, fs.ErrNotExist) {
				return b, err
			}
		}
		if len(dirs) == 0 {
			return nil, nil
		}
		var err error
		if candidates, _, err = s.listBatches(dirs[0]); err != nil {
			return nil, err
		}
	}
}
