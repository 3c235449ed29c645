// Package terminal tells from the environment what a terminal can safely be sent.
package terminal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/style"
)

// An Environ is a process's environment, as [os.Environ] returns it.
type Environ []string

func (e Environ) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// ForColours is the environment to give to colorprofile and Bubble Tea. They
// take NO_COLOR for a boolean, where any value but the empty one should count.
func (e Environ) ForColours() []string {
	if e.get("NO_COLOR") == "" {
		return e
	}
	return append(slices.Clip(e), "NO_COLOR=1")
}

// Charset is what the terminal can show, and with ascii at most ASCII drawing. The C locale names no encoding, and is
// what containers and SSH sessions often have on a terminal that speaks UTF-8.
func (e Environ) Charset(ascii bool) style.Charset {
	locale, _, _ := strings.Cut(cmp.Or(e.get("LC_ALL"), e.get("LC_CTYPE"), e.get("LANG")), "@")
	_, encoding, named := strings.Cut(locale, ".")
	switch term := e.get("TERM"); {
	case named && !strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "utf8"):
		return style.ASCIIOnly
	case ascii || term == "linux" || strings.HasPrefix(term, "linux-") || strings.HasPrefix(term, "vt1") || strings.HasPrefix(term, "vt2"):
		return style.ASCIIDrawing
	}
	return style.Unicode
}

// InTmux reports whether the terminal is a pane of a tmux on this machine.
func (e Environ) InTmux() bool { return e.get("TMUX") != "" }

// multiplexed reports whether the terminal is a pane of tmux or screen, perhaps on another machine.
func (e Environ) multiplexed() bool {
	term := e.get("TERM")
	return e.InTmux() || e.get("STY") != "" || strings.HasPrefix(term, "tmux") || strings.HasPrefix(term, "screen")
}

// DropsClipboard reports whether the terminal is known to ignore OSC 52 as it is usually set up.
func (e Environ) DropsClipboard() bool {
	return e.multiplexed() || e.get("TERM") == "linux" || e.get("TERM_PROGRAM") == "Apple_Terminal"
}

// ShowsProgress reports whether the terminal is known to take OSC 9;4 for
// progress. Others may show each one as a desktop notification.
func (e Environ) ShowsProgress() bool {
	// A terminal inherits the variables of the one that it was started from, but sets its own TERM.
	term := e.get("TERM")
	if e.multiplexed() || term != "xterm-256color" && term != "xterm" && term != "xterm-ghostty" {
		return false
	}
	switch program, version := e.get("TERM_PROGRAM"), e.get("TERM_PROGRAM_VERSION"); {
	case program == "ghostty":
		return atLeast(version, 1, 2)
	case program == "iTerm.app":
		return atLeast(version, 3, 6, 6)
	case program != "" || term == "xterm-ghostty":
		return false
	case e.get("LC_TERMINAL") == "iTerm2": // SSH passes these on
		return atLeast(e.get("LC_TERMINAL_VERSION"), 3, 6, 6)
	}
	return e.get("WT_SESSION") != "" || e.get("ConEmuANSI") == "ON"
}

// atLeast compares a version such as "1.2.0-main". A part that is no number counts as zero.
func atLeast(version string, least ...int) bool {
	version, _, _ = strings.Cut(version, "-")
	var parts []int
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return slices.Compare(parts, least) >= 0
}

// Theme returns a theme for output outside Bubble Tea, which cannot ask the terminal for its background.
func (e Environ) Theme(name style.Theme, ascii bool) *paint.Theme {
	if name == style.Auto && colorprofile.Env(e) == colorprofile.ANSI {
		name = style.ANSI
	}
	return paint.NewTheme(name.Styles(), ansi.WcWidth, e.Charset(ascii))
}
