package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/remote"
)

// A SpecError says which of Add's arguments was refused.
type SpecError struct {
	Index int
	Err   error
	// More are later ones that were refused too, as far as that is known.
	More []SpecError
}

func (e *SpecError) Error() string { return e.Err.Error() }
func (e *SpecError) Unwrap() error { return e.Err }

// A Group is jobs that share some settings, as those of one command do. It
// belongs to one engine, and must not be changed or copied once it is used.
type Group struct {
	// Cores, unless it is zero, is the most that the jobs take between them. It may be above the engine's.
	Cores int
	// Cluster, if set, takes the place of the engine's.
	Cluster remote.Cluster
	// Tag becomes the [Owner.Command] of its jobs.
	Tag string

	batch    atomic.Int64
	quota    pool.Quota
	reserved coreShare // the loop's, during a pass of the scheduler
}

// Batch is the [Status.Batch] of the group's new jobs, or zero if it has had none.
func (g *Group) Batch() ID { return ID(g.batch.Load()) }

// A Batch is jobs that are accepted together.
type Batch struct {
	// Specs are the engine's once it has accepted them.
	Specs []Spec
	// Group is optional. The new jobs of one group share their [Status.Batch].
	Group *Group
	// Draft, if set, takes the place of the engine's Store for new jobs. They are
	// stored before any can start, unless they are all Transient.
	Draft Draft
	// MustStore refuses the jobs if the Draft cannot store them.
	MustStore bool
	// Start starts them all, as the action does.
	Start bool
	// Confirm, if set, is called once their tasks are prepared. An error refuses them.
	Confirm func() error
	// Accepted, if set, is called with their IDs before any event tells of them.
	Accepted func([]ID)
}

// Add accepts jobs, all or none, and returns their IDs. New ones are ready,
// and stored ones are as they were left; [Start] runs them. A refusal is a
// [*SpecError]. Add may wait on the disk.
func (e *Engine) Add(specs ...Spec) ([]ID, error) {
	return e.AddBatch(Batch{Specs: slices.Clone(specs)})
}

// AddBatch is Add with more choices.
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
	var budget Limits
	if !e.call(func() { budget = e.limits }) {
		return nil, ErrClosed
	}
	var refusals []SpecError
	for i := range batch.Specs {
		spec := &batch.Specs[i]
		j := e.newJob(spec, batch.Group, budget)
		if jobs = append(jobs, j); batch.Draft != nil && spec.Stored == nil {
			j.id, j.folder = batch.Draft.Folder(i)
			j.durable = true
		}
		if err := j.check(budget); err != nil {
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

func refuse(index int, err error) error { return &SpecError{Index: index, Err: err} }

// accept checks jobs against the engine's, stores them and admits them.
func (e *Engine) accept(batch Batch, jobs []*job, after [][]int) ([]ID, error) {
	e.addMu.Lock()
	defer e.addMu.Unlock()
	err := ErrClosed
	if e.call(func() { err = e.checkBeside(jobs) }); err != nil {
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

func (e *Engine) newJob(spec *Spec, group *Group, budget Limits) *job {
	j := &job{
		spec: spec, group: group, cluster: cmp.Or(group.Cluster, e.options.Cluster), report: noReport,
		// A limit that is lowered may be raised again while the job runs.
		limits:  Limits{Cores: cmp.Or(group.Cores, max(budget.Cores, e.options.Cores)), Memory: budget.Memory},
		created: time.Now(), state: Ready, priority: cmp.Or(spec.Priority, MinPriority), after: slices.Clone(spec.AfterIDs),
		toStdout: spec.Output == "" && (spec.Stdout != nil || spec.OnTerminal),
	}
	if demanding, ok := spec.Task.(Demanding); ok {
		j.needs = demanding.Needs(j.limits)
	}
	j.needs.Memory = max(j.needs.Memory, spec.Memory)
	if j.target = noTarget; spec.Output != "" || spec.Stdout != nil || spec.Append {
		j.target = new(newTarget(*spec, j.needs))
	}
	if j.target.IsFile() {
		j.outputFile = j.target.Resolved()
	}
	if spec.Stored != nil {
		j.restore(spec.Stored)
	}
	return j
}

// check says what is wrong with the job alone.
func (j *job) check(budget Limits) error {
	switch {
	case j.state == Done:
		return nil
	case j.spec.Task == nil:
		return errors.New("the job has no task")
	case j.priority < MinPriority || j.priority > MaxPriority:
		return fmt.Errorf("priority %d is not between %d and %d", j.priority, MinPriority, MaxPriority)
	case j.needs.Memory > budget.Memory:
		return fmt.Errorf("the job needs about %s of memory, and this machine can give it %s",
			humanize.Bytes(j.needs.Memory), humanize.Bytes(budget.Memory))
	case j.spec.Stored != nil:
		return nil
	case !j.spec.At.IsZero() && j.created.Sub(j.spec.At) > time.Minute:
		return fmt.Errorf("its start, %s, is past", j.spec.At.Format(time.DateTime))
	case j.needs.Output != OutputValues && !j.needs.OutputOptional && !j.target.Exists():
		return fmt.Errorf("the job writes data and standard output is taken; add %s", j.spec.settings().Output)
	}
	return j.target.Check(j.needs.OutputBytes)
}

func (j *job) prepare() (err error) {
	preparer, ok := j.spec.Task.(Preparer)
	if !ok || j.spec.Stored != nil {
		return nil
	}
	dir, err := j.folder.ResultDir()
	if err != nil { // the store fails, which stops no job; this one cannot be stored later either
		j.folder.Close()
		j.folder, j.durable = &temporaryFolder{refusal: err}, false
		if dir, err = j.folder.ResultDir(); err != nil {
			return err
		}
	}
	return preparer.Prepare(dir)
}

// findInBatch finds the prerequisites that jobs name among themselves, as indexes.
// It leaves the other names in their specs.
func findInBatch(jobs []*job) (after [][]int, err error) {
	const several = -1
	after = make([][]int, len(jobs))
	var byName map[string]int
	for i, j := range jobs {
		if j.spec.Stored != nil || len(j.spec.After) == 0 {
			continue
		}
		if byName == nil {
			byName = make(map[string]int, len(jobs))
			for k, other := range jobs {
				if _, taken := byName[other.spec.Name]; taken {
					k = several
				}
				byName[other.spec.Name] = k
			}
		}
		names := j.spec.After
		j.spec.After = nil
		for _, name := range names {
			switch k, found := byName[name]; {
			case k == several:
				count := len(slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.spec.Name != name }))
				return nil, refuse(i, fmt.Errorf("it comes after %q, and %d jobs have that name; give each its own", name, count))
			case found:
				after[i] = append(after[i], k)
			default:
				j.spec.After = append(j.spec.After, name)
			}
		}
	}
	if cycle := findCycle(after); cycle != nil {
		names := make([]string, len(cycle))
		for n, i := range cycle {
			names[n] = jobs[i].spec.Name
		}
		return nil, refuse(cycle[0], fmt.Errorf("these jobs wait for each other: %s", strings.Join(names, " → ")))
	}
	return after, nil
}

// checkBeside checks jobs against the engine's own, and finds their remaining
// prerequisites: a name means the latest job that has it.
func (e *Engine) checkBeside(jobs []*job) error {
	writers := map[string]*job{}
	for i, j := range jobs {
		if e.byID[j.id] != nil {
			return refuse(i, fmt.Errorf("job %d is here already", j.id))
		}
		if j.outputFile != "" && j.state != Done {
			if other := cmp.Or(writers[j.outputFile], e.writers[j.outputFile]); other != nil {
				return refuse(i, fmt.Errorf("%s is already the output of %q", j.spec.Output, other.spec.Name))
			}
			writers[j.outputFile] = j
		}
		for _, name := range j.spec.After {
			if latest := e.byName[name]; latest != nil && j.spec.Stored == nil {
				j.after = append(j.after, latest.id)
			} else if j.spec.Stored == nil {
				return refuse(i, fmt.Errorf("it comes after %q, and no job has that name in this run", name))
			}
		}
	}
	return nil
}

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
		// Where nobody observes other processes' jobs, a stored job's missing prerequisite was deleted.
		e.linkPrerequisites(j, j.spec.Stored != nil && !e.options.Release)
		j.spec.Stored = nil
		e.touch(j)
		e.markPending(j)
	}
	if start {
		e.startAll(jobs)
	}
}

// noteWriter keeps e.writers true of the job.
func (e *Engine) noteWriter(j *job) {
	switch writing := (j.state == Ready || j.state.Alive()) && !j.discarded; {
	case j.outputFile == "":
	case writing:
		e.writers[j.outputFile] = j
	case e.writers[j.outputFile] == j:
		delete(e.writers, j.outputFile)
	}
}
