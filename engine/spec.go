package engine

import (
	"cmp"
	"io"
	"io/fs"
	"time"

	"github.com/quern-tui/quern/engine/internal/output"
)

// The range of [Spec.Priority].
const (
	MinPriority = 1
	MaxPriority = 100
)

// A Spec describes a job.
type Spec struct {
	Name string
	Task Task

	// Line is the job line from which this Spec can be made again, and Dir the
	// directory that it was typed in. The engine only stores them.
	Line, Dir string

	// Priority is the job's share of the cores, relative to the others'.
	// Zero means [MinPriority].
	Priority int
	Delay    time.Duration // before the first start
	Timeout  time.Duration // of active time, for each attempt; zero means none
	Retries  int           // further attempts after a failure or a timeout
	After    []string      // names of jobs that must be done first
	AfterIDs []ID          // more of them, which may be outside the engine; see [Engine.Observe]
	At       time.Time     // of the first start, if it is not zero

	// Memory is set aside for the job, if it is more than the task's own estimate.
	Memory uint64
	// Uses names limits. The job holds one slot of each while it is running or paused.
	Uses []string
	// Estimate is how long the job is likely to take, or zero; see [Status.EstimatedETA].
	Estimate time.Duration
	// OnEnd is a shell command for when the job has ended. The engine leaves it to its caller.
	OnEnd string

	// Output is the path that takes the job's output. It is written as
	// Output+".partial" and renamed on success; an existing file is replaced
	// only with Force. Stdout takes the output when there is no path.
	Output string
	Force  bool
	Stdout io.Writer
	// Append puts each attempt's output after the last one's. It is for [OutputUnrepeatable].
	Append bool
	// Umask, if set, applies to the output file in place of this process's.
	Umask *fs.FileMode
	// OnTerminal says that the job's data, from Stdout or else from its log, is
	// shown on a terminal as it comes.
	OnTerminal bool

	// SettingNames maps "Output", "Force" and "Append" to what the user types to set
	// those fields. An error that advises one of them then uses those words.
	SettingNames map[string]string

	// Transient jobs are not stored if they end within a second.
	Transient bool

	// Stored, if set, makes this the continuation of a job from the store.
	// The engine owns its Folder once Add succeeds, and takes its prerequisites from it.
	Stored *Stored
}

// settings names the fields that an error about the output may tell the user to set.
func (s *Spec) settings() output.Settings {
	return output.Settings{
		Output: cmp.Or(s.SettingNames["Output"], "Spec.Output"),
		Force:  cmp.Or(s.SettingNames["Force"], "Spec.Force"),
		Append: cmp.Or(s.SettingNames["Append"], "Spec.Append"),
	}
}
