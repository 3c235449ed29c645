package items

import (
	"context"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/resource"
)

// A Remote is a [remote.Cluster] that also runs items on other machines.
type Remote interface {
	// ReserveItem waits until some machine has room for one more item of a job.
	// Calls overlap. An error stops the job, unless ctx has ended.
	ReserveItem(ctx context.Context, job engine.ID, demand resource.Demand) (RemotePlace, error)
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

// RemoteHandover is the longest that an item goes on running on another machine
// once it has lost contact with its job.
const RemoteHandover = 13 * time.Second

// A Receiver runs, on the other machine, the items that a [Remote] is sent.
type Receiver struct {
	// Task makes an item's task from its description, with a slot from 1 that no
	// other running item has there. The task calls started with the session ID of
	// its program. An error declines the item, and says why.
	Task func(description []byte, slot int, started func(session int)) (engine.Task, error)
	// Kill ends such a session at once. It may be called in another process.
	Kill func(session int)
}

// RemoteOf returns the job's Remote, or nil if it has none.
func RemoteOf(w *engine.Worker) Remote {
	remote, _ := w.Cluster().(Remote)
	return remote
}
