// Package store keeps jobs on disk, where any number of processes and machines
// may share them. docs/store.md describes the format.
//
// What one command submits is one batch file. A job gets a folder beside that
// only when it has more to keep than its outcome. Sharing rests on rename and
// symlink alone, which are atomic on network file systems too.
package store

import (
	"errors"
	"fmt"
	"io/fs"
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
	numericDir    = "numeric-names" // each name that a job has had and that reads as an ID
	holdersDir    = "holders"
	writersDir    = "writers" // a name for each unfinished job that has begun an output file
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
	// Announce, if set before the first job, tells others how to reach this
	// process. It is called when the store is first to hold a job for it.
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

// Close lets go of every job, and takes away a store that this process made and
// left empty. Close the engine first.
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

// Watched are the directories in which every submission, claim by a new process
// and deletion shows. They need not exist yet.
func (s *Store) Watched() []string {
	return []string{s.root, s.path(unfinishedDir), s.path(holdersDir)}
}

func (s *Store) path(names ...string) string { return join(s.root, names) }

func (s *Store) jobPath(id engine.ID, names ...string) string {
	return join(s.root+"/"+jobsDir+"/"+strconv.Itoa(int(id)), names)
}

// join is filepath.Join for names that need no cleaning, of which each job makes dozens.
func join(dir string, names []string) string {
	if len(names) == 0 || names[0] == "" {
		return dir
	}
	return dir + "/" + strings.Join(names, "/")
}

func (s *Store) writerPath(id engine.ID) string { return s.path(writersDir, strconv.Itoa(int(id))) }

// ResultDir is the path of a job's [engine.Worker.ResultDir].
func (s *Store) ResultDir(id engine.ID) string { return s.jobPath(id, resultDir) }

// inDir calls create, which makes something in dir. If dir is missing, it makes
// that and tries again; several times, since another process's Close may undo it.
func (s *Store) inDir(dir string, create func() error) error {
	err := create()
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 8; tries++ {
		if err = s.makeDirs(dir); err == nil {
			err = create()
		}
	}
	return err
}

// makeDirs is os.MkdirAll that remembers what it made.
func (s *Store) makeDirs(dir string) error {
	err := os.Mkdir(dir, dirMode)
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.makeDirs(filepath.Dir(dir)); err == nil {
			err = os.Mkdir(dir, dirMode)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.made, s.unsynced = append(s.made, dir), append(s.unsynced, dir)
	}
	return err
}

// syncDirs makes the names in dirs durable, and the names of the directories that makeDirs made.
func (s *Store) syncDirs(dirs ...string) error {
	s.mu.Lock()
	for _, dir := range s.unsynced {
		if parent := filepath.Dir(dir); !slices.Contains(dirs, parent) {
			dirs = append(dirs, parent)
		}
	}
	s.unsynced = nil
	s.mu.Unlock()
	for _, path := range dirs {
		dir, err := os.Open(path)
		if err != nil {
			continue // a parent of the store need not be readable
		}
		err = dir.Sync()
		dir.Close()
		if err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) { // some file systems cannot
			return err
		}
	}
	return nil
}

// readNames lists a directory, in no order. One that is missing is empty.
func readNames(path string) ([]string, error) {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if errors.Is(err, fs.ErrNotExist) { // it was removed meanwhile
		return nil, nil
	}
	return names, err
}

// parseID returns zero unless name is an ID as the store writes them.
func parseID(name string) engine.ID {
	if id, err := strconv.Atoi(name); err == nil && id > 0 && strconv.Itoa(id) == name {
		return engine.ID(id)
	}
	return 0
}

func exists(path string) bool {
	var info syscall.Stat_t
	return syscall.Lstat(path, &info) == nil
}

// replaceFile writes a small file so that no reader sees a part of it.
func (s *Store) replaceFile(path string, content []byte, sync bool) error {
	var draft *os.File
	if err := s.inDir(filepath.Dir(path), func() (err error) {
		draft, err = os.CreateTemp(filepath.Dir(path), ".draft-")
		return err
	}); err != nil {
		return err
	}
	_, err := draft.Write(content)
	if err == nil && sync {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		os.Remove(draft.Name())
	}
	return err
}
