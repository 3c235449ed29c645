package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
)

type awaitedJob struct {
	id      engine.ID
	selects bool
}

// await makes keys wait until a job is listed, or until awaitTimeout. With selects, it then selects
// the job.
func (c *controller) await(id engine.ID, selects bool) tea.Cmd {
	c.awaited = &awaitedJob{id, selects}
	if cmd := c.findAwaited(); c.awaited == nil {
		return cmd
	}
	return c.after(awaitTimeout, awaitTimeoutMsg{c.awaited})
}

func (c *controller) findAwaited() tea.Cmd {
	if c.awaited == nil || c.set.Get(c.awaited.id) == nil {
		return nil
	}
	found := c.awaited
	if c.awaited = nil; !found.selects {
		return nil
	}
	if c.onSelect != nil {
		c.onSelect()
	}
	return c.list.Select(c.set.Get(found.id))
}

// keysMustWait reports whether keys must wait.
func (c *controller) keysMustWait() bool {
	return !c.loaded || c.submitting || c.awaited != nil || c.list.Busy()
}

// replayTypeahead passes the waiting keys to press, in order, until mustWait is true.
func (c *controller) replayTypeahead(mustWait func() bool, press func(tea.Msg) tea.Cmd) tea.Cmd {
	var cmds []tea.Cmd
	for len(c.typeahead) > 0 && !mustWait() {
		msg := c.typeahead[0]
		c.typeahead = c.typeahead[1:]
		cmds = append(cmds, press(msg))
	}
	return tea.Batch(cmds...)
}
