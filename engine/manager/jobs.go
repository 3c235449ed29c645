package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/remote"
	"github.com/quern-tui/quern/engine/store"
)

// A Config describes a program.
type Config struct {
	// Name is the program's, and its store's; see [store.Home]. Without one, nothing is stored.
	Name      string
	Catalogue jobline.Catalogue
	// Notice is called, from any goroutine, with sentences for the user.
	Notice func(string)
	// Connect, if set, opens the cluster that [Command.Cluster] describes.
	Connect func(options []byte, notice func(string)) (Cluster, error)
}

// A Cluster is an [remote.Cluster] that can be closed.
type Cluster interface {
	remote.Cluster
	Close()
}

// A Command is what one run of the program gives to all the jobs that it starts or continues.
type Command struct {
	Dir   string
	Env   []string
	Umask fs.FileMode
	// Cores, unless it is zero, is the most that its jobs take between them.
	Cores int
	// Cluster, if it is not empty, is for [Config.Connect].
	Cluster []byte
	// OnEnd is the hook for jobs that have none of their own. It runs whenever the last of them ends.
	OnEnd string
}

// Origin is where the command's lines are typed.
func (c Command) Origin() jobline.Origin {
	return jobline.Origin{Dir: c.Dir, Env: append([]string{}, c.Env...), Umask: &c.Umask}
}

// A holder is a process that runs jobs: this one, or one behind a socket.
type holder interface {
	// act returns the IDs of the jobs that the process does not have.
	act(engine.Command) (unknown []engine.ID, err error)
	// settle returns once actions on the jobs have taken effect.
	settle(ctx context.Context, ids []engine.ID) error
	list(ctx context.Context, ids []engine.ID) ([]engine.Status, error)
	inspect() (inspect.Snapshot, error)
}

// A backend is the holder that a command gives its jobs to.
type backend interface {
	holder
	submit(Submission) (Receipt, error)
	resume(Resumption) (started []engine.ID, faults []error)
	// interrupt stops and saves the command's jobs.
	interrupt() error
	// follow subscribes to all the holder's jobs. key is its socket, or empty for this process.
	follow() (source eventSource, key string, err error)
}

// Jobs sees and controls the jobs of every process, and those in the store. It
// starts none until it is made part of a [Local] or a [Client].
type Jobs struct {
	Config
	store   *store.Store // nil if there is none
	homeErr error        // why there is none, if there should be
	backend backend      // nil at first
	tag     string       // the [engine.Owner.Command] of its own jobs

	ctx        context.Context // ends at Close
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
	// Actions go to the backend in order, and what it does not have goes on, in
	// order too, to the store and other processes, which may be slow.
	direct, indirect actionQueue

	// starting is held for reading while jobs are submitted or continued.
	starting sync.RWMutex
	finished bool // no more may be

	mu      sync.Mutex
	own     map[engine.ID]bool // true until it has been seen to end
	watches map[*tracker]bool
	peers   map[string]*connection // by socket
}

// Open returns a program's jobs, and touches nothing yet. It must be closed.
func Open(config Config) *Jobs {
	if config.Notice == nil {
		config.Notice = func(string) {}
	}
	j := &Jobs{Config: config, own: map[engine.ID]bool{}, watches: map[*tracker]bool{}, peers: map[string]*connection{}}
	j.ctx, j.cancel = context.WithCancel(context.Background())
	j.direct.goroutines, j.indirect.goroutines = &j.goroutines, &j.goroutines
	if config.Name != "" {
		var home string
		if home, j.homeErr = store.Home(config.Name); j.homeErr == nil {
			j.store = store.Open(home, func(text string) { j.Notice(text) })
		}
	}
	return j
}

// Close ends every Watch and connection. Close any Local first.
func (j *Jobs) Close() {
	j.cancel()
	j.mu.Lock()
	peers := slices.Collect(maps.Values(j.peers))
	j.mu.Unlock()
	for _, peer := range peers {
		peer.close()
	}
	j.goroutines.Wait()
	if j.store != nil {
		j.store.Close()
	}
}

// needStore says why there is none, if so.
func (j *Jobs) needStore() error {
	if j.store == nil {
		return cmp.Or(j.homeErr, errors.New("this program stores no jobs"))
	}
	return nil
}

var errNoBackend = errors.New("this command starts no jobs")

// Submit implements [Manager].
func (j *Jobs) Submit(submission Submission) (Receipt, error) {
	j.starting.RLock()
	defer j.starting.RUnlock()
	if j.backend == nil || j.finished {
		return Receipt{}, errNoBackend
	}
	receipt, err := j.backend.submit(submission)
	j.adopt(receipt.IDs)
	return receipt, err
}

// A Resumption asks for stored jobs to be continued.
type Resumption struct {
	IDs              []engine.ID
	AcceptEnv, Force bool
	// Adjust, if set, may change each job before it is continued. Only a [Local] calls it.
	Adjust func(id engine.ID, spec *engine.Spec)
}

// Resume continues stored jobs, with their unfinished prerequisites and the
// jobs that failed for want of any of these. It returns those that it started,
// and why any that were named are left. One that is done is in neither list.
func (j *Jobs) Resume(resumption Resumption) (started []engine.ID, faults []error) {
	j.starting.RLock()
	defer j.starting.RUnlock()
	if j.backend == nil || j.finished {
		return nil, []error{errNoBackend}
	}
	started, faults = j.backend.resume(resumption)
	j.adopt(started)
	return started, faults
}

// Finish returns once all that the command has asked for has reached its jobs. It can then start no more.
func (j *Jobs) Finish() {
	j.flush()
	j.starting.Lock()
	defer j.starting.Unlock()
	j.finished = true
}

// Interrupt is Finish, and then stops the jobs that this command started or continued. It returns once they are saved.
func (j *Jobs) Interrupt() error {
	j.Finish()
	return j.backend.interrupt()
}

// adopt notes jobs as this command's own.
func (j *Jobs) adopt(ids []engine.ID) {
	j.mu.Lock()
	for _, id := range ids {
		j.own[id] = true
	}
	j.mu.Unlock()
	if len(ids) > 0 {
		j.rescan()
	}
}

// rescan has every Watch look at the store again.
func (j *Jobs) rescan() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for t := range j.watches {
		t.requestScan()
	}
}

// Owns implements [Manager].
func (j *Jobs) Owns(id engine.ID) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.own[id]
}

// OwnIDs returns the jobs that this command has started or continued, in order.
func (j *Jobs) OwnIDs() []engine.ID {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Sorted(maps.Keys(j.own))
}

// Dir implements [Manager].
func (j *Jobs) Dir(id engine.ID) string {
	if j.store == nil {
		return ""
	}
	return j.store.ResultDir(id)
}

// OpenLog implements [Manager].
func (j *Jobs) OpenLog(id engine.ID) (*os.File, error) {
	if j.store == nil {
		return nil, os.ErrNotExist
	}
	return j.store.OpenLog(id)
}

// Inspect implements [Manager].
func (j *Jobs) Inspect() (inspection inspect.Snapshot) {
	if j.backend != nil {
		inspection, _ = j.backend.inspect() // a queue that has died has nothing in it
	}
	return inspection
}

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
		stored = j.complete(stored, own)
	}
	return j.upToDate(stored, own), err
}

// OwnJobs is List of Own in bounded memory, for a program that has a store.
func (j *Jobs) OwnJobs() iter.Seq[engine.Status] {
	return func(yield func(engine.Status) bool) {
		for ids := range slices.Chunk(j.OwnIDs(), mostEvents) {
			for _, job := range j.upToDate(j.complete(nil, ids), ids) {
				if !yield(job) {
					return
				}
			}
		}
	}
}

// complete adds to some stored jobs those of ids that they lack and that the store has.
func (j *Jobs) complete(stored []*store.Job, ids []engine.ID) []*store.Job {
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

// listTimeout is how long a process gets to tell of its jobs, which are else shown as last saved. It may be suspended.
const listTimeout = 500 * time.Millisecond

// upToDate returns jobs as their processes have them now, by ID, with those of
// own that are not stored. It asks for a part at a time, so that a long list
// neither holds up a process's loop nor swells its memory.
func (j *Jobs) upToDate(stored []*store.Job, own []engine.ID) []engine.Status {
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
	told := make([]bool, len(stored))
	merge := func(live []engine.Status) {
		mu.Lock()
		defer mu.Unlock()
		for _, job := range live {
			i, isStored := index[job.ID]
			if isStored && (i >= len(stored) || stored[i].Holder == nil && stored[i].Saved.After(job.Saved)) {
				continue // it has ended since
			}
			if isStored {
				jobs[i], told[i] = job, true
			} else if j.tag != "" && job.Owner.Command == j.tag {
				jobs, index[job.ID] = append(jobs, job), len(jobs)
			}
		}
	}
	var asking sync.WaitGroup
	for h, ids := range holders {
		asking.Go(func() {
			for part := range slices.Chunk(ids, mostEvents) {
				live, err := j.listHeld(h, part)
				if err != nil {
					return
				}
				merge(live)
			}
		})
	}
	for part := range slices.Chunk(own, mostEvents) {
		live, _ := j.backend.list(j.ctx, part)
		merge(live)
	}
	asking.Wait()

	// A process knows nothing of a job that it has let go of since the store was read.
	read := j.store.Reader()
	for i, job := range stored {
		if !told[i] && job.Holder != nil && !job.Holder.Remote() {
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
	peer, err := j.reach(ctx, h)
	if err != nil {
		return nil, err
	}
	return peer.list(ctx, ids)
}

// reach returns a connection to another process of this machine.
func (j *Jobs) reach(ctx context.Context, h *store.Holder) (*connection, error) {
	switch {
	case h.Remote():
		return nil, fmt.Errorf("it is on %s, and can be controlled only there", h.Host)
	case h.Name == "":
		return nil, fmt.Errorf("process %d of an older release has it; stop it there", h.PID)
	case h.Socket == "":
		return nil, fmt.Errorf("process %d has it, and cannot be reached", h.PID)
	}
	j.mu.Lock()
	peer := j.peers[h.Socket]
	j.mu.Unlock()
	if peer == nil || peer.broken() {
		var err error
		if peer, err = dial(ctx, h.Socket, j.Notice); err != nil {
			return nil, fmt.Errorf("process %d has it, and does not answer: %w", h.PID, err)
		}
		peer = j.keep(h.Socket, peer)
	}
	if peer.pid != h.PID { // a later queue has the same name
		return nil, fmt.Errorf("process %d has it, and its socket was deleted; 'kill %[1]d' has it save and stop its jobs", h.PID)
	}
	return peer, nil
}

// keep returns the one connection to a socket, which Close will end.
func (j *Jobs) keep(socket string, peer *connection) *connection {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.DeleteFunc(j.peers, func(_ string, old *connection) bool { return old.broken() })
	if other := j.peers[socket]; other != nil || j.ctx.Err() != nil {
		peer.close()
		return cmp.Or(other, peer)
	}
	j.peers[socket] = peer
	return peer
}
