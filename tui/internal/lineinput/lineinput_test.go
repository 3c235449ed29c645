package lineinput

import (
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestTheTextComesBackAsItWasGiven(t *testing.T) {
	if m := New(">", "cut -d'\t' caf\xe9"); m.Text() != "cut -d'\t' caf\xe9" {
		t.Errorf("unedited, it is %q", m.Text())
	}
	m := New(">", "a\tb")
	if m.Update(tea.PasteMsg{Content: "\tc"}); m.Text() != "a\tb\tc" {
		t.Errorf("after a paste it is %q", m.Text())
	}
}
