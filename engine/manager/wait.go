package manager

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/internal/prerequisite"
	"github.com/quern-tui/quern/engine/store"
)

// A Waiting says what to wait for.
type Waiting struct {
	// IDs are the jobs. With none, they are all that this machine's queues have
	// been given since the last such wait, and while this one lasts.
	IDs []engine.ID
	// Caller is the job that waits, if one does. It is left out, with all that comes after it.
	Caller engine.ID
	// InHook says that a hook waits, which must not wait for itself.
	InHook bool
	// Show, if set, is called with each job at first, and whenever it changes.
	Show func(*engine.Status)
}

// skips reports whether to leave out a job that is waiting for jobs too. Two such jobs would
// wait for each other, so the later one skips the earlier, and a hook skips any.
func (w Waiting) skips(job *engine.Status) bool {
	return len(w.IDs) == 0 && job.AwaitsJobs && (job.ID < w.Caller || w.InHook)
}

// Wait blocks until jobs have ended and their hooks have run, or ctx ends. It
// returns those that are not done; a deleted one has no state.
func (j *Jobs) Wait(ctx context.Context, w Waiting) (undone []engine.Status, err error) {
	if err := j.needStore(); err != nil {
		return nil, err
	}
	if caller, err := j.store.Get(w.Caller); err == nil && caller.Held() && !w.InHook {
		if peer, err := j.connectTo(ctx, caller.Holder); err == nil {
			_ = callForError(ctx, peer, methodLendCores, idList{[]engine.ID{w.Caller}}) // at worst it keeps them
		}
	}
	jobs := map[engine.ID]*engine.Status{}
	if len(w.IDs) > 0 {
		err = j.awaitEnds(ctx, w, w.IDs, jobs)
	} else {
		err = j.awaitQueued(ctx, w, jobs)
	}
	for _, id := range slices.Sorted(maps.Keys(jobs)) {
		if jobs[id].State != engine.Done && !w.skips(jobs[id]) {
			undone = append(undone, *jobs[id])
		}
	}
	return undone, err
}

// awaitQueued is Wait with no IDs. It looks again after each round, as jobs and hooks may queue more.
func (j *Jobs) awaitQueued(ctx context.Context, w Waiting, jobs map[engine.ID]*engine.Status) error {
	since := j.store.Waited(0)
	if own := j.store.Waited(w.Caller); own.After(since) {
		since = own
	}
	for hooksRun := false; ; hooksRun = true {
		now := time.Now()
		unfinished, err := j.store.Unfinished("")
		if err != nil {
			return err
		}
		conserveMemory(len(unfinished))
		var ids []engine.ID
		for _, job := range withoutCaller(unfinished, w) {
			live := job.Held() && job.Holder.Queue && !job.Holder.Remote()
			if seen := jobs[job.ID]; seen != nil && (w.skips(seen) || seen.SaveError != "") {
				continue
			} else if live || job.Queued.After(since) && (seen == nil || seen.State != job.State) {
				ids = append(ids, job.ID)
			}
		}
		if len(ids) == 0 && hooksRun {
			if len(jobs) > 0 {
				_ = j.store.SetWaited(w.Caller, now) // at worst the next wait tells of the same failures
			}
			return nil
		}
		if err := j.awaitEnds(ctx, w, ids, jobs); err != nil {
			return err
		}
	}
}

// withoutCaller leaves out the jobs that cannot end before the caller does.
func withoutCaller(jobs []*store.Job, w Waiting) []*store.Job {
	if w.Caller == 0 || w.InHook {
		return slices.DeleteFunc(jobs, func(job *store.Job) bool { return job.ID == w.Caller })
	}
	dependants := map[engine.ID][]engine.ID{}
	for _, job := range jobs {
		for _, id := range job.After {
			dependants[id] = append(dependants[id], job.ID)
		}
	}
	later := prerequisite.Walk([]engine.ID{w.Caller}, func(engine.ID) []engine.ID { return nil },
		func(id engine.ID) []engine.ID { return dependants[id] }, func(engine.ID, bool) bool { return true })
	slices.Sort(later)
	return slices.DeleteFunc(jobs, func(job *store.Job) bool { _, found := slices.BinarySearch(later, job.ID); return found })
}

// awaitEnds waits until the jobs of ids have ended and their hooks have run. It keeps their statuses in jobs.
func (j *Jobs) awaitEnds(ctx context.Context, w Waiting, ids []engine.ID, jobs map[engine.ID]*engine.Status) error {
	if len(ids) > 0 {
		t := j.track(selection{ids: func() []engine.ID { return ids }, whileAlive: true})
		defer t.Close()
		alive := map[engine.ID]bool{}
		for _, id := range ids {
			alive[id] = true
		}
		for len(alive) > 0 {
			update, err := t.Next(ctx)
			if err != nil {
				return err
			}
			for _, event := range update.Events {
				job := event.Job
				switch {
				case event.Type == engine.MilestoneReached || event.Type == engine.Logged:
					continue
				case event.Type == engine.Removed && job.State != engine.Done:
					job = &engine.Status{ID: job.ID, Name: job.Name}
				}
				if jobs[job.ID] = job; job.State.Alive() && !w.skips(job) {
					alive[job.ID] = true
				} else {
					delete(alive, job.ID)
				}
				if w.Show != nil {
					w.Show(job)
				}
			}
		}
	}

	// Any process may be storing one of the ends, or running its hook.
	for _, h := range j.store.Holders() {
		if len(w.IDs) == 0 && !h.Queue {
			continue
		}
		connecting, cancel := context.WithTimeout(ctx, listTimeout)
		if h.Queue {
			connecting = ctx
		}
		peer, err := j.connectTo(connecting, h)
		cancel()
		switch {
		case err != nil:
		case w.InHook:
			_ = peer.settle(ctx, ids)
		case len(w.IDs) == 0:
			_ = peer.settle(ctx, ids)
			_ = peer.awaitHooks(ctx, nil)
		default:
			_ = peer.awaitHooks(ctx, ids) // a process that has ended has no more to do
		}
	}
	return ctx.Err()
}
