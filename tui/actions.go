package tui

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/statusbar"
	"github.com/quern-tui/quern/tui/keymap"
)

// A refusedMsg says that a request failed.
type refusedMsg struct {
	request manager.Request
	err     error
}

// A removedMsg says that a job has been deleted. The history needs it, since a job that is only stored
// gets no event.
type removedMsg struct{}

// act carries out a key that acts on jobs. Target is the selected job, or nil.
func (c *controller) act(msg tea.KeyPressMsg, target *jobs.Job) tea.Cmd {
	switch k := &c.keys.Job; {
	case key.Matches(msg, k.Toggle):
		return c.toggle(c.set.WithKey(1 + slices.Index(k.Toggle.Keys(), msg.String())))
	case key.Matches(msg, k.StartAll):
		return c.start(slices.Collect(c.list.All())...)
	case key.Matches(msg, k.CancelAll):
		return c.cancel(slices.Collect(c.list.All())...)
	case target == nil:
	case key.Matches(msg, k.Start):
		return c.start(target)
	case key.Matches(msg, k.Pause):
		return c.do(manager.TogglePause, target)
	case key.Matches(msg, k.Cancel):
		return c.cancel(target)
	case key.Matches(msg, k.Raise):
		return c.reprioritise(target, engine.Raise, 1)
	case key.Matches(msg, k.Lower):
		return c.reprioritise(target, engine.Lower, -1)
	case key.Matches(msg, k.Delete):
		c.remove(target)
	case key.Matches(msg, k.Again):
		return c.again(target)
	case key.Matches(msg, k.Copy):
		return c.copyResult(target)
	case key.Matches(msg, k.Attach):
		return c.attach(target)
	}
	return nil
}

// toggle handles a job's own key. The manager chooses between start and cancel, since the screen may
// not show the last key's effect yet. For a program or a job that is not this command's, the choice is
// made here, as it may need a question first.
func (c *controller) toggle(j *jobs.Job) tea.Cmd {
	switch {
	case j == nil:
		return nil
	case !j.External && (j.State.Alive() || !j.Suggested() && c.manager.Owns(j.ID)):
		return c.do(manager.Toggle, j)
	case j.State == engine.Running || j.State == engine.Waiting:
		return c.cancel(j)
	}
	return c.start(j)
}

func (c *controller) start(all ...*jobs.Job) tea.Cmd {
	all = slices.DeleteFunc(all, func(j *jobs.Job) bool { return j.State == engine.Done })
	return tea.Batch(c.do(engine.Start, all...), c.submitSuggested(all))
}

// cancel asks first if that would stop a program. One that is already stopping
// is killed without a second question.
func (c *controller) cancel(all ...*jobs.Job) tea.Cmd {
	programs := describePrograms(slices.Values(all), (*jobs.Job).RunsProgram)
	if programs == "" {
		return c.do(engine.Cancel, all...)
	}
	c.confirm("Stop "+programs+"? Unsaved work is lost.", "stop", func() tea.Cmd { return c.do(engine.Cancel, all...) })
	return nil
}

func (c *controller) reprioritise(j *jobs.Job, action engine.Action, by int) tea.Cmd {
	if j.Suggested() { // no manager knows it yet
		j.Priority = min(max(j.Priority+by, engine.MinPriority), engine.MaxPriority)
	}
	return c.do(action, j)
}

func (c *controller) remove(j *jobs.Job) {
	text := "Delete " + j.Label + " and its results?"
	switch {
	case j.Suggested():
		c.set.Remove(j)
		c.list.Changed(j)
		return
	case j.State.Alive():
		text = "Stop and delete " + j.Label + "?"
	}
	c.confirm(text, "delete", func() tea.Cmd { return c.do(engine.Remove, j) })
}

func (c *controller) attach(j *jobs.Job) tea.Cmd {
	if !j.RunsProgram() {
		c.bar.Fail(fmt.Errorf("%s is not a running program", j.Label))
		return nil
	}
	command, err := c.options.Attach(*j.Status)
	if err != nil {
		c.bar.Fail(err)
		return nil
	}
	return tea.Exec(command, func(err error) tea.Msg {
		if err != nil {
			return addressedMsg{c, statusbar.ErrorMsg{Err: err}}
		}
		return nil
	})
}

// quit asks first if leaving would stop a program that this command started.
func (c *controller) quit() tea.Cmd {
	leave := func(keepRunning bool) func() tea.Cmd { return func() tea.Cmd { return emit(LeaveMsg{keepRunning}) } }
	programs := describePrograms(c.set.Programs(), func(j *jobs.Job) bool { return c.manager.Owns(j.ID) })
	if programs == "" {
		return leave(false)()
	}
	k := c.keys
	stop := keymap.Hint(k.Yes, "stop")
	stop.SetKeys(slices.Concat(k.Yes.Keys(), k.Leave.Quit.Keys(), k.Leave.Interrupt.Keys())...)
	stop.SetEnabled(true)
	c.bar.Ask("Quit and stop "+programs+"? Unsaved work is lost.",
		statusbar.Answer{Key: stop, Do: leave(false)},
		statusbar.Answer{Key: keymap.Hint(k.Leave.Detach, "leave running"), Do: leave(true)})
	return nil
}

// describePrograms returns the label of the one job that counts, "N programs" for several, or "" for
// none.
func describePrograms(all iter.Seq[*jobs.Job], counts func(*jobs.Job) bool) (text string) {
	n := 0
	for j := range all {
		if counts(j) {
			n, text = n+1, j.Label
		}
	}
	if n > 1 {
		return format.Count(n) + " programs"
	}
	return text
}

func (c *controller) confirm(question, verb string, yes func() tea.Cmd) {
	c.bar.Ask(question, statusbar.Answer{Key: keymap.Hint(c.keys.Yes, verb), Do: yes})
}

// do sends an action at once, so that actions keep the order of their keys.
func (c *controller) do(action engine.Action, all ...*jobs.Job) tea.Cmd {
	request := manager.Request{Action: action}
	for _, j := range all {
		if !j.Suggested() {
			request.IDs = append(request.IDs, j.ID)
		}
	}
	if len(request.IDs) == 0 {
		return nil
	}
	return c.send(request)
}

func (c *controller) send(request manager.Request) tea.Cmd {
	answer := c.manager.Do(request)
	return c.async(func() tea.Msg {
		select {
		case err := <-answer:
			if err != nil {
				return refusedMsg{request, err}
			}
			if request.Action == engine.Remove {
				return removedMsg{}
			}
		case <-c.ctx.Done():
		}
		return nil
	})
}

// handleRefusal shows why a request failed. If the job's environment has changed, it asks whether to
// continue anyway.
func (c *controller) handleRefusal(msg refusedMsg) {
	changed, is := errors.AsType[*manager.EnvError](msg.err)
	if !is {
		c.bar.Fail(msg.err)
		return
	}
	name := fmt.Sprint("job ", changed.ID)
	if j := c.set.Get(changed.ID); j != nil {
		name = j.Label
	}
	text := "The environment of " + name + " has changed since it began. Continue it in this one?"
	if len(changed.Missing) > 0 {
		text = name + " began with " + strings.Join(changed.Missing, ", ") + " set, and secrets are never stored. Continue without?"
	}
	if len(msg.request.IDs) > 1 {
		text += " The answer holds for the other jobs too."
	}
	retry := manager.Request{Action: engine.Start, IDs: msg.request.IDs, AcceptEnv: true}
	c.confirm(text, "continue", func() tea.Cmd { return c.send(retry) })
}
