package engine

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

// A scratchFolder serves a job that has no store: it can be continued, but
// only in this process.
type scratchFolder struct {
	refusal error // why the store would not take the job; nil if there is no store

	mu      sync.Mutex
	blobs   map[string][]byte
	written int
	dir     string
}

func (f *scratchFolder) Save(record Record) error {
	// A running job may be about to name a blob that this record lacks.
	if !record.State.Alive() {
		needed := record.Checkpoint.Blobs()
		f.mu.Lock()
		defer f.mu.Unlock()
		maps.DeleteFunc(f.blobs, func(name string, _ []byte) bool {
			return !slices.Contains(needed, checkpoint.Blob{Name: name})
		})
	}
	return f.refusal
}

func (f *scratchFolder) WriteBlob(write func(io.Writer) error) (checkpoint.Blob, error) {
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

func (f *scratchFolder) OpenBlob(blob checkpoint.Blob) (io.ReadCloser, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	content, ok := f.blobs[blob.Name]
	if !ok {
		return nil, os.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

func (f *scratchFolder) AppendLog([]byte) error { return nil }

func (f *scratchFolder) Dir() (dir string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dir == "" {
		f.dir, err = os.MkdirTemp("", "quern-")
	}
	return f.dir, err
}

func (f *scratchFolder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return os.RemoveAll(f.dir)
}
