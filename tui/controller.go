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
	// awaitTimeout is the longest that keys wait for a new job to be listed.
	awaitTimeout = 200 * time.Millisecond
	// watchRetryDelay is the pause after a failure to watch.
	watchRetryDelay = time.Second
)

// A controller is what a List and a Dashboard share: it follows a manager's
// jobs, lists them, and turns keys into requests.
type controller struct {
	themeTracker
	options Options
	keys    *keymap.KeyMap
	manager manager.Manager
	watch   manager.Watch
	ctx     context.Context
	stop    context.CancelFunc

	set  *jobs.Set
	list *joblist.Model
	bar  *statusbar.Model
	// onSelect, if set, is called when a job that the user has just started is listed and selected.
	onSelect func()

	// A key that is typed ahead may be meant for a job that is not listed yet. It waits in typeahead until
	// keysMustWait is false.
	loaded     bool        // the first jobs have come
	submitting bool        // Submit has yet to answer
	awaited    *awaitedJob // a job that has yet to be listed
	typeahead  []tea.Msg
}

type (
	// An updateMsg holds all the events since the last one, so that they cost one frame.
	updateMsg struct {
		manager.Update
		err error
	}
	watchAgainMsg struct{}
	// An awaitTimeoutMsg ends the wait for a job.
	awaitTimeoutMsg struct{ awaited *awaitedJob }
)

func newController(jobManager manager.Manager, options Options) *controller {
	options.Name = cmp.Or(options.Name, filepath.Base(os.Args[0]))
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	c := &controller{
		themeTracker: newThemeTracker(options), options: options, keys: keysInForce(options),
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

// keysInForce returns the key map without the keys for features that the host does not provide.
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
	return tea.Batch(c.nextUpdate(), c.themeTracker.init())
}

func (c *controller) close() {
	c.stop()
	c.watch.Close()
}

func (c *controller) nextUpdate() tea.Cmd {
	return c.async(func() tea.Msg {
		update, err := c.watch.Next(c.ctx)
		if c.ctx.Err() != nil {
			return nil
		}
		return updateMsg{update, err}
	})
}

// update handles every message but keys and pastes.
func (c *controller) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case updateMsg:
		return c.handleUpdate(msg)
	case watchAgainMsg:
		return c.nextUpdate()
	case awaitTimeoutMsg:
		if c.awaited == msg.awaited {
			c.awaited = nil
		}
		return nil
	case refusedMsg:
		c.handleRefusal(msg)
		return nil
	case submittedMsg:
		return c.handleReceipt(msg)
	case copiedMsg:
		return c.handleCopied(msg)
	}
	c.themeTracker.update(msg)
	c.bar.Update(msg)
	cmd, _ := c.list.Update(msg)
	return cmd
}

func (c *controller) handleUpdate(msg updateMsg) tea.Cmd {
	endedByItself := false
	for _, event := range msg.Events {
		if j := c.set.Apply(event); j != nil {
			c.list.Changed(j)
			if !j.State.Alive() {
				endedByItself = event.Type != engine.Removed && (j.State == engine.Done || j.Reason != "")
			}
		}
	}
	c.list.FollowWork()
	for _, text := range msg.Notices {
		c.bar.Warn(text)
	}
	c.addReadyLines()

	cmds := []tea.Cmd{c.findAwaited()}
	if ended := c.set.EndBatch(); ended != (jobs.Counts{}) && endedByItself {
		cmds = append(cmds, emit(IdleMsg{ended.Describe(len(ended))}))
	}
	switch {
	case msg.err == nil:
		cmds = append(cmds, c.nextUpdate())
	case !errors.Is(msg.err, engine.ErrClosed):
		c.bar.Fail(msg.err)
		cmds = append(cmds, c.after(watchRetryDelay, watchAgainMsg{}))
	}
	return tea.Batch(cmds...)
}

// addReadyLines lists the ready lines, after the user's own jobs have taken the first keys.
func (c *controller) addReadyLines() {
	if c.loaded {
		return
	}
	c.loaded = true
	for _, line := range c.options.Ready {
		if spec, err := c.options.Catalogue.Parse(line, c.options.Origin); err != nil {
			c.bar.Warn(line + ": " + err.Error())
		} else if j := c.set.Suggest(spec); j != nil {
			c.list.Changed(j)
		}
	}
}
