// Package inspect describes what an engine is doing at one moment: its limits,
// who uses them, and what it will do next. Jobs are named by the number of their ID.
package inspect

import (
	"time"

	"github.com/quern-tui/quern/engine/remote"
)

// A Snapshot is the result of engine.Engine.Inspect.
type Snapshot struct {
	Limits Limits
	// Slots holds a job's ID for each core that it is using or has set aside.
	Slots []int
	// Memory is the sum of the started jobs' estimates, in bytes.
	Memory uint64
	// Named are the limits that are set or in use, sorted by name.
	Named []NamedLimit
	// Timers are the next of those that are pending, soonest first.
	Timers []Timer
	// Running, Paused and Waiting count jobs. Writes counts the store's unfinished writes.
	Running, Paused, Waiting, Writes int
	// Machines are those of the cluster, if there is one.
	Machines []remote.Machine
	// Unsaved counts the jobs that have ended but are stored in an earlier state.
	Unsaved int
	// Lag is how long the request for this snapshot waited for the engine's loop.
	Lag time.Duration
}

// Limits are the cores and the bytes of memory that all jobs share.
type Limits struct {
	Cores  int
	Memory uint64
}

// A NamedLimit is a number of slots, for the jobs that use its name.
type NamedLimit struct {
	Name       string
	Used, Size int
}

// A Timer is something that the engine will do to a job.
type Timer struct {
	Job  int
	Kind string // "delay", "retry", "timeout" or "checkpoint"
	In   time.Duration
}
