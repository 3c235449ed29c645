package items

import (
	"context"

	"github.com/quern-tui/quern/engine"
)

// A Remote is an [engine.Cluster] that also runs items on other machines.
type Remote interface {
	// ReserveItem waits until some machine has room for one more item of a job.
	// Calls overlap. An error stops the job, unless ctx has ended.
	ReserveItem(ctx context.Context, job engine.ID, demand engine.Demand) (RemotePlace, error)
}

// A RemotePlace is room for one item on another machine.
type RemotePlace interface {
	Host() string
	// Task returns an External task that stands for the item here. It sends the
	// description, which only the job's kind can read, and passes on to its Worker
	// the item's progress, report, log and output, and to the item its signals.
	// If it returns [ErrNotRun], the item is run again and that output is dropped.
	Task(description []byte) engine.Task
	Release()
}

// RemoteOf returns the job's Remote, or nil if it has none.
func RemoteOf(w *engine.Worker) Remote {
	remote, _ := w.Cluster().(Remote)
	return remote
}
