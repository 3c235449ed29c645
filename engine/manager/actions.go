package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
)

// answerTimeout is how long another command gets to take an action. It may be suspended.
const answerTimeout = 5 * time.Second

// An actionQueue runs functions one at a time, in order, on a goroutine that lasts while there are any.
type actionQueue struct {
	goroutines *sync.WaitGroup

	mu      sync.Mutex
	waiting []func()
}

func (q *actionQueue) add(action func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting = append(q.waiting, action); len(q.waiting) > 1 {
		return
	}
	q.goroutines.Go(func() {
		for action != nil {
			action()
			q.mu.Lock()
			if q.waiting, action = q.waiting[1:], nil; len(q.waiting) > 0 {
				action = q.waiting[0]
			}
			q.mu.Unlock()
		}
	})
}

// A pendingRequest is one Request on its way to the processes that have its jobs.
type pendingRequest struct {
	*Jobs
	Request
	taken map[holder][]engine.ID
	errs  []error
}

// Do implements [Manager].
func (j *Jobs) Do(request Request) <-chan error {
	outcome := make(chan error, 1)
	request.IDs = slices.Clone(request.IDs)
	d := &pendingRequest{Jobs: j, Request: request, taken: map[holder][]engine.ID{}}
	finish := func() { j.goroutines.Go(func() { outcome <- d.finish() }) }
	j.toBackend.add(func() {
		rest := d.IDs
		if j.backend != nil {
			rest, _ = d.deliver(j.backend, rest) // the jobs of a queue that has died are in the store
		}
		if len(rest) == 0 {
			finish()
			return
		}
		j.toOthers.add(func() {
			d.deliverByStore(rest)
			finish()
		})
	})
	return outcome
}

// flush returns once every earlier Request has reached the processes that have its jobs.
func (j *Jobs) flush() {
	flushed := make(chan struct{})
	j.toBackend.add(func() { j.toOthers.add(func() { close(flushed) }) })
	<-flushed
}

// deliver returns the jobs that the holder does not have.
func (d *pendingRequest) deliver(h holder, ids []engine.ID) (rest []engine.ID, err error) {
	command := d.command()
	if command.IDs = ids; d.Action == engine.Remove {
		command.Action = engine.Cancel // they are deleted together, once they have stopped
	}
	if rest, err = h.act(command); err != nil {
		return ids, err
	}
	if len(rest) < len(ids) {
		d.taken[h] = append(d.taken[h], ids...)
	}
	return rest, nil
}

// deliverByStore finds each job's holder in the store and delivers the request there. It applies
// the request itself to the jobs that no process holds.
func (d *pendingRequest) deliverByStore(ids []engine.ID) {
	if d.store == nil {
		return
	}
	var stored []engine.ID
	held := map[*store.Holder][]engine.ID{}
	read := d.store.Reader()
	for _, id := range ids {
		switch job, err := read(id); {
		case errors.Is(err, store.ErrNotFound) && d.Action == engine.Remove:
		case err != nil:
			d.errs = append(d.errs, err)
		case job.Held():
			held[job.Holder] = append(held[job.Holder], id)
		default:
			stored = append(stored, id)
		}
	}
	for h, ids := range held {
		switch rest, err := d.deliverTo(h, ids); {
		case err == nil:
			stored = append(stored, rest...)
		case len(ids) > 1:
			d.errs = append(d.errs, fmt.Errorf("job %d and %d more: %w", ids[0], len(ids)-1, err))
		default:
			d.errs = append(d.errs, fmt.Errorf("job %d: %w", ids[0], err))
		}
	}

	switch d.Action {
	case engine.Start, Toggle:
		if len(stored) > 0 {
			_, errs := d.Resume(Resumption{IDs: stored, AcceptEnv: d.AcceptEnv, Force: d.Force})
			d.errs = append(d.errs, errs...)
		}
	case engine.Raise, engine.Lower, engine.SetPriority:
		for _, id := range stored {
			d.errs = append(d.errs, d.setStoredPriority(id))
		}
		d.rescan()
	}
}

func (d *pendingRequest) deliverTo(h *store.Holder, ids []engine.ID) (rest []engine.ID, err error) {
	if d.store.IsSelf(h) {
		return d.deliver(d.backend, ids)
	}
	timeout := answerTimeout + time.Duration(len(ids))*time.Millisecond
	if h.Queue { // no shell suspends it, so it is only busy
		timeout += startTimeout
	}
	ctx, cancel := context.WithTimeout(d.ctx, timeout)
	defer cancel()
	peer, err := d.connectTo(ctx, h)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, peer.close)()
	if rest, err = d.deliver(peer, ids); err != nil {
		err = noAnswer(h, cmp.Or(ctx.Err(), err))
	}
	return rest, err
}

func (d *pendingRequest) setStoredPriority(id engine.ID) error {
	stored, err := d.store.Claim(id)
	if errors.Is(err, store.ErrDone) {
		return nil
	} else if err != nil {
		return err
	}
	defer stored.Folder.Close()
	record := &stored.Status
	switch d.Action {
	case engine.Raise:
		record.Priority++
	case engine.Lower:
		record.Priority--
	default:
		record.Priority = d.Priority
	}
	record.Priority = min(max(record.Priority, engine.MinPriority), engine.MaxPriority)
	if record.State.Alive() {
		record.State, record.Reason = engine.Interrupted, ""
	}
	return stored.Folder.Save(record, stored.Checkpoint)
}

// finish waits for the action to take effect.
func (d *pendingRequest) finish() error {
	for h, ids := range d.taken {
		if d.Action != engine.Send {
			_ = h.settle(d.ctx, ids) // a process that has ended has no more to do
		}
		if d.Action == engine.Remove { // those that could not be stored are still there
			_, _ = h.act(engine.Command{Action: engine.Remove, IDs: ids})
			_ = h.settle(d.ctx, ids)
		}
	}
	if d.Action == engine.Remove && d.store != nil && errors.Join(d.errs...) == nil {
		d.errs = append(d.errs, d.Remove(d.IDs))
	}
	return errors.Join(d.errs...)
}

// Remove deletes stored jobs. Among its errors is a [*store.HeldError] for each that a process has.
func (j *Jobs) Remove(ids []engine.ID) error {
	if err := j.needStore(); err != nil {
		return err
	}
	defer j.rescan()
	return j.store.RemoveAll(ids)
}
