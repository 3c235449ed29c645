package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

// An unfinishedJob is one of the command's jobs that has ended without being done.
type unfinishedJob struct {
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
		s.unfinished[job.ID] = &unfinishedJob{id: job.ID, name: job.Name, err: errors.New("it was deleted")}
	case job.State == engine.Done || job.State.Alive():
		delete(s.unfinished, job.ID)
	default:
		unfinished := &unfinishedJob{id: job.ID, name: job.Name, stack: printer.Stack(job), saved: !job.Saved.IsZero()}
		if unfinished.err = cmp.Or(job.Err, errors.New(printer.Outcome(job))); job.State == engine.Failed {
			unfinished.exitCode = job.ExitCode
		}
		s.unfinished[job.ID] = unfinished
	}
}

// unfinishedJobs are those that record has seen, in order.
func (s *session) unfinishedJobs() (jobs []*unfinishedJob) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.unfinished)) {
		jobs = append(jobs, s.unfinished[id])
	}
	return jobs
}

// outcome returns nil if every one of the jobs is done or still alive. The user has been told of the
// others already; the error's text is for callers of [Run].
func (s *session) outcome(ids []engine.ID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, id := range ids {
		if job := s.unfinished[id]; job != nil {
			errs = append(errs, fmt.Errorf("%s: %w", job.name, job.err))
		}
	}
	if len(errs) == 0 && !s.incomplete {
		return nil
	}
	return &exitError{status: statusFailed, cause: errors.Join(errs...), reported: true}
}

// stacks tells where any tasks panicked.
func (s *session) stacks() string {
	var text strings.Builder
	for _, job := range s.unfinishedJobs() {
		if job.stack != "" {
			text.WriteString(printer.Label(&engine.Status{ID: job.id, Name: job.name}) + " panicked:\n" + job.stack)
		}
	}
	return text.String()
}

// resumeLine is the command that continues some jobs, which are in order.
func (p *program) resumeLine(ids []engine.ID) string {
	const mostWords, shortestRange = 12, 4
	words := []string{p.Name, "resume"}
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n] == ids[0]+engine.ID(n) {
			n++
		}
		if n < shortestRange {
			words, ids = append(words, fmt.Sprint(ids[0])), ids[1:]
		} else {
			words, ids = append(words, fmt.Sprint(ids[0], "-", ids[n-1])), ids[n:]
		}
		if len(words) > 2+mostWords {
			return p.Name + " resume --all"
		}
	}
	return strings.Join(words, " ")
}

// resumeHint names the command that continues this one's unfinished jobs, if any can be.
func (s *session) resumeHint() string {
	var ids []engine.ID
	for _, job := range s.unfinishedJobs() {
		if job.saved {
			ids = append(ids, job.id)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return "To continue: " + s.resumeLine(ids) + "\n"
}
