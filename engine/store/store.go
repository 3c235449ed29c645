// Package store keeps jobs on disk, where any number of processes and machines
// may share them. docs/store.md describes the format.
//
// What one command submits is one batch file. A job gets a folder beside that
// only when it has more to keep than its outcome. Processes coordinate through rename
// and symlink alone, which are atomic on network file systems too.
package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/quern-tui/quern/engine"
)

// Directories in the store's root.
const (
	jobsDir       = "jobs"
	unfinishedDir = "unfinished" // the batches that have a job that is not done
	finishedDir   = "finished"
	numericDir    = "numeric-names" // an empty file for each job name that could be read as an ID
	holdersDir    = "holders"
	writersDir    = "writers" // an empty file for each unfinished job that has begun an output file
)

// Jobs are private to their user.
const (
	dirMode  = 0o700
	fileMode = 0o600
)

// ErrNotFound is wrapped by the error for a job that the store does not have.
var ErrNotFound = errors.New("no such job")

// Home is where a program's store belongs: $QUERN_HOME, else a folder of the
// program's name in $XDG_STATE_HOME or ~/.local/state.
func Home(program string) (string, error) {
	if home := os.Getenv("QUERN_HOME"); home != "" {
		return filepath.Abs(home)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, program), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("finding a place for jobs: %w; set QUERN_HOME", err)
	}
	return filepath.Join(home, ".local", "state", program), nil
}

// A Store is an [engine.Store] in a directory. Its methods may be called concurrently.
type Store struct {
	// Announce, if set, returns how others can reach this process. It is called
	// just before the process holds its first job, and must be set by then.
	Announce func() Contact

	root    string
	notice  func(string)
	counter counter
	batches batchCache

	selfMu sync.Mutex
	self   *registration // nil until this process holds a job

	mu       sync.Mutex
	made     []string          // directories that this process created, outermost first
	unsynced []string          // those whose names may not be durable yet
	open     map[engine.ID]int // how many folders of each batch file are open
}

// Open returns the store at root, and touches nothing yet. It must be closed.
// notice is called, from any goroutine, with a sentence on each damaged file.
func Open(root string, notice func(string)) *Store {
	return &Store{root: filepath.Clean(root), notice: notice, open: map[engine.ID]int{}}
}

// Close lets go of every job, and deletes the store if this process made it and
// left it empty. Close the engine first.
func (s *Store) Close() {
	s.unregister()
	s.dropUnusedCounter()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dir := range slices.Backward(s.made) {
		_ = syscall.Rmdir(dir) // fails, as it should, unless dir is empty
	}
}

// Root is the store's directory.
func (s *Store) Root() string { return s.root }

// Watched returns the directories to watch for changes. Each submission, each deletion and each
// process's first claim changes one of them. They need not exist yet.
func (s *Store) Watched() []string {
	return []string{s.root, s.path(unfinishedDir), s.path(holdersDir)}
}

func (s *Store) path(names ...string) string { return join(s.root, names) }

func (s *Store) jobPath(id engine.ID, names ...string) string {
	return join(s.root+"/"+jobsDir+"/"+strconv.Itoa(int(id)), names)
}

// join is a quick filepath.Join for names that need no cleaning. Each job builds dozens of paths.
func join(dir string, names []string) string {
	if len(names) == 0 || names[0] == "" {
		return dir
	}
	return dir + "/" + strings.Join(names, "/")
}

func (s *Store) writerPath(id engine.ID) string { return s.path(writersDir, strconv.Itoa(int(id))) }

// ResultDir is the path of a job's [engine.Worker.ResultDir].
func (s *Store) ResultDir(id engine.ID) string { return s.jobPath(id, resultDir) }

// parseID returns zero unless name is an ID as the store writes them.
func parseID(name string) engine.ID {
	if id, err := strconv.Atoi(name); err == nil && id > 0 && strconv.Itoa(id) == name {
		return engine.ID(id)
	}
	return 0
}
