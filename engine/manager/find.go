package manager

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
)

// A finder reads words as jobs. It lists the store once at most for each scope.
type finder struct {
	store   *store.Store
	current bool // see FindCurrent
	lists   [All + 1]func() ([]*store.Job, error)
	byName  [All + 1]map[string][]*store.Job
}

func (j *Jobs) newFinder() *finder {
	f := &finder{store: j.store}
	f.lists[Unfinished] = sync.OnceValues(func() ([]*store.Job, error) { return j.store.Unfinished("") })
	f.lists[All] = sync.OnceValues(func() ([]*store.Job, error) { return j.store.All() })
	return f
}

// named returns the jobs with a name, oldest first.
func (f *finder) named(name string, scope Scope) ([]*store.Job, error) {
	jobs, err := f.lists[scope]()
	if f.byName[scope] == nil {
		f.byName[scope] = map[string][]*store.Job{}
		for _, job := range jobs {
			f.byName[scope][job.Name] = append(f.byName[scope][job.Name], job)
		}
	}
	return f.byName[scope][name], err
}

// Find returns the jobs that words mean, each once and as it is now. A word is
// an ID, a range of IDs such as 3-7, or a name that only one job has; with the
// scope Unfinished, that only one unfinished job has, if any does. A word that
// can be read in two ways is refused. #7 is only ever an ID.
func (j *Jobs) Find(words []string, scope Scope) ([]engine.Status, error) {
	return j.findAll(j.newFinder(), words, scope)
}

// FindCurrent is Find for which a name means the live job that has it, or else the latest.
func (j *Jobs) FindCurrent(words []string) ([]engine.Status, error) {
	f := j.newFinder()
	f.current = true
	return j.findAll(f, words, All)
}

func (j *Jobs) findAll(f *finder, words []string, scope Scope) ([]engine.Status, error) {
	if err := j.needStore(); err != nil {
		return nil, err
	}
	var found []*store.Job
	order := map[engine.ID]int{}
	for _, word := range words {
		jobs, err := f.find(word, scope)
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if _, seen := order[job.ID]; !seen {
				order[job.ID], found = len(found), append(found, job)
			}
		}
	}
	jobs := slices.DeleteFunc(j.withLiveStatus(found, j.OwnIDs()), func(job engine.Status) bool { _, wanted := order[job.ID]; return !wanted })
	slices.SortFunc(jobs, func(a, b engine.Status) int { return order[a.ID] - order[b.ID] })
	return jobs, nil
}

func (f *finder) find(word string, scope Scope) ([]*store.Job, error) {
	numbers, onlyIDs := strings.CutPrefix(word, "#")
	byID, err := f.byIDs(numbers)
	if err != nil || onlyIDs && len(byID) > 0 {
		return byID, err
	}
	if len(byID) > 0 && !f.store.MayHaveName(word) {
		return byID, nil
	}
	var named []*store.Job
	if (scope == Unfinished || f.current) && len(byID) == 0 {
		named, _ = f.named(word, Unfinished) // listing them all reports any error
		named = slices.DeleteFunc(slices.Clone(named), func(job *store.Job) bool { return f.current && !job.State.Alive() })
	}
	if len(named) == 0 {
		if named, err = f.named(word, All); err != nil {
			return nil, err
		}
		if f.current && len(byID) == 0 {
			named = named[max(len(named)-1, 0):]
		}
	}

	switch last := len(named) - 1; {
	case len(byID) > 0 && slices.ContainsFunc(named, func(job *store.Job) bool { return len(byID) > 1 || job.ID != byID[0].ID }):
		return nil, fmt.Errorf("%s is both an ID and the name of job %d; write '#%[1]s' or '#%[2]d'", word, named[last].ID)
	case len(byID) > 0:
		return byID, nil
	case len(named) == 0:
		return nil, fmt.Errorf("%s: %w", word, store.ErrNotFound)
	case len(named) > 1:
		return nil, fmt.Errorf("%d jobs are called %s; give an ID, such as the latest, %d", len(named), word, named[last].ID)
	}
	return named, nil
}

// byIDs returns the jobs of an ID or a range, and none for any other word.
func (f *finder) byIDs(word string) ([]*store.Job, error) {
	from, to, isRange := strings.Cut(word, "-")
	first, err := strconv.Atoi(from)
	if err != nil {
		return nil, nil
	}
	if !isRange {
		job, err := f.store.Get(engine.ID(first))
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil
		}
		return []*store.Job{job}, err
	}
	last, err := strconv.Atoi(to)
	if err != nil {
		return nil, nil
	}
	all, err := f.lists[All]()
	return slices.DeleteFunc(slices.Clone(all), func(job *store.Job) bool { return int(job.ID) < first || int(job.ID) > last }), err
}
