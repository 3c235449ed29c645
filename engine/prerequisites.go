package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine/internal/prerequisite"
)

// An awaitedJob is what its dependants know of a prerequisite, which may be outside the engine.
type awaitedJob struct {
	id         ID
	name       string
	state      State
	removed    bool
	dependants []*job // some may be forgotten
	waiting    int    // those that are not
}

// label is a job's name. If that is only the name of its kind, which many jobs share, it is the job's ID.
func label(id ID, name, line string) string {
	if name == "" || strings.HasPrefix(line, name+" ") {
		return fmt.Sprint("job ", id)
	}
	return name
}

// failure says why the prerequisite's dependants cannot start, or is empty if they may yet.
func (p *awaitedJob) failure() string {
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

// Observe tells the engine the state of jobs outside it. It ignores any that it does not await.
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
// With missingAreDeleted, any that the engine does not have is taken to be deleted.
func (e *Engine) linkPrerequisites(j *job, missingAreDeleted bool) {
	ids := j.after
	j.after = nil
	for _, id := range ids {
		local, p := e.byID[id], e.prerequisites[id]
		if local != nil && local.state == Done {
			continue
		}
		if p == nil {
			p = &awaitedJob{id: id, name: label(id, "", ""), state: Waiting, removed: missingAreDeleted}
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

func (e *Engine) forgetPrerequisite(p *awaitedJob) {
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

func (e *Engine) updatePrerequisite(p *awaitedJob, state State) {
	// Dependants see no difference between waiting, running and paused.
	unchanged := p.state.Alive() && state.Alive() && !p.removed && e.outside[p.id] == nil
	if p.state = state; unchanged {
		return
	}
	failed := p.failure() != ""
	for _, j := range p.dependants {
		if j.forgotten {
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

// whyBlocked returns why the job can never start, or "". To be quick, it looks at
// the other prerequisites only if the one that had failed has been started again.
func (j *job) whyBlocked() string {
	if j.blockedBy != nil {
		j.findBlocker()
	}
	return j.blockedBy.failure()
}

// findBlocker sets blockedBy to a prerequisite that has failed, or to nil if none has.
func (j *job) findBlocker() {
	if j.blockedBy.failure() != "" {
		return
	}
	j.blockedBy = nil
	if i := slices.IndexFunc(j.awaits, func(p *awaitedJob) bool { return p.failure() != "" }); i >= 0 {
		j.blockedBy = j.awaits[i]
	}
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
	return prerequisite.Walk(roots, prerequisites, dependants, func(j *job, asPrerequisite bool) bool {
		return !j.forgotten && (asPrerequisite && (j.state == Ready || j.state == Interrupted) || !asPrerequisite && j.blocked)
	})
}
