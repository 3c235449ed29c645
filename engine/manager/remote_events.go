package manager

import (
	"context"
	"errors"

	"github.com/quern-tui/quern/engine"
)

// A remoteEvents is another process's events. A suspended process sends none.
type remoteEvents struct {
	*wire
	first []engine.Event               // those that came with the subscription
	known map[engine.ID]*engine.Status // for what the events leave out
}

// subscribe returns once the process has begun to keep its events.
func subscribe(ctx context.Context, path string) (eventSource, error) {
	w, err := dialWire(ctx, path)
	if err != nil {
		return nil, err
	}
	r := &remoteEvents{wire: w, known: map[engine.ID]*engine.Status{}}
	if err = send(w, header{Method: methodSubscribe}, new(nothing), nil); err == nil {
		r.first, err = r.Next(ctx)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *remoteEvents) Next(ctx context.Context) ([]engine.Event, error) {
	if first := r.first; len(first) > 0 {
		r.first = nil
		return first, nil
	}
	defer context.AfterFunc(ctx, r.Close)()
	var h header
	var list eventList
	if err := errors.Join(r.decoder.Decode(&h), r.decoder.Decode(&list)); err != nil {
		return nil, err
	}
	for _, event := range list.Events {
		switch job := event.Job; event.Type {
		case engine.StateChanged:
			r.known[job.ID] = job
		case engine.Progressed:
			if known := r.known[job.ID]; known != nil {
				job.Line, job.Dir, r.known[job.ID] = known.Line, known.Dir, job
			}
		case engine.Released, engine.Removed:
			delete(r.known, job.ID)
		}
	}
	return list.Events, nil
}

func (r *remoteEvents) Close() { r.conn.Close() }
