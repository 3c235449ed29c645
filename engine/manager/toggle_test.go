package manager

import (
	"testing"

	"github.com/quern-tui/quern/engine"
)

func TestAToggleGoesByTheStateThatTheJobIsIn(t *testing.T) {
	for _, c := range []struct {
		job                 engine.Status
		toggle, togglePause engine.Action
	}{
		{engine.Status{State: engine.Running}, engine.Cancel, engine.Pause},
		{engine.Status{State: engine.Waiting}, engine.Cancel, engine.Pause},
		{engine.Status{State: engine.Paused}, engine.Start, engine.Start},
		{engine.Status{State: engine.Cancelled}, engine.Start, engine.Pause},
		{engine.Status{State: engine.Running, Stopping: true}, engine.Start, engine.Pause},
		{engine.Status{State: engine.Running, Stopping: true, Restarting: true}, engine.Cancel, engine.Pause},
		{engine.Status{State: engine.Running, Stopping: true, External: true}, engine.Cancel, engine.Pause},
	} {
		if toggle, togglePause := startOrCancel(&c.job), startOrPause(&c.job); toggle != c.toggle || togglePause != c.togglePause {
			t.Errorf("got %s and %s, want %s and %s, for %+v", toggle, togglePause, c.toggle, c.togglePause, c.job)
		}
	}
}
