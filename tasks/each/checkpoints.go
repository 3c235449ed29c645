package each

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// checkpointDirs gives each running program a $QUERN_CHECKPOINT_DIR, named by
// its item's number. Most stay empty, and renaming one of those for the next
// item costs a sixth of removing it and making another.
type checkpointDirs struct {
	parent string

	mu    sync.Mutex
	kept  map[int]bool // the items whose directories may hold something
	spare []int        // those whose directories are empty, and not in use
}

func openCheckpointDirs(parent string) (*checkpointDirs, error) {
	err := os.MkdirAll(parent, 0o700)
	entries, readErr := os.ReadDir(parent)
	if err != nil || readErr != nil {
		return nil, fmt.Errorf("making its checkpoint directories: %w", cmp.Or(err, readErr))
	}
	c := &checkpointDirs{parent: parent, kept: map[int]bool{}}
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			c.kept[number-1] = true
		}
	}
	return c, nil
}

func (c *checkpointDirs) path(index int) string {
	return c.parent + string(filepath.Separator) + strconv.Itoa(index+1)
}

// take returns an item's directory, with whatever its earlier attempts left there.
func (c *checkpointDirs) take(index int) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	path := c.path(index)
	if c.kept[index] {
		delete(c.kept, index)
		return path, nil
	}
	if len(c.spare) > 0 {
		i := max(slices.Index(c.spare, index), 0) // a retry must not find its own name taken
		spare := c.spare[i]
		if c.spare = slices.Delete(c.spare, i, i+1); unix.Rename(c.path(spare), path) == nil {
			return path, nil
		}
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", fmt.Errorf("making its checkpoint directory: %w", err)
	}
	return path, nil
}

// release keeps what an item has left, unless it is done.
func (c *checkpointDirs) release(index int, done bool) {
	empty := isEmptyDir(c.path(index))
	if !empty && done {
		_ = os.RemoveAll(c.path(index)) // at worst it goes with the job's directory
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if empty {
		c.spare = append(c.spare, index)
	} else {
		c.kept[index] = true
	}
}

// holdsState reports whether an item that is not running has left something to continue from.
func (c *checkpointDirs) holdsState(index int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kept[index] && !isEmptyDir(c.path(index))
}

// isEmptyDir takes half the system calls that package os would.
func isEmptyDir(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var entries [2048]byte // room for the two that are always there, and the longest name
	n, err := unix.ReadDirent(fd, entries[:])
	if err != nil {
		return false
	}
	_, others, _ := unix.ParseDirent(entries[:n], 1, nil)
	return others == 0
}
