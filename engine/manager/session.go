package manager

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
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

func (s *session) act(command engine.Command) ([]engine.ID, error) { return s.apply(command), nil }

func (s *session) list(_ context.Context, ids []engine.ID) ([]engine.Status, error) {
	return s.engine.Lookup(ids), nil
}

func (s *session) follow() (eventSource, string, error) {
	return s.engine.Subscribe(engine.Latest), "", nil
}

func (s *session) inspect() (inspect.Snapshot, error) {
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
			if s.started[id] = started; started.stdin != nil {
				s.inputs[id] = started.stdin
			}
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
	batch := engine.Batch{Specs: specs, MustStore: submission.MustStore, Confirm: confirm}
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
		batch.Draft = draft
		s.estimate(specs)
	}

	batchHook := s.newBatchHook(submission.OnEnd, s.origin)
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
