package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
)

// doneDir names the deleted jobs that were done, for as long as another job comes after them.
const doneDir = "deleted-done"

// WasDone reports whether a prerequisite that has been deleted was done.
func (s *Store) WasDone(id engine.ID) bool { return exists(s.path(doneDir, strconv.Itoa(int(id)))) }

// Remove implements [engine.Store].
func (s *Store) Remove(id engine.ID) error { return s.RemoveAll([]engine.ID{id}) }

// RemoveAll deletes jobs, and passes over those that are not there. Among its
// errors is a [*HeldError] for each that a process has. A job's output file is
// not the store's, and stays.
func (s *Store) RemoveAll(ids []engine.ID) error {
	var faults []error
	var jobs []*Job
	scan := s.newScan()
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		switch job, err := scan.get(id); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			faults = append(faults, err)
		case job.Held():
			faults = append(faults, job.HeldError())
		default:
			jobs = append(jobs, job)
		}
	}
	if err := s.rememberDone(jobs); err != nil {
		return fmt.Errorf("deleting jobs: %w", err)
	}
	for len(jobs) > 0 {
		n := 1
		for n < len(jobs) && jobs[n].Submission() == jobs[0].Submission() {
			n++
		}
		if jobs[0].batch == nil {
			faults = append(faults, s.removeAlone(jobs[0]))
		} else {
			faults = append(faults, s.removeFromBatch(jobs[:n]))
		}
		jobs = jobs[n:]
	}
	_ = os.Chtimes(s.root, time.Time{}, time.Now()) // wakes those who watch
	return errors.Join(faults...)
}

// rememberDone brings doneDir up to date for jobs that are about to be deleted.
func (s *Store) rememberDone(jobs []*Job) error {
	if !slices.ContainsFunc(jobs, func(job *Job) bool { return job.State == engine.Done }) {
		return nil
	}
	earlier, _ := readNames(s.path(doneDir))
	unfinished, err := s.Unfinished("")
	if err != nil {
		return err
	}
	awaited := map[engine.ID]bool{}
	for _, job := range unfinished {
		for _, id := range job.After {
			awaited[id] = true
		}
	}
	for _, name := range earlier {
		if !awaited[parseID(name)] {
			os.Remove(s.path(doneDir, name))
		}
	}
	for _, job := range jobs {
		if job.State == engine.Done && awaited[job.ID] {
			path := s.path(doneDir, strconv.Itoa(int(job.ID)))
			if err := s.inDir(s.path(doneDir), func() error { return os.WriteFile(path, nil, fileMode) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// markRemoved claims a job for nobody, for good, and deletes its files.
func (s *Store) markRemoved(job *Job) error {
	err := s.writeClaim(job.ID, job.claim.number+1, claimRemoved, time.Time{})
	if errors.Is(err, fs.ErrExist) {
		if _, err := s.Get(job.ID); errors.Is(err, ErrNotFound) {
			return nil
		}
		return &HeldError{ID: job.ID, Holder: &Holder{PID: -1}}
	}
	if err == nil {
		err = s.removeFiles(job.ID)
	}
	if err != nil {
		return fmt.Errorf("deleting job %d: %w", job.ID, err)
	}
	return nil
}

// removeFiles empties a job's folder of all but its claims.
func (s *Store) removeFiles(id engine.ID) error {
	_ = os.Remove(s.writerPath(id))
	names, err := readNames(s.jobPath(id))
	for _, name := range names {
		if err == nil && !strings.HasPrefix(name, claimPrefix) {
			err = os.RemoveAll(s.jobPath(id, name))
		}
	}
	return err
}

func (s *Store) removeAlone(job *Job) error {
	// Records go first: without them it is no job, whatever a crash may leave of the rest.
	if job.State != engine.Done && job.Err == nil {
		if err := s.markRemoved(job); err != nil {
			return err
		}
	}
	for _, path := range []string{s.jobPath(job.ID, previousFile), s.jobPath(job.ID, recordFile), s.markerPath(job.ID), s.jobPath(job.ID)} {
		if err := os.RemoveAll(path); err != nil {
			return fmt.Errorf("deleting job %d: %w", job.ID, err)
		}
	}
	return nil
}

// removeFromBatch deletes some jobs of one batch, and its file with the last of them.
func (s *Store) removeFromBatch(jobs []*Job) error {
	b := jobs[0].batch
	// Nobody can claim a job that is done, so deleting all of those needs no room on the disk.
	if len(jobs) < b.span.size() || slices.ContainsFunc(jobs, func(job *Job) bool { return job.State != engine.Done }) {
		var faults []error
		for _, job := range jobs {
			faults = append(faults, s.markRemoved(job))
		}
		scan := s.newScan()
		for id := b.first; id <= b.last; id++ {
			if _, err := scan.load(id, b); err == nil {
				s.finishIfDone(b.span)
				return errors.Join(faults...)
			}
		}
	}
	for _, dir := range []string{unfinishedDir, finishedDir} {
		if err := os.RemoveAll(s.path(dir, b.name())); err != nil {
			return fmt.Errorf("deleting job %d: %w", jobs[0].ID, err)
		}
	}
	for id := b.first; id <= b.last; id++ {
		if err := errors.Join(s.removeFiles(id), os.RemoveAll(s.jobPath(id))); err != nil {
			return fmt.Errorf("deleting job %d: %w", id, err)
		}
	}
	return nil
}
