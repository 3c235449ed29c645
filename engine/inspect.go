package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/internal/budget"
)

// Inspect returns the engine's limits, their use and its next timers. Its cost
// grows with the number of started jobs, not with the number that wait.
func (e *Engine) Inspect() inspect.Snapshot {
	asked := time.Now()
	snapshot := inspect.Snapshot{Limits: inspect.Limits{Cores: e.options.Cores, Memory: e.options.Memory}}
	e.call(func() {
		snapshot.Lag = time.Since(asked)
		e.inspectJobs(&snapshot)
		e.inspectLimits(&snapshot)
		snapshot.Timers = e.nextTimers()
	})
	if e.options.Cluster != nil {
		snapshot.Machines = e.options.Cluster.Machines()
	}
	return snapshot
}

func (e *Engine) inspectJobs(s *inspect.Snapshot) {
	s.Running, s.Paused, s.Waiting = e.counts[Running], e.counts[Paused], e.counts[Waiting]
	s.Writes = e.writes + len(e.backlog)
	for j := range e.unsaved {
		if !j.savedAt.IsZero() {
			s.Unsaved++
		}
	}
}

func (e *Engine) inspectLimits(s *inspect.Snapshot) {
	s.Limits, s.Slots = inspect.Limits(e.limits()), e.coreHolders()
	for _, j := range e.started {
		s.Memory += j.attempt.held.Memory
	}
	use := e.budget.Slots.Use()
	for _, name := range slices.Sorted(maps.Keys(use)) {
		s.Named = append(s.Named, inspect.NamedLimit{Name: name, Used: use[name], Size: e.budget.Slots.Size(name)})
	}
}

// coreHolders has a job's ID for each core in use. It has more than the limit only if
// programs have set aside more. A built-in job that shares a program's core is left out.
func (e *Engine) coreHolders() (ids []int) {
	limit, reserved := e.budget.Cores, budget.Cores(0)
	for _, j := range e.started {
		limit, reserved = max(limit, j.group.Cores), reserved+j.coresInUse()
		for len(ids) < reserved.Whole() { // fractions add up before they are rounded
			ids = append(ids, int(j.id))
		}
	}
	computing := e.pool.Holders()
	ids = append(ids, computing[:min(len(computing), max(limit-len(ids), 0))]...)
	slices.Sort(ids)
	return ids
}

func (e *Engine) nextTimers() (timers []inspect.Timer) {
	const mostJobs = 100
	for _, j := range e.alarms[:min(len(e.alarms), mostJobs)] {
		e.timers(j, func(kind string, at time.Time) {
			timers = append(timers, inspect.Timer{Job: int(j.id), Kind: kind, In: max(time.Until(at), 0)})
		})
	}
	slices.SortStableFunc(timers, func(a, b inspect.Timer) int { return cmp.Or(cmp.Compare(a.In, b.In), cmp.Compare(a.Job, b.Job)) })
	return timers
}
