package engine

import (
	"fmt"
	"slices"
	"strings"

	walk "github.com/quern-tui/quern/engine/internal/prerequisite"
)

// A prerequisite is what its dependants know of a job, which may be outside the engine.
type prerequisite struct {
	id         ID
	name       string
	state      State
	removed    bool
	dependants []*job // some may be discarded
	waiting    int    // those that are not
}

// label is a job's name, or its ID if it is only named after its kind, as many others may be.
func label(id ID, name, line string) string {
	if name == "" || strings.HasPrefix(line, name+" ") {
		return fmt.Sprint("job ", id)
	}
	return name
}

// failure says why the prerequisite's dependants cannot start, or is empty if they may yet.
func (p *prerequisite) failure() string {
	switch {
	case p == nil || p.state == Done:
		return ""
	case p.removed:
		return "needs " + p.name + ", which was deleted"
	case p.state == Failed:
		return "needs " + p.name + ", which failed"
	case p.state == Cancelled:
		return "needs " + p.name + ", which was cancelled"
	}
	return ""
}

// Awaited returns the jobs outside the engine that its live jobs come after.
func (e *Engine) Awaited() (ids []ID) {
	e.call(func() {
		for id, p := range e.outside {
			if slices.ContainsFunc(p.dependants, func(j *job) bool { return j.state.Alive() }) {
				ids = append(ids, id)
			}
		}
	})
	slices.Sort(ids)
	return ids
}

// Observe tells the engine how jobs outside it stand, and passes over any that it does not await.
func (e *Engine) Observe(events ...Event) {
	e.call(func() {
		for _, event := range events {
			if p := e.outside[event.Job.ID]; p != nil {
				p.name, p.removed = label(p.id, event.Job.Name, event.Job.Line), event.Type == Removed
				e.updatePrerequisite(p, event.Job.State)
			}
		}
	})
}

// linkPrerequisites makes j a dependant of those of its prerequisites that are not done.
func (e *Engine) linkPrerequisites(j *job, gone bool) {
	ids := j.after
	j.after = nil
	for _, id := range ids {
		local, p := e.byID[id], e.prerequisites[id]
		if local != nil && local.state == Done {
			continue
		}
		if p == nil {
			p = &prerequisite{id: id, name: label(id, "", ""), state: Waiting, removed: gone}
			if e.prerequisites[id] = p; local != nil {
				p.name, p.state, p.removed = label(id, local.spec.Name, local.spec.Line), local.state, local.removed
			} else {
				e.outside[id] = p
			}
		}
		p.dependants, p.waiting = append(p.dependants, j), p.waiting+1
		j.after, j.awaits = append(j.after, id), append(j.awaits, p)
	}
}

// unlinkPrerequisites is for a job that leaves the engine. Its own dependants now await it from outside.
func (e *Engine) unlinkPrerequisites(j *job) {
	for _, p := range j.awaits {
		if p.waiting--; p.waiting == 0 && e.prerequisites[p.id] == p {
			e.forgetPrerequisite(p)
		}
	}
	j.awaits = nil
	if p := e.prerequisites[j.id]; p != nil {
		e.outside[j.id] = p
	}
}

func (e *Engine) forgetPrerequisite(p *prerequisite) {
	delete(e.prerequisites, p.id)
	delete(e.outside, p.id)
	p.dependants = nil
}

// tellDependants passes on a change in one of the engine's own jobs.
func (e *Engine) tellDependants(j *job) {
	if p := e.prerequisites[j.id]; p != nil {
		delete(e.outside, j.id)
		p.name, p.removed = label(j.id, j.spec.Name, j.spec.Line), j.removed
		e.updatePrerequisite(p, j.state)
	}
}

func (e *Engine) updatePrerequisite(p *prerequisite, state State) {
	// Dependants see no difference between waiting, running and paused.
	unchanged := p.state.Alive() && state.Alive() && !p.removed && e.outside[p.id] == nil
	if p.state = state; unchanged {
		return
	}
	failed := p.failure() != ""
	for _, j := range p.dependants {
		if j.discarded {
			continue
		}
		if failed {
			j.blockedBy = p
		}
		for len(j.awaits) > 0 && j.awaits[0].state == Done {
			j.after, j.awaits = j.after[1:], j.awaits[1:]
		}
		e.markPending(j)
	}
	if state == Done {
		e.forgetPrerequisite(p)
	}
}

// whyBlocked returns why the job can never start, or "". With fresh it looks at
// every prerequisite, and else only if one has been seen to fail.
func (j *job) whyBlocked(fresh bool) string {
	if j.blockedBy.failure() == "" && (fresh || j.blockedBy != nil) {
		j.blockedBy = nil
		if i := slices.IndexFunc(j.awaits, func(p *prerequisite) bool { return p.failure() != "" }); i >= 0 {
			j.blockedBy = j.awaits[i]
		}
	}
	return j.blockedBy.failure()
}

// startingWith returns the jobs that start when roots do.
func (e *Engine) startingWith(roots []*job) []*job {
	prerequisites := func(j *job) (jobs []*job) {
		for _, id := range j.after {
			if local := e.byID[id]; local != nil {
				jobs = append(jobs, local)
			}
		}
		return jobs
	}
	dependants := func(j *job) []*job {
		if p := e.prerequisites[j.id]; p != nil {
			return p.dependants
		}
		return nil
	}
	return walk.Walk(roots, prerequisites, dependants, func(j *job, asPrerequisite bool) bool {
		return !j.discarded && (asPrerequisite && (j.state == Ready || j.state == Interrupted) || !asPrerequisite && j.blocked)
	})
}

// findCycle returns a cycle among jobs 0 to len(after)-1, of which i comes after
// those in after[i], with its first job at both ends. It is nil if there is none.
func findCycle(after [][]int) []int {
	const unseen, onPath, cleared = 0, 1, 2
	marks, next := make([]byte, len(after)), make([]int, len(after))
	for root := range after {
		for path := []int{root}; len(path) > 0 && marks[root] != cleared; {
			i := path[len(path)-1]
			if marks[i] = onPath; next[i] == len(after[i]) {
				marks[i], path = cleared, path[:len(path)-1]
				continue
			}
			k := after[i][next[i]]
			switch next[i]++; marks[k] {
			case onPath:
				return append(path[slices.Index(path, k):], k)
			case unseen:
				path = append(path, k)
			}
		}
	}
	return nil
}
