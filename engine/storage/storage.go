// Package storage is what a running job needs of a store: a place for its log,
// its bulky state and its own files. Package store provides that on disk, and
// [Temporary] serves a job that has no store.
package storage

import (
	"errors"
	"io"

	"github.com/quern-tui/quern/engine/checkpoint"
)

// Files are one job's. The methods may be called concurrently.
type Files interface {
	// Check is called before each run. It fails with [ErrTaken] if the job is no longer this process's.
	Check() error
	// WriteBlob stores bulky state. It need not be durable until a saved checkpoint names it.
	WriteBlob(write func(io.Writer) error) (checkpoint.Blob, error)
	// OpenBlob returns a blob's bytes, or an error if any of them has changed.
	OpenBlob(checkpoint.Blob) (io.ReadCloser, error)
	// AppendLog adds text to the job's log.
	AppendLog(text []byte) error
	// Dir returns a directory of the task's own that lasts until the job is done.
	Dir() (string, error)
	// ResultDir returns a directory of the task's own that lasts until the job is deleted.
	ResultDir() (string, error)
	// Marker returns a path that exists, from the next Check or save, while the job
	// is stored and not done. Other jobs leave its partial output alone while it
	// does. It is empty if the job is never stored. Marker must not block.
	Marker() string
	// Close lets go of the job. A job that was never saved leaves nothing behind.
	Close() error
}

// Errors of a store that trying again cannot mend.
var (
	// ErrTaken stops the job, since it is no longer this process's.
	ErrTaken = errors.New("another process has taken the job")
	// ErrStoreGone lets the job go on unsaved.
	ErrStoreGone = errors.New("the store has been deleted")
	// ErrLogLost says that the end of the job's log did not reach the disk, and that nothing was saved.
	ErrLogLost = errors.New("syncing the log")
)
