package engine

import (
	"errors"
	"io"
	"iter"

	"github.com/quern-tui/quern/engine/checkpoint"
)

// A Store keeps jobs beyond the life of the process. The loop never calls it.
type Store interface {
	// Create reserves a new job's ID and folder. If it fails, the job runs
	// unsaved; the ID must be usable even then.
	Create() (ID, Folder, error)
	// Remove deletes a job whose Folder is closed. A job that is not there is no error.
	Remove(ID) error
}

// A Folder is one job's place in a store, held by one process at a time.
// Its methods may be called concurrently, except that Save calls never overlap.
type Folder interface {
	// Save durably replaces the job's record, with the blobs that it names.
	// After a failure the earlier record still stands.
	Save(Record) error
	// WriteBlob stores bulky state. It need not be durable until a record names it.
	WriteBlob(write func(io.Writer) error) (checkpoint.Blob, error)
	// OpenBlob returns a blob's bytes, or an error if any of them has changed.
	OpenBlob(checkpoint.Blob) (io.ReadCloser, error)
	// AppendLog adds text to the job's log.
	AppendLog(text []byte) error
	// Dir returns a directory of the task's own that lasts until the job is done.
	Dir() (string, error)
	// Close lets go of the job. A folder that was never saved leaves nothing behind.
	Close() error
}

// A SharedFolder is a Folder that other processes may claim, once the job is
// saved as ended. Until then, they take it to be waiting unless a record says otherwise.
type SharedFolder interface {
	Folder
	// Check is called before each run. It may fail as Save does.
	Check() error
	// ResultDir returns a directory of the task's own that lasts until the job is deleted.
	ResultDir() (string, error)
	// Marker is a path that exists, from the next Check or Save, while the job is
	// stored and not done. By it other jobs know to leave its partial output alone.
	// It must not block.
	Marker() string
}

// Errors of a [Folder] that trying again cannot mend.
var (
	// ErrTaken stops the job, since it is no longer this process's.
	ErrTaken = errors.New("another process has taken the job")
	// ErrStoreGone lets the job go on unsaved.
	ErrStoreGone = errors.New("the store has been deleted")
	// ErrLogLost says that the end of the job's log did not reach the disk, and that nothing was saved.
	ErrLogLost = errors.New("syncing the log")
)

// A Draft is a store's place for new jobs that are stored together.
type Draft interface {
	// Folder returns the ID and the folder of job number i. It is called once for each.
	Folder(i int) (ID, Folder)
	// Commit durably stores the jobs, all or none, as waiting. If it fails, or is
	// never called, the first Save of any of them does that.
	Commit(jobs iter.Seq[*Status]) error
}

// Stored is a job taken from a store.
type Stored struct {
	Record Record
	Folder Folder
}

// A Record is all that is kept of a job. Its Status is as of its Checkpoint.
type Record struct {
	Status
	// Checkpoint is nil when the job is done, or would start from the beginning.
	Checkpoint *checkpoint.Checkpoint
}
