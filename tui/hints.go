package tui

import (
	"charm.land/bubbles/v2/key"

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
		return append(d.expanded.Hints(), hint(k.Job.Copy, "copy"), hint(k.Job.Pause, "pause"), k.View.Back, quit)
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
	return append(hints, hint(k.Job.Pause, "pause"), k.Job.Cancel, hint(k.View.History, "history"),
		hint(k.View.Engine, "engine"), hint(k.View.Filter, "filter"), k.View.Help, quit)
}
