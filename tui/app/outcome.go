package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

// An undoneJob is what a command keeps of a job of its own that has ended in any other state than done.
type undoneJob struct {
	id       engine.ID
	name     string
	err      error
	stack    string // printable
	exitCode int    // of a job that failed
	saved    bool
}

// record notes how one of the command's own jobs stands. Views call it with each event.
func (s *session) record(event engine.Event) {
	job := event.Job
	if event.Type == engine.MilestoneReached || event.Type == engine.Logged {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case event.Type == engine.Removed:
		s.undone[job.ID] = &undoneJob{id: job.ID, name: job.Name, err: errors.New("it was deleted")}
	case job.State == engine.Done || job.State.Alive():
		delete(s.undone, job.ID)
	default:
		undone := &undoneJob{id: job.ID, name: job.Name, stack: printer.Stack(job), saved: !job.Saved.IsZero()}
		if undone.err = cmp.Or(job.Err, errors.New(printer.Outcome(job))); job.State == engine.Failed {
			undone.exitCode = job.ExitCode
		}
		s.undone[job.ID] = undone
	}
}

// undoneJobs are those that record has seen, in order.
func (s *session) undoneJobs() (jobs []*undoneJob) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.undone)) {
		jobs = append(jobs, s.undone[id])
	}
	return jobs
}

// outcome is nil if none of the jobs has ended undone. Its text is for callers of [Run]: the user has been told.
func (s *session) outcome(ids []engine.ID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var faults []error
	for _, id := range ids {
		if job := s.undone[id]; job != nil {
			faults = append(faults, fmt.Errorf("%s: %w", job.name, job.err))
		}
	}
	if len(faults) == 0 && !s.incomplete {
		return nil
	}
	return &exitError{status: statusFailed, cause: errors.Join(faults...), told: true}
}
