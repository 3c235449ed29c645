package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A SpecError says which of Add's arguments was refused.
type SpecError struct {
	Index int
	Err   error
}

func (e *SpecError) Error() string { return e.Err.Error() }
func (e *SpecError) Unwrap() error { return e.Err }

// Add accepts jobs, all or none, and returns their IDs. New ones are ready,
// and stored ones are as they were left; [Start] runs them. A refusal is a
// [*SpecError]. Add may wait on the disk.
func (e *Engine) Add(specs ...Spec) ([]ID, error) {
	e.addMu.Lock()
	defer e.addMu.Unlock()

	batch := make([]*job, len(specs))
	for i, spec := range specs {
		var err error
		if batch[i], err = e.newJob(spec); err != nil {
			return nil, &SpecError{Index: i, Err: err}
		}
	}
	err := ErrClosed
	if e.call(func() { err = e.link(batch) }); err != nil {
		return nil, err
	}

	ids := make([]ID, len(batch))
	for i, j := range batch {
		if j.spec.Stored == nil {
			j.ID, j.folder, j.durable = e.createFolder()
		}
		e.batch = cmp.Or(e.batch, j.Batch, j.ID)
		j.Batch = e.batch
		ids[i], e.lastID = j.ID, max(e.lastID, j.ID)
	}
	err = ErrClosed
	e.call(func() {
		if !e.closing {
			err = nil
			e.admit(batch)
		}
	})
	if err != nil {
		for _, j := range batch {
			if j.spec.Stored == nil {
				j.folder.Close()
			}
		}
		return nil, err
	}
	return ids, nil
}

func (e *Engine) createFolder() (id ID, folder Folder, durable bool) {
	if e.store == nil {
		return e.lastID + 1, &scratchFolder{}, false
	}
	id, folder, err := e.store.Create()
	if err != nil {
		return max(id, e.lastID+1), &scratchFolder{refusal: err}, false
	}
	return id, folder, true
}

// newJob checks all that can be checked of one spec alone.
func (e *Engine) newJob(spec Spec) (*job, error) {
	j := &job{spec: spec}
	if demanding, ok := spec.Task.(Demanding); ok {
		j.needs = demanding.Needs(e.limits)
	}
	j.needs.Cores = min(j.needs.Cores, e.limits.Cores)
	j.target = newTarget(spec, j.needs)
	if j.target.IsFile() {
		j.outputFile = j.target.Resolved()
	}

	if stored := spec.Stored; stored != nil {
		j.restore(stored)
		if j.State == Done {
			return j, nil
		}
	} else {
		j.Status = Status{
			Name: spec.Name, Line: spec.Line, Dir: spec.Dir, Output: spec.Output, Created: time.Now(), State: Ready,
			Priority: cmp.Or(spec.Priority, MinPriority), External: j.needs.External,
		}
	}
	j.Fingerprint = j.needs.Fingerprint

	switch {
	case spec.Task == nil:
		return nil, errors.New("the job has no task")
	case j.Priority < MinPriority || j.Priority > MaxPriority:
		return nil, fmt.Errorf("priority %d is not between %d and %d", j.Priority, MinPriority, MaxPriority)
	case j.needs.Memory > e.limits.Memory:
		return nil, fmt.Errorf("the job needs about %s of memory, and this machine can give it %s",
			humanize.Bytes(j.needs.Memory), humanize.Bytes(e.limits.Memory))
	case spec.Stored != nil:
		return j, nil
	case j.needs.Output != OutputValues && !j.needs.OutputOptional && !j.target.Exists():
		return nil, errors.New("the job writes data and standard output is taken; add --output FILE")
	}
	return j, j.target.Check(j.needs.OutputBytes)
}

// link checks a batch against itself and the engine's jobs, and resolves its prerequisites.
func (e *Engine) link(batch []*job) error {
	writers := map[string]*job{}
	for _, j := range e.jobs {
		if j.outputFile != "" && (j.State == Ready || j.State.Alive()) {
			writers[j.outputFile] = j
		}
	}
	index := batchIndex{byID: map[ID]*job{}, byName: map[string][]*job{}}
	for _, j := range batch {
		index.byID[j.ID], index.byName[j.Name] = j, append(index.byName[j.Name], j)
	}
	for i, j := range batch {
		err := e.resolveAfter(j, index)
		if other := writers[j.outputFile]; other != nil && j.State != Done {
			err = fmt.Errorf("%s is already the output of %q", j.spec.Output, other.Name)
		}
		if j.spec.Stored != nil && e.byID[j.ID] != nil {
			err = fmt.Errorf("job %d is here already", j.ID)
		}
		if err != nil {
			return &SpecError{Index: i, Err: err}
		}
		if j.outputFile != "" && j.State != Done {
			writers[j.outputFile] = j
		}
	}
	cleared := map[*job]bool{}
	for i, j := range batch {
		if cycle := findCycle(j, nil, cleared); cycle != nil {
			return &SpecError{Index: i, Err: fmt.Errorf("these jobs wait for each other: %s", strings.Join(cycle, " → "))}
		}
	}
	return nil
}

type batchIndex struct {
	byID   map[ID]*job // of use for stored jobs only, as the others have no ID yet
	byName map[string][]*job
}

// resolveAfter finds j's prerequisites. A name means a job of the same batch,
// or else the latest of that name.
func (e *Engine) resolveAfter(j *job, batch batchIndex) error {
	if j.spec.Stored != nil {
		for _, id := range j.After {
			prerequisite := cmp.Or(batch.byID[id], e.byID[id])
			if prerequisite == nil {
				prerequisite = &job{Status: Status{ID: id, Name: fmt.Sprint("job ", id)}, removed: true}
			}
			j.prerequisites = append(j.prerequisites, prerequisite)
		}
		return nil
	}
	for _, name := range j.spec.After {
		found := batch.byName[name]
		if len(found) > 1 {
			return fmt.Errorf("--after %s: %d jobs have that name; give each its own", name, len(found))
		}
		if len(found) == 0 {
			found = named(e.jobs, name)
		}
		if len(found) == 0 {
			return fmt.Errorf("--after %s: no job has that name in this run", name)
		}
		j.prerequisites = append(j.prerequisites, found[len(found)-1])
	}
	return nil
}

func named(jobs []*job, name string) (found []*job) {
	for _, j := range jobs {
		if j.Name == name {
			found = append(found, j)
		}
	}
	return found
}

// findCycle returns the names along a cycle of prerequisites that j leads to, or nil.
func findCycle(j *job, path []*job, cleared map[*job]bool) (names []string) {
	if cleared[j] {
		return nil
	}
	if start := slices.Index(path, j); start >= 0 {
		for _, step := range path[start:] {
			names = append(names, step.Name)
		}
		return append(names, j.Name)
	}
	for _, prerequisite := range j.prerequisites {
		if names = findCycle(prerequisite, append(path, j), cleared); names != nil {
			return names
		}
	}
	cleared[j] = true
	return nil
}

func (e *Engine) admit(batch []*job) {
	for _, j := range batch {
		j.forgetDonePrerequisites()
		for _, prerequisite := range j.prerequisites {
			prerequisite.dependants = append(prerequisite.dependants, j)
		}
		e.added++
		j.place.order, j.spec.Stored = e.added, nil
		e.jobs = append(e.jobs, j)
		e.byID[j.ID] = j
		e.touch(j)
		e.attend(j)
	}
}
