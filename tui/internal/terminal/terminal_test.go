package terminal

import (
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"github.com/quern-tui/quern/tui/style"
)

func environ(text string) Environ { return strings.Fields("TERM=xterm-256color " + text) }

func TestProgressGoesOnlyWhereItIsKnownToWork(t *testing.T) {
	for env, want := range map[string]bool{
		"":             false,
		"WT_SESSION=1": true,
		"TERM_PROGRAM=iTerm.app TERM_PROGRAM_VERSION=3.6.5":                       false,
		"TERM_PROGRAM=iTerm.app TERM_PROGRAM_VERSION=3.6.6":                       true,
		"TERM_PROGRAM=iTerm.app TERM_PROGRAM_VERSION=3.10.0":                      true,
		"TERM_PROGRAM=iTerm.app TERM_PROGRAM_VERSION=3.6.6 TERM=xterm-kitty":      false,
		"LC_TERMINAL=iTerm2 LC_TERMINAL_VERSION=3.5.14":                           false,
		"LC_TERMINAL=iTerm2 LC_TERMINAL_VERSION=3.7.0":                            true,
		"LC_TERMINAL=iTerm2 LC_TERMINAL_VERSION=3.7.0 TMUX=/tmp/t":                false,
		"TERM_PROGRAM=ghostty TERM_PROGRAM_VERSION=1.1.3 TERM=xterm-ghostty":      false,
		"TERM_PROGRAM=ghostty TERM_PROGRAM_VERSION=1.2.0-main TERM=xterm-ghostty": true,
		"WT_SESSION=1 TERM_PROGRAM=WezTerm":                                       false,
	} {
		if got := environ(env).ShowsProgress(); got != want {
			t.Errorf("%s: got %v", env, got)
		}
	}
}

func TestCharsetFollowsTheLocaleAndTheConsole(t *testing.T) {
	for env, want := range map[string]style.Charset{
		"":                                    style.Unicode,
		"LANG=C":                              style.Unicode,
		"LANG=de_DE.utf8@euro":                style.Unicode,
		"LC_CTYPE=UTF-8":                      style.Unicode,
		"LANG=de_DE.ISO-8859-1":               style.ASCIIOnly,
		"LANG=en_US.UTF-8 LC_ALL=ja_JP.eucJP": style.ASCIIOnly,
		"LANG=zh_CN.GBK LC_CTYPE=C.UTF-8":     style.Unicode,
		"LANG=en_US.UTF-8 TERM=linux":         style.ASCIIDrawing,
	} {
		if got := environ(env).Charset(false); got != want {
			t.Errorf("%s: got %v, want %v", env, got, want)
		}
	}
}

func TestAnyNoColorCounts(t *testing.T) {
	for value, colours := range map[string]bool{"": true, "1": false, "yes": false, "0": false, "false": false} {
		if got := colorprofile.Env(environ("NO_COLOR=" + value).ForColours()); (got > colorprofile.ASCII) != colours {
			t.Errorf("NO_COLOR=%s gives %v", value, got)
		}
	}
}
