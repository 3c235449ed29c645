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

// A Job is a job as it was last saved. One that was alive and has lost its
// process is interrupted. One that cannot be read is failed, and its Err says why.
type Job struct {
	engine.Status
	// Holder is nil unless a process holds the job, which may be this one.
	Holder *Holder
	// Queued is when the job was last given to a queue of this machine; else it is zero.
	Queued time.Time

	batch  *batch // nil for a job that format 1 began
	claim  claim
	record *record // set only by a scan that claims
}

// Held reports whether a process has the job, and its machine is not silent.
func (j *Job) Held() bool { return j.Holder != nil && !j.Holder.Silent() }

// A scan reads jobs, and looks each holder up once.
type scan struct {
	*Store
	claiming bool

	holdersMu sync.Mutex
	holders   map[string]lookup
}

type lookup struct {
	holder *Holder
	at     time.Time
}

func (s *Store) newScan() *scan { return &scan{Store: s, holders: map[string]lookup{}} }

// holder returns nil for a process that has ended. It also reports whether that
// is known only since the given time: what was read before may lack its last writes.
func (s *scan) holder(name string, since time.Time) (h *Holder, justEnded bool) {
	if name == "" || name == claimReleased {
		return nil, false
	}
	s.holdersMu.Lock()
	defer s.holdersMu.Unlock()
	found, known := s.holders[name]
	if !known {
		found.holder = s.findHolder(name)
		found.at = time.Now()
		s.holders[name] = found
	}
	return found.holder, found.holder == nil && found.at.After(since)
}

// Get returns one job. The error wraps [ErrNotFound] if there is none.
func (s *Store) Get(id engine.ID) (*Job, error) { return s.newScan().get(id) }

// Reader returns a quicker Get for reading many jobs at once. Those of one process share their Holder,
// and a batch is read once for a run of its jobs. It is for one goroutine.
func (s *Store) Reader() func(engine.ID) (*Job, error) {
	scan := s.newScan()
	var last *batch
	return func(id engine.ID) (*Job, error) {
		if last != nil && last.contains(id) && !exists(s.jobPath(id, lockFile)) {
			return scan.load(id, last)
		}
		job, err := scan.get(id)
		if err == nil {
			last = job.batch
		}
		return job, err
	}
}

func (s *scan) get(id engine.ID) (*Job, error) {
	var b *batch
	if !exists(s.jobPath(id, lockFile)) {
		var err error
		if b, err = s.findBatch(id); err != nil {
			return nil, err
		}
	}
	return s.load(id, b)
}

// load reads a job of a batch, or of none. The only error wraps ErrNotFound.
func (s *scan) load(id engine.ID, b *batch) (*Job, error) {
	readAt := time.Now()
	if b != nil {
		readAt = b.refreshedAt()
	}
	names, err := readNames(s.jobPath(id))
	job := &Job{batch: b, claim: s.readClaim(id, b, names)}
	if job.claim.holder == claimRemoved {
		return nil, fmt.Errorf("job %d: %w", id, ErrNotFound)
	}
	var holder *Holder
	var justEnded bool
	if b == nil || job.claim.number > 0 || !b.hasEnded(id) {
		holder, justEnded = s.holder(job.claim.holder, readAt)
	}
	if b == nil && job.claim.number == 0 {
		holder = s.formatOneHolder(id)
	}
	if justEnded {
		if b != nil && errors.Is(b.refresh(), fs.ErrNotExist) {
			return nil, fmt.Errorf("job %d: %w", id, ErrNotFound)
		}
		return s.load(id, b)
	}

	var r record
	if err == nil {
		r, err = s.readRecord(id, b, names, holder == nil)
	}
	if errors.Is(err, ErrNotFound) {
		return nil, err
	}
	if err != nil {
		job.Status = engine.Status{ID: id, Batch: id, Name: "unreadable", State: engine.Failed, Reason: err.Error(), Err: err}
		job.Holder = holder
		return job, nil
	}
	r.ID = id // so that a folder copied from another store is a job of this one
	job.Status, job.Queued = r.status(), job.claim.queued
	if s.claiming {
		job.record = &r
	}
	if released := r.ended() && r.Claim == job.claim.number && r.format != 1; !released && r.State != engine.Done {
		job.Holder = holder
	}
	job.settle(r.Claim < job.claim.number && job.claim.holder != claimReleased && r.State != engine.Done)
	return job, nil
}

// settle makes the job's state agree with its holder. unsaved says that it was claimed and has not been saved since.
func (j *Job) settle(unsaved bool) {
	h := j.Holder
	switch {
	case h != nil && h.Silent():
		j.Owner = engine.Owner{Host: h.Host, Remote: true}
		j.State, j.Reason = engine.Interrupted, fmt.Sprintf("%s has been silent since %s", h.Host, h.LastHeard.Format(time.DateTime))
	case h != nil:
		j.Owner = engine.Owner{Host: h.Host, PID: h.PID, Queue: h.Queue, Remote: h.Remote()}
		if unsaved {
			j.State, j.Reason, j.ExitCode, j.Blocked = engine.Waiting, "", 0, false
		}
	case j.State.Alive() || j.State == engine.Ready || unsaved:
		j.State, j.Reason, j.ExitCode = engine.Interrupted, "", 0
	}
}

// readRecord returns a job's newest sound record, given the names in its folder.
// Damaged ones are reported, and set aside if nobody holds the job.
func (s *Store) readRecord(id engine.ID, b *batch, names []string, unheld bool) (r record, err error) {
	var damage error
	if slices.Contains(names, recordFile) || slices.Contains(names, previousFile) {
		// The third try covers a save that renames between the first two.
		for _, name := range []string{recordFile, previousFile, recordFile} {
			file, err := os.ReadFile(s.jobPath(id, name))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return r, err
			}
			if r, err = decodeRecord(file); err == nil {
				return r, nil
			}
			if errors.Is(err, ErrNewerFormat) {
				return r, fmt.Errorf("job %d: %w", id, err)
			}
			damage = fmt.Errorf("job %d: its record is damaged: %w", id, err)
			if unheld {
				s.setAside(id, name, err)
			}
		}
	}
	switch {
	case damage != nil:
		return r, damage
	case slices.Contains(names, recordFile+damagedSuffix) || slices.Contains(names, previousFile+damagedSuffix):
		return r, fmt.Errorf("job %d: its records are damaged, and were set aside in %s", id, s.jobPath(id))
	case b == nil:
		return r, fmt.Errorf("job %d: %w", id, ErrNotFound)
	}
	return b.record(id)
}

// setAside keeps a damaged file under a name that is never read, and says so.
func (s *Store) setAside(id engine.ID, name string, cause error) {
	path := s.jobPath(id, name)
	outcome := "it is kept as " + name + damagedSuffix
	if err := os.Rename(path, path+damagedSuffix); err != nil {
		outcome = "it is ignored"
	}
	s.notice(fmt.Sprintf("job %d: %s is damaged (%v); %s, and the save before it is used if there is one", id, path, cause, outcome))
}

// MayHaveName reports whether a job may have a name that reads as an ID or a
// range. It spares reading the history for each ID that a user gives.
func (s *Store) MayHaveName(name string) bool {
	return !isNumeric(name) || exists(s.path(numericDir, name)) || !exists(s.path(counterDir)) || exists(s.path(formatOneSockets))
}

func isNumeric(name string) bool {
	return name != "" && len(name) < 64 && strings.Trim(name, "0123456789-") == ""
}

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

	var alone []engine.ID
	for _, name := range folders {
		id := parseID(name)
		i, _ := slices.BinarySearchFunc(spans, id, func(s span, id engine.ID) int { return cmp.Compare(s.last, id) })
		if id > 0 && (i == len(spans) || !spans[i].contains(id)) {
			alone = append(alone, id)
		}
	}
	return s.list(spans, alone, func(batchJob) bool { return true })
}

// Unfinished is All without the jobs that are done, and takes no time over
// those. Given a line, it may leave out the jobs that have another.
func (s *Store) Unfinished(line string) ([]*Job, error) {
	spans, markers, err := s.listBatches(unfinishedDir)
	if err != nil {
		return nil, fmt.Errorf("listing jobs: %w", err)
	}
	encoded, _ := bytejson.Marshal(line)
	jobs, err := s.list(spans, markers, func(job batchJob) bool {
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
func (s *Store) list(spans []span, alone []engine.ID, wanted func(batchJob) bool) ([]*Job, error) {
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
				s.sweep(id)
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
	for _, id := range alone {
		readers.Go(func() error { load(span{id, id}, nil); return nil })
	}
	err := readers.Wait()
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
	return jobs, err
}

// finishDoneBatches finishes the batches that have none of the unfinished jobs, as a crash may leave them.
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

// abandonedAge is how old the leavings of a job that was never stored must be to be swept.
const abandonedAge = 7 * 24 * time.Hour

// sweep removes a folder or a marker that has no job, if its process died before the first save.
func (s *Store) sweep(id engine.ID) {
	info, err := os.Stat(s.jobPath(id))
	if errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(info.ModTime()) > abandonedAge {
		if _, err := s.Get(id); errors.Is(err, ErrNotFound) && s.formatOneHolder(id) == nil {
			_ = errors.Join(os.RemoveAll(s.jobPath(id)), os.RemoveAll(s.markerPath(id))) // the next listing tries again
		}
	}
}
