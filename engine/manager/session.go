package manager

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/jobline"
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

// open returns a session with one user, the command. The caller must release that.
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
	raiseProcs(max(command.Cores, MachineCores()))
	s.users.Add(1)
	return s, nil
}

// release closes the session's cluster once its last user has gone.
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
