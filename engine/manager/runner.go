package manager

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/socket"
	"github.com/quern-tui/quern/engine/store"
)

// A runner runs jobs in this process, for one command or, in the queue, for many.
type runner struct {
	jobs     *Jobs
	engine   *engine.Engine
	queue    bool
	server   *server
	observer observer
	hooks    hookRunner

	catchUp chan chan struct{} // asks handleEvents to say when it has seen all so far
	handled chan struct{}      // closed when handleEvents has returned

	mu      sync.Mutex
	started map[engine.ID]startedJob // until they end
	inputs  map[engine.ID]*os.File
}

// A startedJob is what the runner must do when a job ends.
type startedJob struct {
	session *session
	hooks   []*hook
	stdin   *os.File // to be closed once the engine has let go of the job
	timed   bool     // it runs from its beginning, so its time tells how long its line takes
}

// missingStore is the store of a user who has none. Jobs run, and say why they are not saved.
type missingStore struct{ err error }

func (n missingStore) Create() (engine.ID, engine.Folder, error) { return 0, nil, n.err }
func (n missingStore) Remove(engine.ID) error                    { return nil }

// newRunner serves on listener, which makes it the queue. Without one, it listens once it has stored a job.
func newRunner(jobs *Jobs, listener *socket.Listener) *runner {
	r := &runner{
		jobs: jobs, queue: listener != nil, started: map[engine.ID]startedJob{}, inputs: map[engine.ID]*os.File{},
		catchUp: make(chan chan struct{}), handled: make(chan struct{}),
	}
	options := engine.Options{Cores: MachineCores(), Owner: engine.Owner{Host: store.Host(), PID: os.Getpid(), Queue: r.queue}}
	if jobs.store != nil {
		options.Store, options.Release, options.SlotDir = jobs.store, true, jobs.slotDir
		jobs.store.Announce = func() store.Contact { return store.Contact{Socket: r.server.socket(), Queue: r.queue} }
	} else if jobs.homeErr != nil {
		options.Store = missingStore{jobs.homeErr}
	}
	r.engine = engine.New(options)
	r.server = newServer(r, listener)
	r.observer.runner, r.hooks.runner = r, r
	go r.handleEvents(r.engine.Subscribe(engine.Latest))
	return r
}

// close stops and saves every job, and waits for hooks.
func (r *runner) close() {
	r.engine.Close()
	<-r.handled
	r.observer.close()
	r.hooks.running.Wait()
	r.server.close()
}

func (r *runner) handleEvents(events *engine.Subscription) {
	defer close(r.handled)
	for {
		var caughtUp chan struct{}
		select {
		case <-events.Ready():
		case caughtUp = <-r.catchUp:
		}
		batch, err := events.Poll()
		for _, event := range batch {
			job := event.Job
			if event.Type == engine.Released || event.Type == engine.Removed {
				r.closeInput(job.ID)
			}
			switch {
			case event.Type == engine.Released && job.State != engine.Done:
				r.observer.update() // its dependants now await it from outside
			case event.Type == engine.Removed, event.Type == engine.StateChanged && !job.State.Alive() && job.State != engine.Ready:
				r.jobEnded(job)
			}
		}
		if caughtUp != nil {
			close(caughtUp)
		}
		if err != nil {
			return
		}
	}
}

// closeInput tells whatever writes to a job's standard input that nobody will read it.
func (r *runner) closeInput(id engine.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if input := r.inputs[id]; input != nil {
		input.Close()
		delete(r.inputs, id)
	}
}

// minRecordedDuration is the least time that is worth remembering for an estimate.
const minRecordedDuration = time.Second

func (r *runner) jobEnded(job *engine.Status) {
	r.mu.Lock()
	started, known := r.started[job.ID]
	delete(r.started, job.ID)
	r.mu.Unlock()
	if !known {
		return
	}
	if started.timed && job.State == engine.Done && job.Retried == 0 && job.Elapsed >= minRecordedDuration && !job.Saved.IsZero() {
		r.jobs.store.AddDuration(job.Line, job.Dir, job.Elapsed)
	}
	for _, h := range started.hooks {
		r.hooks.jobEnded(h, job)
	}
	started.session.release(1)
}

// handleAll returns once every event so far has been handled.
func (r *runner) handleAll() {
	caughtUp := make(chan struct{})
	select {
	case r.catchUp <- caughtUp:
		<-caughtUp
	case <-r.handled:
	}
}

// wait returns once no job is alive and no hook runs.
func (r *runner) wait(ctx context.Context) error {
	if err := r.engine.Wait(ctx); err != nil {
		return err
	}
	r.handleAll()
	return r.hooks.await(ctx, nil, nil)
}

// apply returns the IDs of the jobs that it does not have.
func (r *runner) apply(command engine.Command) []engine.ID {
	if command.Action == engine.Start || command.Action == Toggle {
		r.settleEnded()
	}
	return apply(r.engine, command)
}

// settleEnded waits until the jobs that have ended are in the store, from where
// they are continued together with all that failed for want of them.
func (r *runner) settleEnded() {
	if r.jobs.store != nil {
		ended := r.engine.Select(func(_ *engine.Group, state engine.State) bool {
			return state == engine.Failed || state == engine.Cancelled || state == engine.Interrupted
		})
		_ = r.engine.Settle(r.jobs.ctx, ended...)
	}
}

func (r *runner) settle(ctx context.Context, ids []engine.ID) error {
	return r.engine.Settle(ctx, ids...)
}

// awaitHooks is settle, and then waits for the hooks that the jobs' ends have set off.
func (r *runner) awaitHooks(ctx context.Context, ids []engine.ID, notice func(string)) error {
	err := r.settle(ctx, ids)
	r.handleAll()
	return errors.Join(err, r.hooks.await(ctx, ids, notice))
}
