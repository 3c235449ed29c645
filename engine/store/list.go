package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/internal/bytejson"
)

// All returns every job, oldest first.
func (s *Store) All() ([]*Job, error) {
	spans, _, err := s.listBatches(unfinishedDir)
	finished, _, finishedErr := s.listBatches(finishedDir)
	folders, foldersErr := readNames(s.path(jobsDir))
	if err := cmp.Or(err, finishedErr, foldersErr); err != nil {
		return nil, fmt.Errorf("listing jobs: %w", err)
	}
	spans = append(spans, finished...)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	spans = slices.Compact(spans)

	var unbatched []engine.ID
	for _, name := range folders {
		id := parseID(name)
		i, _ := slices.BinarySearchFunc(spans, id, func(s span, id engine.ID) int { return cmp.Compare(s.last, id) })
		if id > 0 && (i == len(spans) || !spans[i].contains(id)) {
			unbatched = append(unbatched, id)
		}
	}
	return s.list(spans, unbatched, func(batchJob) bool { return true })
}

// Unfinished is All without the jobs that are done, and spends no time on those.
// If line is not empty, it may also leave out jobs that have another line.
func (s *Store) Unfinished(line string) ([]*Job, error) {
	spans, formatOneIDs, err := s.listBatches(unfinishedDir)
	if err != nil {
		return nil, fmt.Errorf("listing jobs: %w", err)
	}
	encoded, _ := bytejson.Marshal(line)
	jobs, err := s.list(spans, formatOneIDs, func(job batchJob) bool {
		return !job.done && (line == "" || bytes.Contains(job.submitted, encoded))
	})
	jobs = slices.DeleteFunc(jobs, func(job *Job) bool { return job.State == engine.Done })
	if line == "" && err == nil {
		s.finishDoneBatches(spans, jobs)
	}
	return jobs, err
}

// SubmittedWith returns a job and those that were submitted with it, or none if they cannot be read.
func (s *Store) SubmittedWith(id engine.ID) []*Job {
	b, _ := s.findBatch(id)
	if b == nil {
		return nil
	}
	jobs, _ := s.list([]span{b.span}, nil, func(batchJob) bool { return true })
	return jobs
}

// list reads the wanted jobs of some batches, and some jobs that have none.
func (s *Store) list(spans []span, unbatched []engine.ID, wanted func(batchJob) bool) ([]*Job, error) {
	const jobsPerTask = 512
	scan := s.newScan()
	var mu sync.Mutex
	var jobs []*Job
	load := func(ids span, b *batch) {
		for id := ids.first; id <= ids.last; id++ {
			if b != nil {
				if entry, _ := b.job(id); !wanted(entry) {
					continue
				}
			}
			if job, err := scan.load(id, b); err == nil {
				mu.Lock()
				jobs = append(jobs, job)
				mu.Unlock()
			} else if b == nil {
				s.removeAbandoned(id)
			}
		}
	}

	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, ids := range spans {
		b := s.batchAt(ids)
		open := sync.OnceValue(b.refresh)
		for first := ids.first; first <= ids.last; first += jobsPerTask {
			readers.Go(func() error {
				err := open()
				if err == nil {
					load(span{first, min(first+jobsPerTask-1, ids.last)}, b)
				} else if !errors.Is(err, fs.ErrNotExist) {
					return fmt.Errorf("listing jobs: %w", err)
				}
				return nil
			})
		}
	}
	for _, id := range unbatched {
		readers.Go(func() error { load(span{id, id}, nil); return nil })
	}
	err := readers.Wait()
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
	return jobs, err
}

// finishDoneBatches finishes each batch that has no unfinished job. A crash may have kept its process from doing so.
func (s *Store) finishDoneBatches(spans []span, unfinished []*Job) {
	for _, ids := range spans {
		i, _ := slices.BinarySearchFunc(unfinished, ids.first, func(job *Job, id engine.ID) int { return cmp.Compare(job.ID, id) })
		if i == len(unfinished) || unfinished[i].ID > ids.last {
			s.finishIfDone(ids)
		}
	}
}

// finishIfDone finishes a batch whose jobs are all done or deleted.
func (s *Store) finishIfDone(ids span) {
	b, scan := s.batchAt(ids), s.newScan()
	if b.refresh() != nil {
		return
	}
	for id := ids.first; id <= ids.last; id++ {
		if entry, _ := b.job(id); !entry.done {
			if job, err := scan.load(id, b); err == nil && job.State != engine.Done {
				return
			}
		}
	}
	b.finish()
}

// abandonedAge is how long the files of a job that was never stored are kept.
const abandonedAge = 7 * 24 * time.Hour

// removeAbandoned deletes what a process left of a job when it died before the first save.
func (s *Store) removeAbandoned(id engine.ID) {
	info, err := os.Stat(s.jobPath(id))
	if errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(info.ModTime()) > abandonedAge {
		if _, err := s.Get(id); errors.Is(err, ErrNotFound) && s.formatOneHolder(id) == nil {
			_ = errors.Join(os.RemoveAll(s.jobPath(id)), os.RemoveAll(s.formatOneMarker(id))) // the next listing tries again
		}
	}
}

// MayHaveName returns false only if name could be read as an ID or a range, and no job has
// ever had it. It saves reading the history for each ID that a user gives.
func (s *Store) MayHaveName(name string) bool {
	return !isNumeric(name) || exists(s.path(numericDir, name)) || !exists(s.path(counterDir)) || exists(s.path(formatOneSockets))
}

func isNumeric(name string) bool {
	return name != "" && len(name) < 64 && strings.Trim(name, "0123456789-") == ""
}
