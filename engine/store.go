package engine

import (
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/quern-tui/quern/engine/internal/output"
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
	WriteBlob(write func(io.Writer) error) (Blob, error)
	// OpenBlob returns a blob's bytes, or an error if any of them has changed.
	OpenBlob(Blob) (io.ReadCloser, error)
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
	Checkpoint *Checkpoint
}

// A Checkpoint is a point from which a task can continue.
type Checkpoint struct {
	// Offered is the state that the task offered outside any unit.
	Offered *UnitState `json:"inner,omitempty"`
	// Plan is how far [Divide] had come.
	Plan *PlanCheckpoint `json:"ledger,omitempty"`
	// Output is how much had been written by then.
	Output output.Mark `json:"output,omitzero"`
	// Computed says that the task has returned, and only renaming its output is left.
	Computed bool `json:"computed,omitempty"`
}

// A PlanCheckpoint is the state of a [Plan], as plain data that depends on no kernel.
type PlanCheckpoint struct {
	State json.RawMessage `json:"state"`
	// Issued units have been handed out. Last is the latest of them, and Share
	// their part of the total weight.
	Issued int             `json:"issued"`
	Last   json.RawMessage `json:"last"`
	Share  float64         `json:"share"`
	// Open holds the issued units that are not wholly folded, in order.
	Open []OpenUnit `json:"open,omitempty"`
}

// An OpenUnit is the pieces of a unit that await folding, and the rest of it.
type OpenUnit struct {
	Pieces  []json.RawMessage `json:"pieces,omitempty"`
	Rest    json.RawMessage   `json:"rest,omitempty"` // absent when the unit is computed
	Offered *UnitState        `json:"inner,omitempty"`
}

// UnitState is state from [Worker.Offer], which only the same Version can read.
type UnitState struct {
	Version  int     `json:"version"`
	Progress float64 `json:"progress"`
	Blob     Blob    `json:"blob"`
}

// A Blob identifies bytes in a [Folder]. Its fields are the store's to fill.
type Blob struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"crc32c"`
}

// Blobs lists the blobs that c needs. A nil Checkpoint needs none.
func (c *Checkpoint) Blobs() []Blob {
	if c == nil {
		return nil
	}
	var blobs []Blob
	if c.Offered != nil {
		blobs = append(blobs, c.Offered.Blob)
	}
	if c.Plan != nil {
		for _, unit := range c.Plan.Open {
			if unit.Offered != nil {
				blobs = append(blobs, unit.Offered.Blob)
			}
		}
	}
	return blobs
}
