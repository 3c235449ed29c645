package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Add accepts jobs, all or none, and returns their IDs. New ones are ready,
// and stored ones are as they were left; [Start] runs them. A refusal is a
// [*SpecError]. Add may wait on the disk.
func (e *Engine) Add(specs ...Spec) ([]ID, error) {
	return e.AddBatch(Batch{Specs: slices.Clone(specs)})
}

// AddBatch is Add with the further choices of a [Batch].
func (e *Engine) AddBatch(batch Batch) (ids []ID, err error) {
	batch.Group = cmp.Or(batch.Group, &e.ungrouped)
	jobs := make([]*job, 0, len(batch.Specs))
	defer func() {
		for _, j := range jobs {
			if err != nil && j.spec.Stored == nil && j.folder != nil {
				j.folder.Close()
			}
		}
	}()
	var limits Limits
	if !e.call(func() { limits = e.limits() }) {
		return nil, ErrClosed
	}
	var refusals []SpecError
	for i := range batch.Specs {
		spec := &batch.Specs[i]
		j := e.newJob(spec, batch.Group, limits)
		if jobs = append(jobs, j); batch.Draft != nil && spec.Stored == nil {
			j.id, j.folder = batch.Draft.Folder(i)
			j.durable = true
		}
		if err := j.check(limits); err != nil {
			refusals = append(refusals, SpecError{Index: i, Err: err})
		}
	}
	if refusals != nil {
		return nil, &SpecError{Index: refusals[0].Index, Err: refusals[0].Err, More: refusals[1:]}
	}
	after, err := findInBatch(jobs)
	if err != nil {
		return nil, err
	}
	if batch.Draft == nil {
		e.createFolders(jobs)
	}
	for i, j := range jobs {
		if err := j.prepare(); err != nil {
			return nil, refuse(i, err)
		}
	}
	if batch.Confirm != nil {
		if err := batch.Confirm(); err != nil {
			return nil, err
		}
	}
	return e.accept(batch, jobs, after)
}

// accept checks jobs against the engine's, stores them and admits them.
func (e *Engine) accept(batch Batch, jobs []*job, after [][]int) ([]ID, error) {
	e.addMu.Lock()
	defer e.addMu.Unlock()
	err := ErrClosed
	if e.call(func() { err = e.checkAgainstOthers(jobs) }); err != nil {
		return nil, err
	}
	ids, group := make([]ID, len(jobs)), batch.Group
	for i, j := range jobs {
		if ids[i] = j.id; j.spec.Stored == nil {
			j.batch = cmp.Or(group.Batch(), jobs[0].id)
			for _, k := range after[i] {
				j.after = append(j.after, jobs[k].id)
			}
		}
	}
	if err := e.commit(batch, jobs); err != nil {
		return nil, err
	}
	if len(jobs) > 0 && jobs[0].spec.Stored == nil {
		group.batch.Store(int64(jobs[0].batch))
	}
	if batch.Accepted != nil {
		batch.Accepted(ids)
	}
	err = ErrClosed
	e.call(func() {
		if !e.closing {
			err = nil
			e.admit(jobs, batch.Start)
		}
	})
	return ids, err
}

// commit stores a draft's jobs as waiting. A failure is an error only with MustStore.
func (e *Engine) commit(batch Batch, jobs []*job) error {
	if batch.Draft == nil || !slices.ContainsFunc(jobs, func(j *job) bool { return !j.spec.Transient }) {
		return nil
	}
	now := time.Now()
	err := batch.Draft.Commit(func(yield func(*Status) bool) {
		for _, j := range jobs {
			status := e.status(j)
			if status.NotBefore = j.firstStartAt(now); !yield(status) {
				return
			}
		}
	})
	if err != nil && batch.MustStore {
		return fmt.Errorf("nothing was queued, as the store fails: %w", err)
	}
	for _, j := range jobs {
		if err == nil {
			j.everSaved, j.storedAsWaiting, j.savedAt = true, true, now
		} else {
			j.saveError = err.Error()
		}
	}
	return nil
}

// firstStartAt is when a job that is started now may first run; zero for at once.
func (j *job) firstStartAt(now time.Time) time.Time {
	if j.spec.Delay > 0 {
		return now.Add(j.spec.Delay)
	}
	return j.spec.At
}

// createFolders gives each new job an ID and a folder, from the engine's store if that works.
func (e *Engine) createFolders(jobs []*job) {
	e.addMu.Lock()
	defer e.addMu.Unlock()
	for _, j := range jobs {
		switch {
		case j.spec.Stored != nil:
		case e.options.Store == nil:
			j.id, j.folder = e.lastID+1, &temporaryFolder{}
		default:
			var err error
			if j.id, j.folder, err = e.options.Store.Create(); err != nil {
				j.id, j.folder = max(j.id, e.lastID+1), &temporaryFolder{refusal: err}
			}
			j.durable = err == nil
		}
		e.lastID = max(e.lastID, j.id)
	}
}

func (e *Engine) newJob(spec *Spec, group *Group, limits Limits) *job {
	j := &job{
		spec: spec, group: group, cluster: cmp.Or(group.Cluster, e.options.Cluster), report: noReport,
		// The job is told of all the engine's cores, as a lower limit may be raised while it runs.
		limits:  Limits{Cores: cmp.Or(group.Cores, max(limits.Cores, e.options.Cores)), Memory: limits.Memory},
		created: time.Now(), state: Ready, priority: cmp.Or(spec.Priority, MinPriority), after: slices.Clone(spec.AfterIDs),
		toStdout: spec.Output == "" && (spec.Stdout != nil || spec.OnTerminal),
	}
	if demanding, ok := spec.Task.(Demanding); ok {
		j.needs = demanding.Needs(j.limits)
	}
	j.needs.Memory = max(j.needs.Memory, spec.Memory)
	if j.target = noTarget; spec.Output != "" || spec.Stdout != nil || spec.Append {
		j.target = new(newTarget(spec, j.needs))
	}
	if j.target.IsFile() {
		j.outputFile = j.target.Resolved()
	}
	if spec.Stored != nil {
		j.restore(spec.Stored)
	}
	return j
}

// prepare calls a new job's [Preparer], if its task is one.
func (j *job) prepare() (err error) {
	preparer, ok := j.spec.Task.(Preparer)
	if !ok || j.spec.Stored != nil {
		return nil
	}
	dir, err := j.folder.ResultDir()
	if err != nil { // a failing store stops no job, but this one will never be stored
		j.folder.Close()
		j.folder, j.durable = &temporaryFolder{refusal: err}, false
		if dir, err = j.folder.ResultDir(); err != nil {
			return err
		}
	}
	return preparer.Prepare(dir)
}

// admit makes jobs the engine's. It runs on the loop.
func (e *Engine) admit(jobs []*job, start bool) {
	for _, j := range jobs {
		e.added++
		j.order = e.added
		e.jobs, e.byID[j.id], e.byName[j.spec.Name] = append(e.jobs, j), j, j
		e.counts[j.state]++
		e.noteWriter(j)
		e.tellDependants(j)
	}
	for _, j := range jobs {
		// Without Release nobody calls Observe, so a stored job would wait for ever for a missing prerequisite.
		e.linkPrerequisites(j, j.spec.Stored != nil && !e.options.Release)
		j.spec.Stored = nil
		e.markChanged(j)
		e.markPending(j)
	}
	if start {
		e.startAll(jobs)
	}
}

// noteWriter keeps the job in e.writers for as long as it may write its output file.
func (e *Engine) noteWriter(j *job) {
	switch writing := (j.state == Ready || j.state.Alive()) && !j.forgotten; {
	case j.outputFile == "":
	case writing:
		e.writers[j.outputFile] = j
	case e.writers[j.outputFile] == j:
		delete(e.writers, j.outputFile)
	}
}
