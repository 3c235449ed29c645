package tui

import (
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/tuitest"
	"github.com/quern-tui/quern/tui/keymap"
	"github.com/quern-tui/quern/tui/style"
)

func updateFor(c *controller, jobs ...engine.Status) tea.Msg {
	return addressedMsg{c, updateMsg{Update: manager.Update{Events: stateEvents(jobs)}}}
}

func TestComponentsInOneProgramKeepToTheirOwnJobsAndSize(t *testing.T) {
	styles := style.Dark.Styles()
	styles.Badge = lipgloss.NewStyle().Foreground(lipgloss.Color("#010203")).Padding(2)
	fake := newFakeManager()
	list, dashboard := NewList(fake, Options{}), NewDashboard(newFakeManager(), Options{Name: "forge", Styles: &styles})
	list.SetSize(50, 4)
	dashboard.SetSize(70, 20)
	for _, msg := range []tea.Msg{updateFor(list.c, programJob(1)), updateFor(dashboard.c, shapesJob()), tea.WindowSizeMsg{Width: 200, Height: 60}} {
		list.Update(msg)
		dashboard.Update(msg)
	}
	if view := list.View(); !strings.Contains(view, "train") || strings.Contains(view, "poly") || lipgloss.Height(view) != 4 || lipgloss.Width(view) != 50 {
		t.Errorf("the list is\n%s", view)
	}
	view := dashboard.View()
	if !strings.Contains(view, "\x1b[38;2;1;2;3m forge ") || lipgloss.Height(view) != 20 || lipgloss.Width(view) != 70 {
		t.Errorf("the dashboard is\n%s", view)
	}
	for _, absent := range []string{"train", "quern", "n new", "detach"} {
		if strings.Contains(ansi.Strip(view), absent) {
			t.Errorf("the dashboard shows %q:\n%s", absent, view)
		}
	}

	keys := tuitest.Keys("xy")
	if list.Update(keys[0]); !list.Capturing() || !strings.Contains(list.View(), "Stop train?") {
		t.Errorf("the list does not ask:\n%s", list.View())
	}
	if list.Update(keys[1]); len(fake.calls) != 1 || fake.calls[0] != "cancel [1]" {
		t.Errorf("the manager was told %q", fake.calls)
	}
}

func TestAnEmbeddedDashboardLeavesQuittingToItsHost(t *testing.T) {
	dashboard := NewDashboard(newFakeManager(), Options{})
	dashboard.Update(updateFor(dashboard.c, primesJob()))
	for _, key := range tuitest.Keys(ctrlZ + "Dq" + ctrlC) {
		var got []tea.Msg
		tuitest.Run(dashboard.Update(key), func(msg tea.Msg) tea.Cmd { got = append(got, msg); return nil })
		name := key.(tea.KeyPressMsg).String()
		if leaves := name == "q" || name == "ctrl+c"; leaves != (len(got) > 0) || leaves && (len(got) > 1 || got[0] != LeaveMsg{}) {
			t.Errorf("%s sends %#v", name, got)
		}
	}
}

func TestTheKeysInForceActAndAreShown(t *testing.T) {
	options, keys := testOptions(), keymap.Default()
	if err := keys.Rebind(map[string][]string{"toggle": {"f1", "f2"}, "cancel": {"c"}, "quit": {"Q"}, "new": {}, "back": {"b"}}); err != nil {
		t.Fatal(err)
	}
	options.Keys = &keys
	dashboardWith(t, options, manyJobs(3), func(s *session) {
		s.shows("f2 #2", "f1-f2 start/cancel", "Q quit")
		s.hides("new")
		s.press("1xqn\x1bOQc")
		s.did("toggle [2]", "cancel [1]")
		s.press("?")
		s.shows("c         cancel", "b back")
		s.press("b/job-b")
		s.shows("/ job-b")
		if s.count(tea.Quit) > 0 {
			t.Error("q still quits")
		}
	})
}

func TestEveryViewCanBeDrawnInASCII(t *testing.T) {
	for _, env := range []string{"TERM=linux", "LANG=de_DE.ISO-8859-1"} {
		for _, keys := range []string{"", "j", "\r", "?", "e", "n", "h", "G"} {
			options, jobs := testOptions(), everyState()
			options.Environ = []string{env}
			if env != "TERM=linux" {
				jobs[0].Name = "素数é"
			}
			dashboardWith(t, options, jobs, func(s *session) {
				s.press(keys)
				for line := range strings.Lines(s.screen()) {
					if strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) || strings.HasPrefix(line, " |") && len(line) != 80 {
						t.Fatalf("with %s, after %q:\n%s", env, keys, s.screen())
					}
				}
			})
		}
	}
}

func TestAnUnknownTerminalGetsNoProgressIndicatorAndAChosenThemeStays(t *testing.T) {
	options := testOptions()
	options.Environ, options.Theme = []string{"TERM=xterm-kitty"}, style.Light
	dashboardWith(t, options, everyState(), func(s *session) {
		before := s.model.View()
		if s.send(tea.BackgroundColorMsg{Color: lipgloss.Black}); before.ProgressBar != nil || s.model.View().Content != before.Content {
			t.Errorf("the indicator is %v, or the colours changed", before.ProgressBar)
		}
	})
}
