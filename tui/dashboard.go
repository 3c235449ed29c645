package tui

import (
	"errors"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/detail"
	"github.com/quern-tui/quern/tui/internal/joblist"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/lineinput"
	"github.com/quern-tui/quern/tui/internal/pager"
	"github.com/quern-tui/quern/tui/internal/prompt"
)

// A Dashboard is a header, the rows of jobs, their details and a status bar. It
// passes each message to the components that it is made of, and lays them out.
// To leave, it sends its host a [LeaveMsg].
type Dashboard struct {
	c             *controller
	width, height int

	inspector *inspector
	details   []*detail.Model // of the jobs whose details are in view

	// At most one of these takes the place of the details.
	prompt     *prompt.Model
	edited     engine.Status // the job whose line the prompt began with; zero if none
	showEngine bool

	history  *history      // in place of the live jobs
	expanded *detail.Model // on the full screen
	page     *page         // on the full screen, also over an expanded detail
}

// NewDashboard returns a dashboard of a manager's jobs; [manager.FromEngine]
// makes a manager of an engine. It must be closed.
func NewDashboard(jobManager manager.Manager, options Options) *Dashboard {
	d := newDashboard(jobManager, options)
	d.c.keys.Leave.Suspend.Unbind() // the process is the host's
	return d
}

func newDashboard(jobManager manager.Manager, options Options) *Dashboard {
	d := &Dashboard{c: newController(jobManager, options)}
	d.inspector = &inspector{c: d.c, stale: true}
	d.c.onSelect = func() {
		d.history = nil
		d.leaveFullScreen()
	}
	return d
}

// Init begins to follow the jobs.
func (d *Dashboard) Init() tea.Cmd { return tea.Batch(d.c.init(), d.sync()) }

// Close stops following the jobs, and does nothing to them.
func (d *Dashboard) Close() {
	d.leaveFullScreen()
	d.c.close()
}

// SetSize sets the cells that View fills. Its command reads what has come into view.
func (d *Dashboard) SetSize(width, height int) tea.Cmd {
	d.width, d.height = max(width, 0), max(height, 0)
	return d.sync()
}

// Capturing reports whether the next key is text or an answer, and so is not for the host.
func (d *Dashboard) Capturing() bool { return d.c.bar.Asking() || d.prompt != nil || d.input() != nil }

// Update must get every message, but keys and the mouse only while the dashboard
// has the focus. Count mouse positions from its top left corner.
func (d *Dashboard) Update(msg tea.Msg) tea.Cmd {
	var cmd tea.Cmd
	switch msg := d.c.unwrap(msg).(type) {
	case nil:
		return nil
	case tea.KeyPressMsg:
		if (d.c.submitting || !d.c.loaded) && key.Matches(msg, d.c.keys.Leave.Interrupt) { // a disk that hangs must not trap the user
			cmd = d.press(msg)
		} else {
			d.c.typeahead = append(d.c.typeahead, msg)
		}
	case tea.PasteMsg:
		d.c.typeahead = append(d.c.typeahead, msg)
	case tea.MouseMsg:
		cmd = d.mouse(msg)
	default:
		cmd = d.broadcast(msg)
	}
	cmd = tea.Batch(cmd, d.sync())
	mustWait := func() bool { return d.c.keysMustWait() || d.list().Busy() || d.prompt != nil && d.prompt.Busy() }
	return tea.Batch(cmd, d.c.replayTypeahead(mustWait, func(msg tea.Msg) tea.Cmd { return tea.Batch(d.press(msg), d.sync()) }))
}

// broadcast passes a message that is not user input to every component.
func (d *Dashboard) broadcast(msg tea.Msg) tea.Cmd {
	cmds := []tea.Cmd{d.c.update(msg)}
	d.inspector.update(msg)
	if d.history != nil {
		cmds = append(cmds, d.history.update(msg))
	}
	if d.prompt != nil {
		cmd, _ := d.prompt.Update(msg)
		cmds = append(cmds, cmd)
	}
	if d.page != nil {
		cmd, _ := d.page.Update(msg)
		cmds = append(cmds, cmd)
	}
	for _, shown := range d.details {
		cmd, _ := shown.Update(msg)
		cmds = append(cmds, cmd)
	}
	switch msg := msg.(type) {
	case pager.OpenMsg:
		if d.expanded != nil {
			d.openPage(textPage, msg.Title).Open(msg.Source, false)
		}
	case updateMsg:
		if d.page != nil && d.page.kind == textPage {
			d.page.Refresh(nil)
		}
		if errors.Is(msg.err, engine.ErrClosed) {
			cmds = append(cmds, emit(LeaveMsg{}))
		}
	}
	return tea.Batch(cmds...)
}

// list returns the list that is shown: the history, or the live jobs.
func (d *Dashboard) list() *joblist.Model {
	if d.history != nil {
		return d.history.list
	}
	return d.c.list
}

// input is the filter or the search that is being typed, or nil.
func (d *Dashboard) input() *lineinput.Model {
	switch {
	case d.page != nil:
		return d.page.Input()
	case d.expanded != nil:
		return d.expanded.Input()
	}
	return d.list().Input()
}

// sync follows every change. It sizes the components, and has them read what has come into view.
func (d *Dashboard) sync() tea.Cmd {
	if d.expanded != nil {
		if j := d.current(d.expanded.Job()); j != nil {
			d.expanded.SetJob(j)
		} else {
			d.leaveFullScreen()
		}
	}
	frame := d.layout()
	width, height := frame.inside()
	d.list().SetSize(frame.paneWidth(), frame.listRows)
	d.chooseDetails(frame)

	cmds := []tea.Cmd{d.inspector.sync(d.showEngine)}
	for _, shown := range d.details {
		cmds = append(cmds, shown.Sync(width, height))
	}
	if d.page != nil {
		d.page.SetSize(width, height)
		d.page.SetHead(d.pageHead(width), "")
		cmds = append(cmds, d.page.Sync())
	}
	if d.history != nil {
		cmds = append(cmds, d.history.sync())
	}
	return tea.Batch(cmds...)
}

// current is the newest record of a job, or nil if it has been deleted.
func (d *Dashboard) current(j *jobs.Job) *jobs.Job {
	if j.Suggested() {
		return d.c.set.At(j.Index)
	}
	if live := d.c.set.Get(j.ID); live != nil {
		return live
	}
	return d.list().Set().Get(j.ID)
}

// chooseDetails sets d.details to the details that are in view, and keeps the state of those that
// already were.
func (d *Dashboard) chooseDetails(frame layout) {
	switch {
	case d.expanded != nil:
		d.details = []*detail.Model{d.expanded}
	case frame.below > 0:
		d.fillTiles(frame.lower(d.list().Len()))
	case d.page != nil || d.prompt != nil || d.showEngine || d.showsWelcome() || frame.pane == 0:
		d.details = nil
	default:
		d.fillTiles(frame)
	}
}

// fillTiles fills a pane's tiles.
func (d *Dashboard) fillTiles(frame layout) {
	chosen := d.list().WithDetails(frame.across * frame.down)
	details := make([]*detail.Model, len(chosen))
	for i, j := range chosen {
		details[i] = d.detailOf(j)
	}
	d.details = details
}

func (d *Dashboard) detailOf(j *jobs.Job) *detail.Model {
	for _, shown := range d.details {
		if old := shown.Job(); old == j || old.ID == j.ID && !j.Suggested() {
			shown.SetJob(j)
			return shown
		}
	}
	return detail.New(j, d.c.manager, d.c.keys, d.c.theme)
}

func (d *Dashboard) leaveFullScreen() {
	if d.closePage(); d.expanded != nil {
		d.expanded.Collapse()
		d.expanded = nil
	}
}
