package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"
)

// An addressedMsg is for one component, of the several that a host may have.
type addressedMsg struct {
	to  *controller
	msg tea.Msg
}

// async is a command whose message, if it has one, comes back to this component alone.
func (c *controller) async(work func() tea.Msg) tea.Cmd {
	return func() tea.Msg {
		if msg := work(); msg != nil {
			return addressedMsg{c, msg}
		}
		return nil
	}
}

func (c *controller) asyncAfter(delay time.Duration, work func() tea.Msg) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg { return c.async(work)() })
}

func (c *controller) after(delay time.Duration, msg tea.Msg) tea.Cmd {
	return c.asyncAfter(delay, emit(msg))
}

// unwrap takes a message out of its envelope. It returns nil for another component's.
func (c *controller) unwrap(msg tea.Msg) tea.Msg {
	if addressed, is := msg.(addressedMsg); is {
		if addressed.to != c {
			return nil
		}
		return addressed.msg
	}
	return msg
}

// A LeaveMsg says that the user wants to leave a [Dashboard], and has answered
// any question about it, or that its manager has closed. The host decides what follows.
type LeaveMsg struct {
	// KeepRunning is false if the jobs that the manager owns should be stopped.
	KeepRunning bool
}

// An IdleMsg says that the last job has ended, other than by the user's cancel.
type IdleMsg struct {
	// Summary is such as "1 failed, 7 done".
	Summary string
}

func emit(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }
