package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"
)

// An addressedMsg is a message for one component. A host may have several, and passes each message to
// all.
type addressedMsg struct {
	to  *controller
	msg tea.Msg
}

// async returns a command that runs work, and addresses its message to this component.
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

// unwrap returns the message inside an addressedMsg, or nil if it is for another component. Other
// messages pass unchanged.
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
