package tui

import (
	"fmt"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

// A Screen is a Bubble Tea model that gives a [Dashboard] the whole terminal. It
// keeps the window's title and progress indicator, rings when the work has
// ended, suspends on Ctrl-Z, and quits when the user leaves.
type Screen struct {
	// Mouse says whether it takes clicks and the wheel. NewScreen sets it.
	Mouse bool

	dashboard     *Dashboard
	showsProgress bool
	suspending    bool
	left          *LeaveMsg
}

// A resumedMsg follows each suspension. Bubble Tea sends none if it fails to suspend.
type resumedMsg struct{}

// NewScreen returns a screen of a manager's jobs. Close it once its program has returned.
func NewScreen(jobManager manager.Manager, options Options) *Screen {
	d := newDashboard(jobManager, options)
	return &Screen{Mouse: true, dashboard: d, showsProgress: terminal.Environ(d.c.options.Environ).ShowsProgress()}
}

// Close stops following the jobs, and does nothing to them.
func (s *Screen) Close() { s.dashboard.Close() }

// KeepRunning reports whether the user has left, and chosen to leave the jobs
// running. Call it from the program's filter, or once the program has returned.
func (s *Screen) KeepRunning() bool { return s.left != nil && s.left.KeepRunning }

// A NoticeMsg has a [Screen] show a sentence until the next key.
type NoticeMsg string

// Init implements [tea.Model].
func (s *Screen) Init() tea.Cmd { return s.dashboard.Init() }

// Update implements [tea.Model].
func (s *Screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	c := s.dashboard.c
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		return s, s.dashboard.SetSize(msg.Width, msg.Height)
	case LeaveMsg:
		if s.left == nil {
			s.left = &msg
		}
		return s, tea.Quit
	case IdleMsg: // few terminals show notifications, and none through tmux, but all have a bell
		return s, tea.Batch(tea.Notify(c.options.Name, msg.Summary), tea.Raw("\a"))
	case NoticeMsg:
		c.bar.Warn(string(msg))
	case resumedMsg:
		s.suspending = false
	case tea.KeyPressMsg:
		if key.Matches(msg, c.keys.Leave.Suspend) {
			return s, s.suspend()
		}
	}
	return s, s.dashboard.Update(msg)
}

func (s *Screen) suspend() tea.Cmd {
	if s.suspending {
		return nil
	}
	s.suspending = true
	return tea.Sequence(tea.Suspend, emit(resumedMsg{}))
}

// View implements [tea.Model].
func (s *Screen) View() tea.View {
	d := s.dashboard
	view, summary := tea.NewView(d.View()), d.c.set.Summary()
	view.AltScreen, view.Cursor, view.WindowTitle = true, d.Cursor(), windowTitle(d.c.options.Name, summary)
	if s.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if s.showsProgress {
		view.ProgressBar = progressIndicator(summary)
	}
	return view
}

func windowTitle(name string, summary jobs.Summary) string {
	switch name, counts := printable.Text(name), summary.Counts.Describe(3); {
	case counts == "":
		return name
	case summary.Batch.Alive() > 0 && summary.HasProgress:
		return fmt.Sprintf("%s: %d%%, %s", name, summary.Percent(), counts)
	default:
		return name + ": " + counts
	}
}

func progressIndicator(summary jobs.Summary) *tea.ProgressBar {
	switch {
	case summary.Batch.Alive() == 0:
		return nil
	case summary.Batch.Of(engine.Failed) > 0:
		return tea.NewProgressBar(tea.ProgressBarError, summary.Percent())
	case !summary.IsRunning():
		return tea.NewProgressBar(tea.ProgressBarWarning, summary.Percent())
	case !summary.HasProgress:
		return tea.NewProgressBar(tea.ProgressBarIndeterminate, 0)
	default:
		return tea.NewProgressBar(tea.ProgressBarDefault, summary.Percent())
	}
}
