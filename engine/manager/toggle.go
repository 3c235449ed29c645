package manager

import "github.com/quern-tui/quern/engine"

// The actions that a manager adds to the engine's, for keys that work both ways.
// The process that has the job decides which way, since a screen may be a key behind.
const (
	// Toggle is Cancel for a running or waiting job, and otherwise Start.
	Toggle engine.Action = "toggle"
	// TogglePause is Start for a paused job, and otherwise Pause.
	TogglePause engine.Action = "toggle-pause"
)

// apply is [engine.Engine.Apply] for a command whose action may be a toggle.
func apply(e *engine.Engine, command engine.Command) (unknown []engine.ID) {
	switch command.Action {
	case Toggle:
		command.Choose = startOrCancel
	case TogglePause:
		command.Choose = startOrPause
	}
	return e.Apply(command)
}

func startOrCancel(job *engine.Status) engine.Action {
	// A built-in job that is stopping has as good as stopped. A program may need a second Cancel, which kills it.
	stopped := job.Stopping && !job.External && !job.Restarting
	if !stopped && (job.State == engine.Running || job.State == engine.Waiting) {
		return engine.Cancel
	}
	return engine.Start
}

func startOrPause(job *engine.Status) engine.Action {
	if job.State == engine.Paused {
		return engine.Start
	}
	return engine.Pause
}
