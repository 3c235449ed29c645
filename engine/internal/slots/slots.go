// Package slots hands out the numbered slots under named limits. Processes
// share them by locking a file for each, so a slot is free when its process dies.
package slots

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/quern-tui/quern/engine/internal/flock"
)

// A Table is one process's view of the limits. It is for one goroutine at a time.
type Table struct {
	dir   func() string
	sizes map[string]int
	held  map[string]map[int]*os.File // a nil file is a slot that no other process can see
}

// New returns a table whose lock files are in the local directory that dir
// returns when it is first needed. With nil or "", no other process is bound.
func New(dir func() string) *Table {
	if dir == nil {
		dir = func() string { return "" }
	}
	return &Table{dir: sync.OnceValue(dir), held: map[string]map[int]*os.File{}}
}

// Resize sets the size of every limit. Any that is not named has one slot.
func (t *Table) Resize(sizes map[string]int) { t.sizes = sizes }

// Size is the number of slots under a limit.
func (t *Table) Size(name string) int {
	if size, set := t.sizes[name]; set {
		return size
	}
	return 1
}

// Take returns the lowest slot that is free. If there is none, heldElsewhere says
// whether another process has one, which would be freed without notice.
func (t *Table) Take(name string) (index int, taken, heldElsewhere bool) {
	own, size := t.held[name], t.Size(name)
	if len(own) >= size {
		return 0, false, false
	}
	if own == nil {
		own = map[int]*os.File{}
		t.held[name] = own
	}
	// After a limit is lowered, the slots above it count until they are given back.
	if len(own)+t.heldByOthers(name, t.files()) >= size {
		return 0, false, true
	}
	for index := range size {
		if _, mine := own[index]; mine {
			continue
		}
		if file, free := t.lock(name, index); free {
			own[index] = file
			return index, true, false
		}
	}
	return 0, false, true
}

// Release gives back a slot that Take returned.
func (t *Table) Release(name string, index int) {
	unlock(t.held[name][index])
	delete(t.held[name], index)
}

// Use returns how many slots are taken, by any process, under each limit that is set or in use.
func (t *Table) Use() map[string]int {
	files, use := t.files(), map[string]int{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(t.sizes)), slices.Collect(maps.Keys(t.held)), slices.Collect(maps.Keys(files))) {
		if _, counted := use[name]; !counted {
			use[name] = len(t.held[name]) + t.heldByOthers(name, files)
		}
	}
	maps.DeleteFunc(use, func(name string, used int) bool { _, set := t.sizes[name]; return used == 0 && !set })
	return use
}

// files lists the slots that have a lock file.
func (t *Table) files() map[string][]int {
	slots := map[string][]int{}
	entries, _ := os.ReadDir(t.dir())
	for _, entry := range entries {
		number, name, _ := strings.Cut(entry.Name(), ".")
		if index, err := strconv.Atoi(number); err == nil {
			slots[name] = append(slots[name], index)
		}
	}
	return slots
}

func (t *Table) heldByOthers(name string, files map[string][]int) (count int) {
	for _, index := range files[name] {
		if _, mine := t.held[name][index]; !mine {
			file, free := t.lock(name, index)
			if unlock(file); !free {
				count++
			}
		}
	}
	return count
}

// lock counts a slot as free where its file cannot be made or locked, as no other process's could be either.
func (t *Table) lock(name string, index int) (file *os.File, free bool) {
	if t.dir() == "" {
		return nil, true
	}
	_ = os.Mkdir(t.dir(), 0o700)
	file, err := os.OpenFile(filepath.Join(t.dir(), strconv.Itoa(index)+"."+name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, true
	}
	if !flock.Try(file) {
		file.Close()
		return nil, false
	}
	return file, true
}

func unlock(file *os.File) {
	if file != nil {
		flock.Close(file)
	}
}
