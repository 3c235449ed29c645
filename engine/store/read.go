package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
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

// holder returns nil for a process that has ended. justEnded says that its end was found
// only after since, so that what was read at that time may lack its last writes.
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

// Reader returns a Get that is quicker for many jobs, and is for one goroutine. It reads a batch
// once for consecutive jobs of it. The jobs of one process get the same Holder pointer.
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
	job.reconcile(r.Claim < job.claim.number && job.claim.holder != claimReleased && r.State != engine.Done)
	return job, nil
}

// reconcile makes the job's state agree with its holder. unsaved says that the job
// has been claimed since it was last saved.
func (j *Job) reconcile(unsaved bool) {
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

// readRecord returns a job's newest intact record, given the names in its folder.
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

// Submission is the lowest ID of the jobs that were submitted with this one, and so share its [Submitter].
func (j *Job) Submission() engine.ID {
	if j.batch == nil {
		return j.ID
	}
	return j.batch.first
}
