package engine

import (
	"iter"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/storage"
)

// A Store keeps jobs beyond the life of the process. Package store provides one
// on disk. The engine's loop never waits for a Store, a [Draft] or a [Folder].
type Store interface {
	// Create reserves a new job's ID and folder. If it fails, the job runs
	// unsaved; the ID must be usable even then.
	Create() (ID, Folder, error)
	// Remove deletes a job whose Folder is closed. A job that is not there is no error.
	Remove(ID) error
}

// A Draft is a store's place for new jobs that are stored together.
type Draft interface {
	// Folder returns the ID and the folder of job number i. It is called once for each.
	Folder(i int) (ID, Folder)
	// Commit durably stores the jobs, all or none, as waiting. If it fails, or is
	// never called, the first Save of any of them does that.
	Commit(jobs iter.Seq[*Status]) error
}

// A Folder is one job's place in a store, held by one process at a time.
type Folder interface {
	storage.Files
	// Save durably replaces what is stored of the job, with the blobs that from
	// names. from is nil if the job is done or would start from its beginning.
	// After a failure the earlier save still stands. Calls never overlap.
	//
	// Saving a job as ended lets other processes claim it. A later Save claims
	// it again, or fails with [storage.ErrTaken].
	Save(job *Status, from *checkpoint.Checkpoint) error
}

// Stored is a job taken from a store, to be continued through [Spec.Stored].
type Stored struct {
	// Status is the job as it was at its Checkpoint.
	Status
	// Checkpoint is nil if the job is done or would start from its beginning.
	Checkpoint *checkpoint.Checkpoint
	Folder     Folder
}

// A temporaryFolder is the Folder of a job that has no store.
type temporaryFolder struct {
	storage.Temporary
	refusal error // why the store would not take the job; nil if there is no store
}

func (f *temporaryFolder) Save(job *Status, from *checkpoint.Checkpoint) error {
	if !job.State.Alive() { // a running job may be about to name a blob that from lacks
		f.Prune(from)
	}
	return f.refusal
}
