package manager

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
)

// findPrerequisites turns each --after that means a job of another submission
// into an ID. It leaves the others to the engine.
func (s *session) findPrerequisites(specs []engine.Spec, fromFile bool) error {
	if !slices.ContainsFunc(specs, func(spec engine.Spec) bool { return len(spec.After) > 0 }) {
		return nil
	}
	names := make(map[string]int, len(specs))
	for _, spec := range specs {
		names[spec.Name]++
	}
	f := s.jobs.newFinder()
	for i := range specs {
		spec := &specs[i]
		words := spec.After
		spec.After = nil
		for _, word := range words {
			// A job comes after an earlier one of its own name, not after itself.
			if others := names[word]; others > 1 || others == 1 && word != spec.Name {
				spec.After = append(spec.After, word)
				continue
			}
			job, err := s.findPrerequisite(f, word, fromFile)
			switch {
			case errors.Is(err, store.ErrNotFound) && word == spec.Name:
				spec.After = append(spec.After, word) // the engine refuses the cycle
			case err != nil:
				return &engine.SpecError{Index: i, Err: fmt.Errorf("--after %w", err)}
			case job.State != engine.Done:
				spec.AfterIDs = append(spec.AfterIDs, job.ID)
			}
		}
	}
	return nil
}

type unknownJobError string

func (e unknownJobError) Error() string { return string(e) }
func (e unknownJobError) Unwrap() error { return store.ErrNotFound }

// findPrerequisite reads a word as the name of a job of the same command, else
// as an ID, else as the name of a live job, else of the latest.
func (s *session) findPrerequisite(f *finder, word string, fromFile bool) (*store.Job, error) {
	if batch := s.group.Batch(); batch != 0 {
		named, _ := f.named(word, All)
		if own := slices.DeleteFunc(slices.Clone(named), func(job *store.Job) bool { return job.Batch != batch }); len(own) > 0 {
			return own[len(own)-1], nil
		}
	}
	if id, err := strconv.Atoi(strings.TrimPrefix(word, "#")); err == nil {
		if _, err := s.jobs.store.Get(engine.ID(id)); err == nil {
			jobs, err := f.find(word, All) // which refuses a number that is a name too
			if err != nil {
				return nil, err
			}
			return jobs[0], nil
		}
	}
	named, err := f.named(word, Unfinished)
	switch live := slices.DeleteFunc(slices.Clone(named), func(job *store.Job) bool { return !job.State.Alive() }); {
	case len(live) == 1:
		return live[0], nil
	case len(live) > 1:
		return nil, fmt.Errorf("%s: %d live jobs have that name; give an ID, such as the latest, %d", word, len(live), live[len(live)-1].ID)
	case fromFile:
		return nil, cmp.Or[error](err, unknownJobError(word+": no job has that name in this file, and no live one has"))
	}
	if named, err = f.named(word, All); len(named) == 0 {
		return nil, cmp.Or[error](err, unknownJobError(word+": no job has that name or ID"))
	}
	return named[len(named)-1], nil
}
