package manager

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
)

// List implements [Manager].
func (j *Jobs) List(scope Scope) ([]engine.Status, error) {
	var stored []*store.Job
	var err error
	switch {
	case j.store == nil && j.backend == nil:
		return nil, j.needStore()
	case j.store == nil:
	case scope == All:
		stored, err = j.store.All()
	case scope == Unfinished:
		stored, err = j.store.Unfinished("")
	}
	own := j.OwnIDs()
	if j.store != nil && scope != All {
		stored = j.appendMissing(stored, own)
	}
	return j.withLiveStatus(stored, own), err
}

// OwnJobs is List(Own) in bounded memory. It needs a store.
func (j *Jobs) OwnJobs() iter.Seq[engine.Status] {
	return func(yield func(engine.Status) bool) {
		for ids := range slices.Chunk(j.OwnIDs(), maxEventsPerMessage) {
			for _, job := range j.withLiveStatus(j.appendMissing(nil, ids), ids) {
				if !yield(job) {
					return
				}
			}
		}
	}
}

// appendMissing reads those of ids that stored, which is sorted, lacks. It skips any that the store does not have.
func (j *Jobs) appendMissing(stored []*store.Job, ids []engine.ID) []*store.Job {
	have, read := len(stored), j.store.Reader()
	for _, id := range ids {
		if _, found := slices.BinarySearchFunc(stored[:have], id, func(job *store.Job, id engine.ID) int { return cmp.Compare(job.ID, id) }); !found {
			if job, err := read(id); err == nil {
				stored = append(stored, job)
			}
		}
	}
	return stored
}

// Get returns a job as it was last saved. The error wraps [store.ErrNotFound] if there is none.
func (j *Jobs) Get(id engine.ID) (engine.Status, error) {
	if err := j.needStore(); err != nil {
		return engine.Status{}, err
	}
	job, err := j.store.Get(id)
	if err != nil {
		return engine.Status{}, err
	}
	return job.Status, nil
}

// listTimeout is how long a process gets to list its jobs. One that is suspended never does,
// and its jobs are then shown as last saved.
const listTimeout = 500 * time.Millisecond

// withLiveStatus returns the stored jobs, sorted by ID, each as its process has it now. It adds
// those of own that are not stored. It asks each process for a part at a time, so that a long
// list neither holds up that process's loop nor fills its memory.
func (j *Jobs) withLiveStatus(stored []*store.Job, own []engine.ID) []engine.Status {
	conserveMemory(len(stored))
	jobs, index := make([]engine.Status, len(stored)), make(map[engine.ID]int, len(stored))
	holders := map[*store.Holder][]engine.ID{}
	for i, job := range stored {
		jobs[i], index[job.ID] = job.Status, i
		if h := job.Holder; h != nil && !h.Remote() && h.Socket != "" && !j.store.IsSelf(h) {
			holders[h] = append(holders[h], job.ID)
		}
	}

	var mu sync.Mutex
	answered := make([]bool, len(stored))
	merge := func(live []engine.Status) {
		mu.Lock()
		defer mu.Unlock()
		for _, job := range live {
			i, isStored := index[job.ID]
			if isStored && (i >= len(stored) || stored[i].Holder == nil && stored[i].Saved.After(job.Saved)) {
				continue // it has ended since
			}
			if isStored {
				jobs[i], answered[i] = job, true
			} else if j.tag != "" && job.Owner.Command == j.tag {
				jobs, index[job.ID] = append(jobs, job), len(jobs)
			}
		}
	}
	var asking sync.WaitGroup
	for h, ids := range holders {
		asking.Go(func() {
			for part := range slices.Chunk(ids, maxEventsPerMessage) {
				live, err := j.listHeld(h, part)
				if err != nil {
					return
				}
				merge(live)
			}
		})
	}
	for part := range slices.Chunk(own, maxEventsPerMessage) {
		live, _ := j.backend.list(j.ctx, part)
		merge(live)
	}
	asking.Wait()

	// A process knows nothing of a job that it has let go of since the store was read.
	read := j.store.Reader()
	for i, job := range stored {
		if !answered[i] && job.Holder != nil && !job.Holder.Remote() {
			if job, err := read(job.ID); err == nil {
				jobs[i] = job.Status
			}
		}
	}
	slices.SortFunc(jobs, func(a, b engine.Status) int { return cmp.Compare(a.ID, b.ID) })
	return jobs
}

func (j *Jobs) listHeld(h *store.Holder, ids []engine.ID) ([]engine.Status, error) {
	ctx, cancel := context.WithTimeout(j.ctx, listTimeout)
	defer cancel()
	peer, err := j.connectTo(ctx, h)
	if err != nil {
		return nil, err
	}
	return peer.list(ctx, ids)
}
