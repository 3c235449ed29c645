package tui

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/keymap"
)

// A List is the rows of jobs alone, with the keys that select, filter and act on
// them. Its last lines also serve for a question, an error or the filter.
// It satisfies the KeyMap of bubbles/help.
type List struct {
	c             *controller
	width, height int
}

// NewList returns a list of a manager's jobs; [manager.FromEngine] makes a manager
// of an engine. It must be closed.
func NewList(jobManager manager.Manager, options Options) *List {
	return &List{c: newController(jobManager, options)}
}

// Init begins to follow the jobs.
func (l *List) Init() tea.Cmd { return l.c.init() }

// Close stops following the jobs, and does nothing to them.
func (l *List) Close() { l.c.close() }

// SetSize sets the cells that View fills.
func (l *List) SetSize(width, height int) {
	l.width, l.height = max(width, 0), max(height, 0)
	l.c.list.SetSize(l.width, l.height-l.message().Height())
}

// Selected returns the selected job, if there is one.
func (l *List) Selected() (job engine.Status, found bool) {
	if j := l.c.list.Selected(); j != nil {
		return *j.Status, true
	}
	return job, false
}

// Capturing reports whether the next key is text or an answer, and so is not for the host.
func (l *List) Capturing() bool { return l.c.bar.Asking() || l.c.list.Input() != nil }

// Update must get every message, but keys and the mouse only while the list has
// the focus. Count mouse positions from its top left corner.
func (l *List) Update(msg tea.Msg) tea.Cmd {
	var cmd tea.Cmd
	switch msg := l.c.unwrap(msg).(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		l.c.typeahead = append(l.c.typeahead, msg)
	default:
		cmd = l.c.update(msg)
	}
	cmd = tea.Batch(cmd, l.c.replayTypeahead(l.c.keysMustWait, l.press))
	l.SetSize(l.width, l.height)
	return cmd
}

func (l *List) press(msg tea.Msg) tea.Cmd {
	if cmd, taken := l.c.bar.Update(msg); taken {
		return cmd
	}
	cmd, taken := l.c.list.Update(msg)
	if press, isKey := msg.(tea.KeyPressMsg); isKey && !taken {
		return l.c.act(press, l.c.list.Selected())
	}
	return cmd
}

// message is the line or lines below the rows: the filter, a question or a notice.
func (l *List) message() paint.Block {
	c := l.c
	message := c.bar.Message(l.width)
	if input := c.list.Input(); input != nil {
		input.SetWidth(l.width)
		message = paint.Lines(input.View(c.theme))
	} else if message.Height() == 0 && c.list.Filter() != "" {
		message = paint.Lines(c.theme.Accent.Text("/" + c.list.Filter()))
	}
	return message.Head(l.height)
}

// View fills the list's size exactly.
func (l *List) View() string {
	message := l.message()
	lines := paint.Stack(l.c.list.View().Fit(l.height-message.Height()), message)
	return l.c.theme.Render(lines.Map(func(line paint.Text) paint.Text { return line.Left(l.width) }), l.width)
}

// Cursor is where the terminal's cursor belongs, from the list's top left corner. It is nil unless the filter is being typed.
func (l *List) Cursor() *tea.Cursor {
	if input := l.c.list.Input(); input != nil {
		return clampCursor(input.Cursor(0, l.height-1), l.width, l.height)
	}
	return nil
}

// ShortHelp is the keys most worth knowing.
func (l *List) ShortHelp() []key.Binding {
	k := l.c.keys
	return []key.Binding{
		keymap.Hint(k.Job.Toggle, "start/cancel"), keymap.Pair(k.Move.Down, k.Move.Up, "select"),
		keymap.Hint(k.Job.Pause, "pause"), k.Job.Cancel, keymap.Hint(k.View.Filter, "filter"),
	}
}

// FullHelp is all its keys, in columns.
func (l *List) FullHelp() [][]key.Binding {
	k := l.c.keys
	return [][]key.Binding{
		append(moveHelp(k), keymap.Hint(k.View.Filter, "filter")),
		{k.Job.Toggle, k.Job.StartAll, k.Job.CancelAll},
		{k.Job.Start, k.Job.Pause, k.Job.Cancel, k.Job.Again, keymap.Pair(k.Job.Raise, k.Job.Lower, "priority"), k.Job.Copy, k.Job.Attach, k.Job.Delete},
	}
}
