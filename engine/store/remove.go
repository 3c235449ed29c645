package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
)

// doneDir has an empty file for each deleted job that was done, while an unfinished job comes after it.
const doneDir = "deleted-done"

// WasDone reports whether a prerequisite that has been deleted was done.
func (s *Store) WasDone(id engine.ID) bool { return exists(s.path(doneDir, strconv.Itoa(int(id)))) }

// Remove implements [engine.Store].
func (s *Store) Remove(id engine.ID) error { return s.RemoveAll([]engine.ID{id}) }

// RemoveAll deletes jobs, and passes over those that are not there. Among its
// errors is a [*HeldError] for each that a process has. A job's output file is
// not the store's, and stays.
func (s *Store) RemoveAll(ids []engine.ID) error {
	var errs []error
	var jobs []*Job
	scan := s.newScan()
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		switch job, err := scan.get(id); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			errs = append(errs, err)
		case job.Held():
			errs = append(errs, job.HeldError())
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
			errs = append(errs, s.removeUnbatched(jobs[0]))
		} else {
			errs = append(errs, s.removeFromBatch(jobs[:n]))
		}
		jobs = jobs[n:]
	}
	_ = os.Chtimes(s.root, time.Time{}, time.Now()) // wakes those who watch
	return errors.Join(errs...)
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

// markRemoved writes a claim that marks the job as deleted, and deletes its other files.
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
			err = removeTree(s.jobPath(id, name))
		}
	}
	return err
}

func (s *Store) removeUnbatched(job *Job) error {
	// Records go first: without them it is no job, whatever a crash may leave of the rest.
	if job.State != engine.Done && job.Err == nil {
		if err := s.markRemoved(job); err != nil {
			return err
		}
	}
	for _, path := range []string{s.jobPath(job.ID, previousFile), s.jobPath(job.ID, recordFile), s.formatOneMarker(job.ID), s.jobPath(job.ID)} {
		if err := removeTree(path); err != nil {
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
		var errs []error
		for _, job := range jobs {
			errs = append(errs, s.markRemoved(job))
		}
		scan := s.newScan()
		for id := b.first; id <= b.last; id++ {
			if _, err := scan.load(id, b); err == nil {
				s.finishIfDone(b.span)
				return errors.Join(errs...)
			}
		}
	}
	for _, dir := range []string{unfinishedDir, finishedDir} {
		if err := os.RemoveAll(s.path(dir, b.name())); err != nil {
			return fmt.Errorf("deleting job %d: %w", jobs[0].ID, err)
		}
	}
	for id := b.first; id <= b.last; id++ {
		if err := errors.Join(s.removeFiles(id), removeTree(s.jobPath(id))); err != nil {
			return fmt.Errorf("deleting job %d: %w", id, err)
		}
	}
	return nil
}

// removeTree is os.RemoveAll for a tree in which a program may have left read-only directories.
func removeTree(root string) error {
	if err := os.RemoveAll(root); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, dirMode) // the second try says what still fails
		}
		return nil
	})
	return os.RemoveAll(root)
}
