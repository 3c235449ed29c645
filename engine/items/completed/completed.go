// Package completed remembers, from one process to the next, which of a slice's
// items are done and what they gave. It knows an item by its value, so the slice
// may be reordered, grow or shrink in between.
//
// The file is a journal. Each record is the first 16 bytes of the SHA-256 of an
// item's value, and then its result as JSON, if results are kept.
package completed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quern-tui/quern/engine/dirsync"
	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/flock"
	"github.com/quern-tui/quern/engine/journal"
)

// ErrBusy says that another run has the file open.
var ErrBusy = errors.New("a job of that name is already running in this directory")

// A Set is the completed items of one slice. Has and Add may be called from any goroutine.
type Set[R any] struct {
	keys    []key
	results []R // nil if none are kept
	done    []bool

	lock    *os.File
	journal *journal.Journal
}

// New returns an empty set of items. Results is nil, or has a place for each item.
// It refuses items and results that could not be recognised or brought back.
func New[T, R any](items []T, results []R) (*Set[R], error) {
	if err := bytejson.Check[R](); err != nil {
		return nil, fmt.Errorf("its results cannot be kept: %w", err)
	}
	keys, err := keysOf(items)
	return &Set[R]{keys: keys, results: results, done: make([]bool, len(items))}, err
}

// Open takes in what earlier runs recorded at path, with their results. An item
// that is in the slice twice needs two records. If Open succeeds, Close must follow.
func (s *Set[R]) Open(path string) (err error) {
	if s.lock, err = lock(path); err != nil {
		return err
	}
	var first map[key]int // the first item of each value that is not done
	var next []int        // for each item, the next of the same value, or zero
	s.journal, err = journal.Open(path, func(record []byte) error {
		if first == nil {
			first, next = s.index()
		}
		if len(record) < len(key{}) {
			return fmt.Errorf("%s is not a record of completed items", path)
		}
		if i, found := first[key(record)]; found && !s.done[i] && s.restore(i, record[len(key{}):]) {
			if s.done[i] = true; next[i] > 0 {
				first[key(record)] = next[i]
			}
		}
		return nil
	})
	if err != nil {
		s.lock.Close()
	}
	return err
}

func (s *Set[R]) index() (first map[key]int, next []int) {
	first, next = make(map[key]int, len(s.keys)), make([]int, len(s.keys))
	for i := len(s.keys) - 1; i >= 0; i-- {
		next[i], first[s.keys[i]] = first[s.keys[i]], i
	}
	return first, next
}

// restore reports false for a result that no longer suits its type.
func (s *Set[R]) restore(index int, encoded []byte) bool {
	if s.results == nil {
		return true
	}
	var result R
	if bytejson.Unmarshal(encoded, &result) != nil {
		return false
	}
	s.results[index] = result
	return true
}

func lock(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	held := !flock.Try(file)
	opened, _ := file.Stat()
	if named, _ := os.Stat(path); held || !os.SameFile(opened, named) { // its holder has just deleted it
		file.Close()
		return nil, ErrBusy
	}
	return file, nil
}

// Has reports whether an earlier run completed an item.
func (s *Set[R]) Has(index int) bool { return s.done[index] }

// Add records an item, with the result that is in its place. The record survives
// a kill as soon as Add returns. After an error the item is done again next time.
func (s *Set[R]) Add(index int) error {
	record := s.keys[index][:]
	if s.results != nil {
		encoded, err := bytejson.Marshal(&s.results[index])
		if err != nil {
			return err
		}
		record = append(append(make([]byte, 0, len(record)+len(encoded)), record...), encoded...)
	}
	return s.journal.Append(record)
}

// Close makes the records durable, or deletes them if the run is finished.
func (s *Set[R]) Close(finished bool) error {
	defer flock.Close(s.lock)
	if !finished {
		return s.journal.Close()
	}
	_ = s.journal.Close() // its records are of no more use
	if err := os.Remove(s.lock.Name()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	_ = dirsync.Sync(filepath.Dir(s.lock.Name())) // or after a power cut the next run would skip them
	return nil
}
