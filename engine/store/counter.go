package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/quern-tui/quern/engine"
)

const (
	// counterDir holds one empty file, whose name is the next ID. Renaming it
	// takes IDs, and of several processes that try, only one can succeed.
	counterDir = "ids"
	// nextIDFile is a copy of that number. Processes of format 1 count by it.
	nextIDFile = "next-id"
)

// A counter is what this process knows of the next ID.
type counter struct {
	mu        sync.Mutex
	seen      engine.ID // the counter's name when it was last looked at
	nextLocal engine.ID // this process has handed out those below, even if the store did not take them
	created   engine.ID // the name that this process made the counter with, if it did
}

func (s *Store) counterPath(next engine.ID) string {
	return s.path(counterDir, strconv.Itoa(int(next)))
}

// reserve takes n consecutive IDs, none of them below least, and returns the first.
func (s *Store) reserve(n int, least engine.ID) (first engine.ID, err error) {
	const maxTries = 10_000 // each failure is another process's success
	c := &s.counter
	for range maxTries {
		if c.seen == 0 {
			if c.seen, err = s.readCounter(); err != nil {
				return 0, err
			}
		}
		// A process of format 1 may have taken some, and a folder may have been copied in.
		first = max(c.seen, least, s.readNextID())
		if n > 1 {
			first = max(first, highestID(s.path(jobsDir))+1)
		}
		for exists(s.jobPath(first)) {
			first++
		}
		err = syscall.Rename(s.counterPath(c.seen), s.counterPath(first+engine.ID(n)))
		if c.seen = 0; err == nil {
			c.seen = first + engine.ID(n)
			return first, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return 0, &fs.PathError{Op: "taking an ID in", Path: s.root, Err: err}
}

// returnIDs undoes reserve for IDs that nobody has seen, unless later ones are taken.
func (s *Store) returnIDs(first engine.ID, n int) {
	c := &s.counter
	c.mu.Lock()
	defer c.mu.Unlock()
	if end := first + engine.ID(n); c.nextLocal == end && syscall.Rename(s.counterPath(end), s.counterPath(first)) == nil {
		c.seen, c.nextLocal = first, first
	}
}

// readCounter returns the next ID, and makes the counter if there is none.
func (s *Store) readCounter() (engine.ID, error) {
	if next := highestID(s.path(counterDir)); next > 0 {
		return next, nil
	}
	next := s.firstUnusedID()
	var temp string
	if err := s.inDir(s.root, func() (err error) {
		temp, err = os.MkdirTemp(s.root, ".draft-")
		return err
	}); err != nil {
		return 0, err
	}
	err := os.WriteFile(filepath.Join(temp, strconv.Itoa(int(next))), nil, fileMode)
	if err == nil {
		err = syscall.Rename(temp, s.path(counterDir))
	}
	if err == nil {
		s.counter.created = next
		return next, nil
	}
	_ = os.RemoveAll(temp)
	if errors.Is(err, fs.ErrExist) { // another process was first; the caller's rename finds out what it chose
		return next, nil
	}
	return 0, err
}

// firstUnusedID works the counter out from the jobs.
func (s *Store) firstUnusedID() engine.ID {
	next := max(highestID(s.path(counterDir)), s.readNextID(), highestID(s.path(jobsDir))+1)
	for _, dir := range []string{unfinishedDir, finishedDir} {
		spans, _, _ := s.listBatches(dir) // if it cannot be listed, it cannot be written
		for _, span := range spans {
			next = max(next, span.last+1)
		}
	}
	return next
}

// dropUnusedCounter removes a counter that this process made, if no ID has been taken from it.
func (s *Store) dropUnusedCounter() {
	if next := s.counter.created; next > 0 && syscall.Unlink(s.counterPath(next)) == nil {
		_ = syscall.Rmdir(s.path(counterDir))
	}
}

func highestID(dir string) (highest engine.ID) {
	names, _ := readNames(dir)
	for _, name := range names {
		highest = max(highest, parseID(name))
	}
	return highest
}

// readNextID returns zero if the file is missing or damaged.
func (s *Store) readNextID() engine.ID {
	text, _ := os.ReadFile(s.path(nextIDFile))
	id, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 40)
	if err != nil {
		return 0
	}
	return engine.ID(id)
}

// writeNextID may fail, as the file is only a copy. It writes in place, since
// truncating or replacing a file makes ext4 write it out at once.
func (s *Store) writeNextID(next engine.ID) {
	if next <= s.readNextID() {
		return
	}
	if file, err := os.OpenFile(s.path(nextIDFile), os.O_WRONLY|os.O_CREATE, fileMode); err == nil {
		_, _ = fmt.Fprintf(file, "%-12d\n", next)
		file.Close()
	}
}
