package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
)

// A job's submitter holds it under claim 0. Claim N is the symbolic link
// claim-N in the job's folder, which only one process can make. Its target is
// "HOLDER TIME", where TIME is when a queue last took the job, or 0. A claim lasts
// until a record that is written under it says that the job has ended.
const claimPrefix = "claim-"

// These stand in place of a holder.
const (
	claimReleased = "released" // the claim before was given up unused
	claimRemoved  = "removed"
)

type claim struct {
	number int
	holder string
	queued time.Time // when a queue of this machine took the job
}

// A HeldError says that a process has a job.
type HeldError struct {
	ID     engine.ID
	State  engine.State // as it was last saved; empty if that is unknown
	Holder *Holder
}

// HeldError says who has the job, which must be [Job.Held].
func (j *Job) HeldError() error { return &HeldError{ID: j.ID, State: j.State, Holder: j.Holder} }

func (e *HeldError) Error() string {
	job := fmt.Sprint("job ", e.ID)
	if e.State == engine.Running || e.State == engine.Paused { // one that is stored as waiting may have just started
		job += " (" + string(e.State) + ")"
	}
	switch h := e.Holder; {
	case h.Remote():
		return fmt.Sprintf("%s is held by process %d on %s", job, h.PID, h.Host)
	case h.PID < 0:
		return job + " is held by another process"
	default:
		return fmt.Sprintf("%s is held by process %d", job, h.PID)
	}
}

// ErrDone is wrapped by the error for claiming a job that is done.
var ErrDone = errors.New("it is done")

func (s *Store) claimPath(id engine.ID, number int) string {
	return s.jobPath(id, claimPrefix+strconv.Itoa(number))
}

// readClaim returns a job's latest claim, given the names in its folder.
func (s *Store) readClaim(id engine.ID, b *batch, names []string) (c claim) {
	for _, name := range names {
		if number, found := strings.CutPrefix(name, claimPrefix); found {
			c.number = max(c.number, int(parseID(number)))
		}
	}
	if c.number > 0 {
		target, _ := os.Readlink(s.claimPath(id, c.number)) // one that cannot be read holds nothing
		holder, queued, _ := strings.Cut(target, " ")
		if nanoseconds, _ := strconv.ParseInt(queued, 10, 64); nanoseconds > 0 {
			c.queued = time.Unix(0, nanoseconds)
		}
		c.holder = holder
	} else if b != nil {
		_, h := b.job(id)
		if c.holder = h.Holder; h.Queued {
			c.queued = h.Created
		}
	}
	if !isLocal(c.holder) && c.holder != claimReleased {
		c.queued = time.Time{}
	}
	return c
}

// writeClaim fails with an error that matches fs.ErrExist if another process was first.
func (s *Store) writeClaim(id engine.ID, number int, holder string, queued time.Time) error {
	target := holder + " 0"
	if !queued.IsZero() {
		target = fmt.Sprint(holder, " ", queued.UnixNano())
	}
	if err := s.makeJobDir(id); err != nil {
		return err
	}
	return os.Symlink(target, s.claimPath(id, number))
}

func (s *Store) makeJobDir(id engine.ID) error {
	err := s.inDir(s.path(jobsDir), func() error { return os.Mkdir(s.jobPath(id), dirMode) })
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Claim takes a stored job for this process, until it is saved as ended or its
// Folder is closed. The error is a [*HeldError] if a process has it, unless
// that is on a machine that has gone silent, and wraps [ErrDone] if it is done.
func (s *Store) Claim(id engine.ID) (*engine.Stored, error) {
	self, err := s.register()
	if err != nil {
		return nil, err
	}
	scan := s.newScan()
	scan.claiming = true
	for {
		job, err := scan.get(id)
		switch {
		case err != nil:
			return nil, err
		case job.Held():
			return nil, job.HeldError()
		case job.Err != nil:
			return nil, job.Err
		case job.State == engine.Done:
			return nil, fmt.Errorf("job %d: %w", id, ErrDone)
		}
		stored, err := s.claim(job, self)
		if !errors.Is(err, fs.ErrExist) {
			return stored, err
		}
	}
}

func (s *Store) claim(job *Job, self *Holder) (*engine.Stored, error) {
	formatOne := job.record.format == 1
	if formatOne {
		unlock, err := s.lockFormatOne(job.ID)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	f := &folder{store: s, engineID: job.ID, holder: self, claim: job.claim.number + 1, hasDir: true, hasWork: true}
	if job.batch != nil {
		f.batch = job.batch.span
	}
	if f.queued = job.claim.queued; self.Queue {
		f.queued = time.Now()
	}
	if err := s.writeClaim(job.ID, f.claim, self.Name, f.queued); err != nil {
		return nil, err
	}
	s.countOpen(f.batch.first, 1)

	r, err := f.load(job.batch)
	if err == nil && formatOne { // from now on, a process of format 1 refuses the job
		err = f.writeRecord(&r)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return &engine.Stored{Status: r.status(), Checkpoint: r.Checkpoint, Folder: f}, nil
}

// countOpen changes the count of open folders in the batch that begins at first, and returns the new count.
func (s *Store) countOpen(first engine.ID, change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := s.open[first] + change
	if s.open[first] = count; count == 0 {
		delete(s.open, first)
	}
	return count
}

// ClaimEnd lets one process run the hook of jobs that were submitted together and have all
// ended. It returns true to the first caller, and again after any of the jobs has been
// continued. If the store fails, it returns true to all.
func (s *Store) ClaimEnd(jobs []*Job) bool {
	claims := 0
	for _, job := range jobs {
		claims += job.claim.number
	}
	id := jobs[0].ID
	_ = s.makeJobDir(id)
	return !errors.Is(os.Symlink("seen", s.jobPath(id, "end-"+strconv.Itoa(claims))), fs.ErrExist)
}

// load reads the record of a job that has just been claimed, and adopts its blobs. If a blob is
// lost, it goes back to the previous checkpoint. If that has lost one too, those units start again.
func (f *folder) load(b *batch) (record, error) {
	names, err := readNames(f.path(""))
	if err != nil {
		return record{}, err
	}
	r, err := f.store.readRecord(f.engineID, b, names, true)
	if err != nil {
		return r, err
	}
	if r.ID = f.engineID; r.State == engine.Done { // a machine that seemed silent has finished it meanwhile
		return r, fmt.Errorf("job %d: %w", r.ID, ErrDone)
	}
	f.adoptBlobs(names)
	f.last = new(r)
	if !f.blobsIntact(&r) {
		file, _ := os.ReadFile(f.path(previousFile))
		if previous, err := decodeRecord(file); err == nil && f.blobsIntact(&previous) {
			r.goBackTo(&previous)
		}
	}
	return r, nil
}
