package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/quern-tui/quern/engine/inspect"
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
	s.Limits, s.Slots = inspect.Limits(e.limits()), e.pool.Holders()
	for _, j := range e.started {
		s.Slots = append(s.Slots, slices.Repeat([]int{int(j.id)}, j.coresInUse().Whole())...)
		s.Memory += j.attempt.held.Memory
	}
	slices.Sort(s.Slots)
	use := e.budget.Slots.Use()
	for _, name := range slices.Sorted(maps.Keys(use)) {
		s.Named = append(s.Named, inspect.NamedLimit{Name: name, Used: use[name], Size: e.budget.Slots.Size(name)})
	}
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
