package manager

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/store"
)

// A session is a runner's side of one command. Its jobs may outlast the command.
type session struct {
	*runner
	Command
	origin      jobline.Origin
	group       *engine.Group
	cluster     Cluster // nil if it has none
	defaultHook *hook   // likewise
	notice      func(string)

	users     atomic.Int64 // the command, and each of its jobs that is alive
	closeOnce sync.Once
}

// open returns a session, of which the caller must release one user.
func (r *runner) open(command Command, tag string, notice func(string)) (*session, error) {
	s := &session{runner: r, Command: command, origin: command.Origin(), group: &engine.Group{Cores: command.Cores, Tag: tag}, notice: notice}
	if len(command.Cluster) > 0 {
		var err error
		if s.cluster, err = r.jobs.Connect(command.Cluster, notice); err != nil {
			return nil, err
		}
		s.group.Cluster = s.cluster
	}
	if s.origin.Getenv(hookVariable) == "" {
		s.defaultHook = s.newHook(command.OnEnd, s.origin)
	}
	raiseProcs(max(command.Cores, machineCores()))
	s.users.Add(1)
	return s, nil
}

func (s *session) release(users int) {
	if s.users.Add(int64(-users)) == 0 && s.cluster != nil {
		s.cluster.Close()
	}
}

func (s *session) inspect() (engine.Inspection, error) {
	inspection := s.engine.Inspect()
	if s.Cores > inspection.Limits.Cores || s.Cores > 0 && !s.queue {
		inspection.Limits.Cores = s.Cores
	}
	if s.cluster != nil {
		inspection.Machines = s.cluster.Machines()
	}
	return inspection, nil
}

func (s *session) interrupt() error {
	ids := s.engine.Select(func(group *engine.Group, _ engine.State) bool { return group == s.group })
	s.engine.Do(engine.Interrupt, ids...)
	return s.settle(s.jobs.ctx, ids)
}

// start gives jobs to the engine. describe says what to do when job number i ends.
func (s *session) start(batch engine.Batch, describe func(i int) startedJob) ([]engine.ID, error) {
	if s.queue || slices.ContainsFunc(batch.Specs, func(spec engine.Spec) bool { return !spec.Transient || len(spec.Uses) > 0 }) {
		if err := s.loadLimits(); errors.Is(err, strconv.ErrSyntax) { // a store that fails says so at the first save
			s.notice(err.Error())
		}
	}
	conserveMemory(len(batch.Specs))
	awaitsOthers := slices.ContainsFunc(batch.Specs, func(spec engine.Spec) bool { return len(spec.AfterIDs) > 0 || spec.Stored != nil })
	batch.Group, batch.Start = s.group, true
	batch.Accepted = func(ids []engine.ID) {
		s.users.Add(int64(len(ids)))
		s.mu.Lock()
		defer s.mu.Unlock()
		for i, id := range ids {
			started := describe(i)
			if started.session = s; len(started.hooks) == 0 && s.defaultHook != nil {
				started.hooks = []*hook{s.defaultHook}
			}
			for _, h := range started.hooks {
				s.hooks.include(h, id)
			}
			s.started[id] = started
		}
	}
	ids, err := s.engine.AddBatch(batch)
	if err == nil && awaitsOthers {
		s.observer.update()
	}
	return ids, err
}

// conserveMemory has the garbage collector run more often in a process that has
// very many jobs, whose heap it would otherwise let grow to twice their size.
func conserveMemory(jobs int) {
	if jobs > 20_000 {
		collectOften()
	}
}

var collectOften = sync.OnceFunc(func() {
	const growthPercent = 20
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
})

func (s *session) submit(submission Submission) (Receipt, error) { return s.submitIf(submission, nil) }

// submitIf calls confirm, if it is set, just before it stores the jobs. An error refuses them.
func (s *session) submitIf(submission Submission, confirm func() error) (receipt Receipt, err error) {
	specs := submission.Specs
	batch := engine.Batch{Specs: specs, MustStore: submission.MustStore || confirm != nil}
	switch {
	case len(specs) == 0:
		return receipt, nil
	case len(specs) > store.MaxBatch:
		return receipt, fmt.Errorf("%d jobs are more than one command may submit, %d; each runs more as one job", len(specs), store.MaxBatch)
	case s.jobs.store == nil && submission.MustStore:
		return receipt, s.jobs.needStore()
	case s.jobs.store != nil:
		if !submission.Again {
			if receipt.Unfinished, err = s.findTwins(specs); err != nil {
				return Receipt{}, err
			}
		}
		if err := s.findPrerequisites(specs, submission.FromFile); err != nil {
			return Receipt{}, err
		}
		draft := s.jobs.store.NewDraft(len(specs), s.submitter(submission))
		draft.ShowsIDs = !submission.HidesIDs && slices.ContainsFunc(specs, func(spec engine.Spec) bool { return spec.Transient })
		batch.Draft = confirmedDraft{draft, confirm}
		s.estimate(specs)
	}

	batchHook := s.newHook(submission.OnEnd, s.origin)
	receipt.IDs, err = s.start(batch, func(i int) startedJob {
		started := startedJob{hooks: hooksOf(s.newHook(specs[i].OnEnd, s.origin), batchHook), timed: s.jobs.store != nil}
		if s.queue {
			started.stdin = submission.Stdin
		}
		return started
	})
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}

type confirmedDraft struct {
	engine.Draft
	confirm func() error
}

func (d confirmedDraft) Commit(jobs iter.Seq[*engine.Status]) error {
	if d.confirm != nil {
		if err := d.confirm(); err != nil {
			return err
		}
	}
	return d.Draft.Commit(jobs)
}

// submitter is what the store keeps of the command. Only programs and hooks need its environment.
func (s *session) submitter(submission Submission) store.Submitter {
	submitter := store.Submitter{Umask: s.origin.Umask, OnEnd: submission.OnEnd}
	if submission.OnEnd != "" || slices.ContainsFunc(submission.Specs, func(spec engine.Spec) bool { return spec.OnEnd != "" || Needs(spec).External }) {
		submitter.Env = s.origin.Env
	}
	return submitter
}

func (s *session) estimate(specs []engine.Spec) {
	typical := s.jobs.store.TypicalDurations()
	for i := range specs {
		specs[i].Estimate = typical(specs[i].Line, specs[i].Dir)
	}
}

// Needs asks a job's task what it needs of this machine.
func Needs(spec engine.Spec) engine.Needs {
	if task, ok := spec.Task.(engine.Demanding); ok {
		return task.Needs(engine.Limits{Cores: machineCores(), Memory: 1 << 62})
	}
	return engine.Needs{}
}

// IsOneShot reports whether a job's output makes it impossible to continue.
func IsOneShot(spec engine.Spec) bool {
	return spec.Output == "" && Needs(spec).Output == engine.OutputStream
}

// findTwins is the rule on duplicates. It refuses a job whose line is alive
// already, and else returns the latest job with each line that could be continued.
func (s *session) findTwins(specs []engine.Spec) (continuable []engine.ID, err error) {
	var only string
	if len(specs) == 1 {
		only = specs[0].Line
	}
	unfinished, _ := s.jobs.store.Unfinished(only) // a store that cannot be listed says so at the first save
	if len(unfinished) == 0 {
		return nil, nil
	}
	type place struct{ line, dir string }
	twins := map[place]*store.Job{}
	for _, job := range unfinished {
		for _, at := range []place{{job.Line, job.Dir}, {job.Line, ""}} {
			if twins[at] == nil || !twins[at].State.Alive() {
				twins[at] = job
			}
		}
	}
	for i, spec := range specs {
		twin := twins[place{spec.Line, ""}]
		if twin != nil && s.dependsOnDir(spec) {
			twin = twins[place{spec.Line, spec.Dir}]
		}
		switch {
		case twin == nil || spec.Line == "" || IsOneShot(spec):
		case twin.State.Alive():
			return nil, &engine.SpecError{Index: i, Err: &DuplicateError{ID: twin.ID, State: twin.State}}
		default:
			continuable = append(continuable, twin.ID)
		}
	}
	slices.Sort(continuable)
	return slices.Compact(continuable), nil
}

// A DuplicateError refuses a line that is alive already; see [Submission.Again].
type DuplicateError struct {
	ID    engine.ID
	State engine.State
}

func (e *DuplicateError) Error() string {
	if e.State == engine.Waiting { // as a job is stored for its first second
		return fmt.Sprintf("job %d is this line, and has not ended", e.ID)
	}
	return fmt.Sprintf("job %d is this line, and is %s", e.ID, e.State)
}

func (s *session) dependsOnDir(spec engine.Spec) bool {
	kindName, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(spec.Line, spec.Name+":")), " ")
	return spec.Output != "" || slices.ContainsFunc(s.jobs.Catalogue, func(kind jobline.Kind) bool {
		return kind.Name == kindName && (kind.Files || kind.Verbatim)
	})
}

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
