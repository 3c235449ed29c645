package tui

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/joblist"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/statusbar"
	"github.com/quern-tui/quern/tui/keymap"
)

const (
	// awaitTimeout is how long keys wait for a job that may never come.
	awaitTimeout = 200 * time.Millisecond
	// watchRetry is the pause after a failure to watch.
	watchRetry = time.Second
)

// A controller is what a List and a Dashboard share: it follows a manager's
// jobs, lists them, and turns keys into requests.
type controller struct {
	themer
	options Options
	keys    *keymap.KeyMap
	manager manager.Manager
	watch   manager.Watch
	ctx     context.Context
	stop    context.CancelFunc

	set  *jobs.Set
	list *joblist.Model
	bar  *statusbar.Model
	// onSelect, if set, is called when a job that the user has started comes and is selected.
	onSelect func()

	// Keys that are typed ahead are held until what they are meant for is there.
	opened     bool     // the first jobs have come
	submitting bool     // Submit has yet to answer
	awaited    *awaited // a job that has yet to be listed
	held       []tea.Msg
}

type awaited struct {
	id      engine.ID
	selects bool
}

// An addressedMsg is for one component, of the several that a host may have.
type addressedMsg struct {
	to  *controller
	msg tea.Msg
}

type (
	// An updateMsg is all that has happened since the last one, so it costs one frame.
	updateMsg struct {
		manager.Update
		err error
	}
	watchAgainMsg struct{}
	// An overdueMsg ends the wait for a job.
	overdueMsg struct{ awaited *awaited }
)

func newController(jobManager manager.Manager, options Options) *controller {
	options.Name = cmp.Or(options.Name, filepath.Base(os.Args[0]))
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	c := &controller{
		themer: newThemer(options), options: options, keys: keysInForce(options),
		manager: jobManager, watch: jobManager.Watch(options.Scope),
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.set = jobs.NewSet(jobs.Options{
		Keys: len(c.keys.Job.Toggle.Keys()), Catalogue: options.Catalogue,
		OnDisk: func(id engine.ID) bool { return jobManager.Dir(id) != "" },
	})
	c.list, c.bar = joblist.New(c.set, "", c.keys, c.theme), statusbar.New(c.theme)
	return c
}

// keysInForce turns off the keys for what the host does not provide.
func keysInForce(options Options) *keymap.KeyMap {
	keys := keymap.Default()
	if options.Keys != nil {
		keys = *options.Keys
	}
	if len(options.Catalogue) == 0 {
		keys.Job.New.Unbind()
		keys.Job.Again.Unbind()
		keys.Job.Edit.Unbind()
	}
	if options.Attach == nil {
		keys.Job.Attach.Unbind()
	}
	if !options.CanDetach {
		keys.Leave.Detach.Unbind()
	}
	return &keys
}

func (c *controller) init() tea.Cmd {
	return tea.Batch(c.listen(), c.themer.init())
}

func (c *controller) close() {
	c.stop()
	c.watch.Close()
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

func (c *controller) listen() tea.Cmd {
	return c.async(func() tea.Msg {
		update, err := c.watch.Next(c.ctx)
		if c.ctx.Err() != nil {
			return nil
		}
		return updateMsg{update, err}
	})
}

// update takes any message but a key, a paste or the mouse.
func (c *controller) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case updateMsg:
		return c.takeUpdate(msg)
	case watchAgainMsg:
		return c.listen()
	case overdueMsg:
		if c.awaited == msg.awaited {
			c.awaited = nil
		}
		return nil
	case refusedMsg:
		c.takeRefusal(msg)
		return nil
	case submittedMsg:
		return c.takeReceipt(msg)
	case copiedMsg:
		return c.takeCopied(msg)
	}
	c.themer.update(msg)
	c.bar.Update(msg)
	cmd, _ := c.list.Update(msg)
	return cmd
}

func (c *controller) takeUpdate(msg updateMsg) tea.Cmd {
	endedUnasked := false
	for _, event := range msg.Events {
		if j := c.set.Apply(event); j != nil {
			c.list.Changed(j)
			if !j.State.Alive() {
				endedUnasked = event.Type != engine.Removed && (j.State == engine.Done || j.Reason != "")
			}
		}
	}
	c.list.FollowWork()
	for _, text := range msg.Notices {
		c.bar.Warn(text)
	}
	c.open()

	cmds := []tea.Cmd{c.findAwaited()}
	if ended := c.set.EndBatch(); ended != (jobs.Counts{}) && endedUnasked {
		cmds = append(cmds, emit(IdleMsg{ended.Describe(len(ended))}))
	}
	switch {
	case msg.err == nil:
		cmds = append(cmds, c.listen())
	case !errors.Is(msg.err, engine.ErrClosed):
		c.bar.Fail(msg.err)
		cmds = append(cmds, c.after(watchRetry, watchAgainMsg{}))
	}
	return tea.Batch(cmds...)
}

// open lists the ready lines, after the user's own jobs have taken the first keys.
func (c *controller) open() {
	if c.opened {
		return
	}
	c.opened = true
	for _, line := range c.options.Ready {
		if spec, err := c.options.Catalogue.Parse(line, c.options.Origin); err != nil {
			c.bar.Warn(line + ": " + err.Error())
		} else if j := c.set.Suggest(spec); j != nil {
			c.list.Changed(j)
		}
	}
}

// await holds keys until a job is listed.
func (c *controller) await(id engine.ID, selects bool) tea.Cmd {
	c.awaited = &awaited{id, selects}
	if cmd := c.findAwaited(); c.awaited == nil {
		return cmd
	}
	return c.after(awaitTimeout, overdueMsg{c.awaited})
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

// holding reports whether keys must wait.
func (c *controller) holding() bool {
	return !c.opened || c.submitting || c.awaited != nil || c.list.Busy()
}

// release passes held keys to press, for as long as they need not wait.
func (c *controller) release(mustWait func() bool, press func(tea.Msg) tea.Cmd) tea.Cmd {
	var cmds []tea.Cmd
	for len(c.held) > 0 && !mustWait() {
		msg := c.held[0]
		c.held = c.held[1:]
		cmds = append(cmds, press(msg))
	}
	return tea.Batch(cmds...)
}
