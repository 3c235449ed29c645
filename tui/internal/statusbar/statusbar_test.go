package statusbar

import (
	"errors"
	"testing"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/tui/internal/tuitest"
)

func binding(name, does string) key.Binding {
	return key.NewBinding(key.WithKeys(name), key.WithHelp(name, does))
}

func TestAQuestionTakesOneKeyAndNoPaste(t *testing.T) {
	m, agreed := New(tuitest.Theme()), 0
	for _, msg := range tuitest.Keys("ny") {
		m.Ask("Stop it?", Answer{binding("y", "stop"), func() tea.Cmd { agreed++; return nil }})
		if got := tuitest.Text(m.View(nil, 30)); got != "Stop it?\ny stop · any other key no" {
			t.Errorf("the bar is %q", got)
		}
		m.Update(tea.PasteMsg{Content: "y"})
		if _, taken := m.Update(msg); !taken || m.Asking() {
			t.Errorf("%v did not answer", msg)
		}
	}
	if agreed != 1 {
		t.Errorf("it was agreed to %d times", agreed)
	}
}

func TestNoticesAllStayUntilAKey(t *testing.T) {
	m := New(tuitest.Theme())
	m.Warn("one")
	m.Warn("two")
	m.Update(ErrorMsg{errors.New("three")})
	if got := tuitest.Text(m.Message(30)); got != "one\ntwo\nthree" {
		t.Errorf("the bar is %q", got)
	}
	if _, taken := m.Update(tuitest.Keys("j")[0]); taken || m.Message(30).Height() > 0 {
		t.Error("the key was lost, or they stayed")
	}
}

func TestTheWaysOutGiveWayLast(t *testing.T) {
	hints := []key.Binding{binding("a", "first"), {}, binding("b", "second"), binding("?", "help"), binding("q", "quit")}
	for width, want := range map[int]string{36: "a first · b second · ? help · q quit", 35: "a first · ? help · q quit", 6: "q quit"} {
		if got := tuitest.Text(New(tuitest.Theme()).View(hints, width)); got != want {
			t.Errorf("in %d cells the bar is %q", width, got)
		}
	}
}
