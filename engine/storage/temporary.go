package storage

import (
	"bytes"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/quern-tui/quern/engine/checkpoint"
)

// Temporary is the [Files] of a job that has no store, and so can be continued
// only in this process. It keeps blobs in memory and no log. The zero value is ready.
type Temporary struct {
	mu      sync.Mutex
	blobs   map[string][]byte
	written int
	dir     string
}

// Prune drops the blobs that c does not need.
func (f *Temporary) Prune(c *checkpoint.Checkpoint) {
	needed := c.Blobs()
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.blobs, func(name string, _ []byte) bool {
		return !slices.Contains(needed, checkpoint.Blob{Name: name})
	})
}

func (f *Temporary) Check() error               { return nil }
func (f *Temporary) Marker() string             { return "" }
func (f *Temporary) ResultDir() (string, error) { return f.Dir() }

func (f *Temporary) WriteBlob(write func(io.Writer) error) (checkpoint.Blob, error) {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return checkpoint.Blob{}, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.blobs == nil {
		f.blobs = map[string][]byte{}
	}
	f.written++
	name := strconv.Itoa(f.written)
	f.blobs[name] = content.Bytes()
	return checkpoint.Blob{Name: name}, nil
}

func (f *Temporary) OpenBlob(blob checkpoint.Blob) (io.ReadCloser, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	content, ok := f.blobs[blob.Name]
	if !ok {
		return nil, os.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

func (f *Temporary) AppendLog([]byte) error { return nil }

func (f *Temporary) Dir() (dir string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dir == "" {
		f.dir, err = os.MkdirTemp("", "quern-")
	}
	return f.dir, err
}

func (f *Temporary) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return os.RemoveAll(f.dir)
}
