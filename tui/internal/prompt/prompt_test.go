package prompt

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/tui/internal/tuitest"
	"github.com/quern-tui/quern/tui/keymap"
)

func newPrompt() *Model {
	complete := func(line string) []string {
		lines := []string{"primes", "primes 9 --every", "primes 9 --every-count", "extract pages/"}
		return slices.DeleteFunc(lines, func(whole string) bool {
			rest, found := strings.CutPrefix(whole, line)
			return !found || strings.Contains(rest, " ")
		})
	}
	return New(Options{Complete: complete}, &new(keymap.Default()).Input, tuitest.Theme())
}

func (m *Model) update(msg tea.Msg) tea.Cmd {
	cmd, _ := m.Update(msg)
	return cmd
}

func (m *Model) send(msgs ...tea.Msg) *Model {
	for _, msg := range msgs {
		tuitest.Run(m.update(msg), m.update)
	}
	return m
}

func TestTabFillsInWhatIsSharedAndThenCycles(t *testing.T) {
	m := newPrompt().send(tuitest.Keys("pr\t9 -")...)
	if view := tuitest.Text(m.View(60, 10)); !strings.Contains(view, "completions") || !strings.Contains(view, "\n  --every-count") {
		t.Errorf("the view is\n%s", view)
	}
	for _, want := range []string{"primes 9 --every", "primes 9 --every", "primes 9 --every-count", "primes 9 --every"} {
		if got := m.send(tuitest.Keys("\t")...).Lines(); got[0] != want {
			t.Fatalf("the line is %q, want %q", got, want)
		}
	}
}

func TestTabLeavesAFolderOpen(t *testing.T) {
	if got := newPrompt().send(tuitest.Keys("extract p\ta")...).Lines(); got[0] != "extract pages/a" {
		t.Errorf("the line is %q", got)
	}
}

func TestLinesNeverRunTogether(t *testing.T) {
	for _, test := range []struct {
		before, paste, after string
		want                 []string
	}{
		{"", "a 1\nb 2", "", []string{"a 1", "b 2"}},
		{"", "a 1\r\nb 2\r\n", "", []string{"a 1", "b 2"}},
		{"", "a 1\r\r# a comment\rb 2", "3", []string{"a 1", "b 23"}},
		{"", "a \\\n  1\n", "", []string{"a   1"}},
		{"x z\x1b[D", "1\ny ", "", []string{"x 1", "y z"}},
		{"", "a 1\n", "\x7f2", []string{"a 12"}},
		{"a 1\nb 2", "", "", []string{"a 1", "b 2"}},
	} {
		m := newPrompt().send(tuitest.Keys(test.before)...).send(tea.PasteMsg{Content: test.paste}).send(tuitest.Keys(test.after)...)
		if got := m.Lines(); !slices.Equal(got, test.want) {
			t.Errorf("%q gives %q", test, got)
		}
	}
}
