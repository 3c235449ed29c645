package tui

import (
	"slices"

	"charm.land/bubbles/v2/key"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/keymap"
)

// hints are the keys most worth knowing just now, in a word each.
func (d *Dashboard) hints() []key.Binding {
	k, hint := d.c.keys, keymap.Hint
	quit := hint(k.Leave.Quit, "quit")
	switch {
	case d.prompt != nil:
		return d.prompt.Hints()
	case d.page != nil:
		return append(d.page.Hints(), k.View.Back, quit)
	case d.expanded != nil:
		return slices.Concat(d.expanded.Hints(), jobHints(k, d.expanded.Job())[:1], []key.Binding{hint(k.Job.Copy, "copy"), k.View.Back, quit})
	case d.history != nil:
		return []key.Binding{
			hint(k.View.Open, "detail"), hint(k.Job.Start, "continue"), hint(k.Job.Again, "again"), k.Job.Delete,
			hint(k.View.Filter, "filter"), hint(k.Job.Edit, "edit"), k.View.Back, quit,
		}
	}
	hints := []key.Binding{hint(k.Job.Toggle, "start/cancel"), hint(k.Job.New, "new"), hint(k.View.Open, "detail")}
	if d.c.set.Counts().Alive() > 0 {
		hints = append(hints, hint(k.Leave.Detach, "detach"))
	}
	if selected := d.c.list.Selected(); selected != nil {
		hints = append(hints, jobHints(k, selected)...)
	}
	return append(hints, hint(k.View.History, "history"), hint(k.View.Engine, "engine"), hint(k.View.Filter, "filter"), k.View.Help, quit)
}

// jobHints are the keys that suit a job's state, the likeliest first. There is at least one.
func jobHints(k *keymap.KeyMap, j *jobs.Job) []key.Binding {
	hint := keymap.Hint
	switch j.State {
	case engine.Running:
		return []key.Binding{hint(k.Job.Pause, "pause"), k.Job.Cancel}
	case engine.Paused:
		return []key.Binding{hint(k.Job.Pause, "unpause"), k.Job.Cancel}
	case engine.Waiting:
		return []key.Binding{k.Job.Cancel, keymap.Pair(k.Job.Raise, k.Job.Lower, "priority")}
	case engine.Ready:
		return []key.Binding{hint(k.Job.Start, "start")}
	case engine.Done:
		return []key.Binding{hint(k.Job.Again, "again"), k.Job.Delete}
	}
	return []key.Binding{hint(k.Job.Start, "continue"), hint(k.Job.Edit, "edit"), k.Job.Delete}
}
