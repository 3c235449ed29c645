package tui

import (
	"charm.land/bubbles/v2/key"

	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/keymap"
)

type helpGroup struct {
	title    string
	bindings []key.Binding
}

func moveHelp(k *keymap.KeyMap) []key.Binding {
	return []key.Binding{
		keymap.Pair(k.Move.Down, k.Move.Up, "select; also arrows, mouse"),
		keymap.Pair(k.Move.PageDown, k.Move.PageUp, "a page at a time"),
		keymap.Pair(k.Move.First, k.Move.Last, "to the top, to the end"),
	}
}

// helpView lists the keys in force, in as many columns as fit.
func helpView(t *paint.Theme, k *keymap.KeyMap, width int) paint.Block {
	job, view, page, leave := &k.Job, &k.View, &k.Page, &k.Leave
	left := helpColumn(t,
		helpGroup{"Jobs", []key.Binding{job.Toggle, job.New, keymap.Pair(job.StartAll, job.CancelAll, "start all, cancel all")}},
		helpGroup{"The selected job", []key.Binding{
			job.Start, job.Pause, job.Cancel, keymap.Pair(job.Again, job.Edit, "run again; edit it first"),
			keymap.Pair(job.Raise, job.Lower, "priority"), job.Copy, job.Attach, job.Delete,
		}},
		helpGroup{"Leaving", []key.Binding{keymap.Pair(leave.Quit, leave.Interrupt, leave.Quit.Help().Desc), leave.Detach, leave.Suspend}},
	)
	right := helpColumn(t,
		helpGroup{"Moving", moveHelp(k)},
		helpGroup{"Views", []key.Binding{view.Open, view.Filter, view.History, view.Engine, view.Help, view.Back}},
		helpGroup{"In a detail", []key.Binding{
			page.Follow, page.Output, keymap.Pair(page.NextMatch, page.PreviousMatch, "next, previous match"),
			keymap.Pair(page.Left, page.Right, "scroll; sort the items"), page.Reverse,
		}},
	)
	column := left.Width() + 2
	if width < column+right.Width() {
		return paint.Sections(left, right)
	}
	return paint.Beside(left, min(width-right.Width(), column+6), right)
}

func helpColumn(t *paint.Theme, groups ...helpGroup) paint.Block {
	keyWidth := 0
	for _, group := range groups {
		for _, binding := range group.bindings {
			keyWidth = max(keyWidth, t.Plain.Text(binding.Help().Key).Width())
		}
	}
	var blocks []paint.Block
	for _, group := range groups {
		lines := []paint.Text{t.Strong.Text(group.title)}
		for _, binding := range group.bindings {
			if help := binding.Help(); binding.Enabled() {
				lines = append(lines, paint.Join(t.Accent.Text(help.Key).Left(keyWidth+2), t.Plain.Text(help.Desc)))
			}
		}
		if len(lines) > 1 {
			blocks = append(blocks, paint.Lines(lines...))
		}
	}
	return paint.Sections(blocks...)
}
