package tui

import (
	"errors"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/jobs"
)

// press gives a key or a paste to the innermost component that takes it.
func (d *Dashboard) press(msg tea.Msg) tea.Cmd {
	press, isKey := msg.(tea.KeyPressMsg)
	cmd, taken := d.c.bar.Update(msg)
	switch {
	case taken:
	case isKey && key.Matches(press, d.c.keys.Leave.Interrupt):
		return d.c.quit()
	case d.prompt != nil:
		return d.pressInPrompt(msg)
	case d.page != nil:
		cmd, taken = d.page.Update(msg)
	case d.expanded != nil:
		cmd, taken = d.expanded.Update(msg)
	case isKey && d.showEngine && d.input() == nil && key.Matches(press, d.c.keys.View.Back):
		d.showEngine, taken = false, true
	default:
		cmd, taken = d.list().Update(msg)
	}
	if taken || !isKey {
		return cmd
	}
	return tea.Batch(cmd, d.pressAnywhere(press))
}

func (d *Dashboard) pressAnywhere(msg tea.KeyPressMsg) tea.Cmd {
	target := d.target()
	switch k := d.c.keys; {
	case key.Matches(msg, k.Leave.Quit):
		return d.c.quit()
	case key.Matches(msg, k.Leave.Detach):
		return emit(LeaveMsg{KeepRunning: true})
	case key.Matches(msg, k.View.Back), key.Matches(msg, k.View.Open) && (d.page != nil || d.expanded != nil):
		d.back()
	case key.Matches(msg, k.View.Open) && d.showEngine:
		d.openPage(enginePage, "engine")
	case key.Matches(msg, k.View.Open) && target != nil:
		d.expanded = d.detailOf(target)
		d.expanded.Expand()
	case key.Matches(msg, k.View.Help) && d.page != nil && d.page.kind == helpPage:
		d.closePage()
	case key.Matches(msg, k.View.Help):
		d.openPage(helpPage, "keys")
	case key.Matches(msg, k.View.History):
		d.toggleHistory()
	case key.Matches(msg, k.View.Engine):
		d.showEngine = !d.showEngine || d.expanded != nil || d.page != nil && d.page.kind != enginePage
		d.inspector.stale = true
		d.leaveFullScreen()
	case key.Matches(msg, k.Job.New):
		d.openPrompt(nil)
	case key.Matches(msg, k.Job.Edit) && target != nil && target.Line == "":
		d.c.bar.Fail(errors.New(target.Label + " has no job line to edit"))
	case key.Matches(msg, k.Job.Edit) && target != nil:
		d.openPrompt(target)
	case key.Matches(msg, k.Job.Start) && d.history != nil && target != nil && target.State != engine.Done:
		return tea.Batch(d.c.start(target), d.c.await(target.ID, true)) // follow it to the live jobs
	default:
		return d.c.act(msg, target)
	}
	return nil
}

// target returns the job that keys act on, or nil.
func (d *Dashboard) target() *jobs.Job {
	switch {
	case d.page != nil:
		return nil
	case d.expanded != nil:
		return d.expanded.Job()
	}
	return d.list().Selected()
}

// back closes the innermost view.
func (d *Dashboard) back() {
	switch {
	case d.page != nil:
		d.closePage()
	case d.expanded != nil:
		d.leaveFullScreen()
	default:
		d.history = nil
	}
}

func (d *Dashboard) toggleHistory() {
	d.leaveFullScreen()
	if d.showEngine = false; d.history == nil {
		d.history = newHistory(d.c)
	} else {
		d.history = nil
	}
}

// mouse scrolls the page, or else selects the job of a row or of a detail.
func (d *Dashboard) mouse(msg tea.MouseMsg) (cmd tea.Cmd) {
	click, isClick := msg.(tea.MouseClickMsg)
	switch frame := d.layout(); {
	case d.page != nil:
		cmd, _ = d.page.Update(msg)
	case d.expanded != nil:
		cmd, _ = d.expanded.Update(msg)
	case !isClick:
		cmd, _ = d.list().Update(msg)
	case click.Y < frame.paneTop():
		click.Y -= frame.rowsTop()
		cmd, _ = d.list().Update(click)
	case click.Button == tea.MouseLeft && len(d.details) > 0 && frame.below == 0:
		if tile, found := frame.tileAt(click.X, click.Y); found {
			cmd = d.list().Select(d.details[min(tile, len(d.details)-1)].Job())
		}
	}
	return cmd
}
