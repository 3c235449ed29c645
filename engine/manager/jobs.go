package manager

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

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

// A Cluster is a [remote.Cluster] that can be closed.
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
	resume(Resumption) (started []engine.ID, errs []error)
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
	// An action goes first to the backend. Jobs that it does not have are then looked for in the
	// store and in other processes. That may be slow, so it has a queue of its own.
	toBackend, toOthers actionQueue

	// starting is held for reading while jobs are submitted or continued.
	starting sync.RWMutex
	finished bool // no more may be submitted or continued

	mu      sync.Mutex
	own     map[engine.ID]bool // the jobs that it has started; true until each is seen to end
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
	j.toBackend.goroutines, j.toOthers.goroutines = &j.goroutines, &j.goroutines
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

// needStore returns an error if there is no store.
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
	j.markOwn(receipt.IDs)
	return receipt, err
}

// A Resumption asks for stored jobs to be continued.
type Resumption struct {
	IDs              []engine.ID
	AcceptEnv, Force bool
	// Adjust, if set, may change each job before it is continued. Only a [Local] calls it.
	Adjust func(id engine.ID, spec *engine.Spec)
}

// Resume continues stored jobs, with their unfinished prerequisites and the jobs that
// failed because one of these did. It returns those that it started, and an error for each
// named job that it could not. A job that is done is in neither list.
func (j *Jobs) Resume(resumption Resumption) (started []engine.ID, errs []error) {
	j.starting.RLock()
	defer j.starting.RUnlock()
	if j.backend == nil || j.finished {
		return nil, []error{errNoBackend}
	}
	started, errs = j.backend.resume(resumption)
	j.markOwn(started)
	return started, errs
}

// Finish waits until every earlier request has reached its jobs. After it the command can start no more.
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

// markOwn notes jobs as this command's own.
func (j *Jobs) markOwn(ids []engine.ID) {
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

// noteOwner updates what Owns returns for a job that is this command's, or once was.
func (j *Jobs) noteOwner(id engine.ID, own bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, had := j.own[id]; had || own {
		j.own[id] = own
	}
}
