// Package tui is quern's dashboard, as Bubble Tea components. They know the
// engine and the manager, and no particular task.
//
// A [Dashboard] is the whole of it, and a [List] is the rows alone. Either can
// sit in another program: give it a size, pass it every message, and put its
// View where you like. Neither takes the screen or quits. A [Screen] is a
// Dashboard that does both, as a program of its own.
//
// There is no animation timer. The engine's tick, which samples the running
// jobs ten times a second and stops when there are none, is the one tick that
// bars, spinners and clocks share.
package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/keymap"
	"github.com/quern-tui/quern/tui/style"
)

// Options configure a component. The zero value is usable.
type Options struct {
	// Name is the host program's. The default is the executable's.
	Name string
	// Scope is which jobs are listed: [manager.Own] or [manager.Unfinished].
	Scope manager.Scope

	// Catalogue is the kinds of job that lines may name. Without one, the keys
	// that make new jobs are off.
	Catalogue jobline.Catalogue
	// Origin is where those lines are typed.
	Origin jobline.Origin
	// Ready are job lines that are listed after the first jobs. They become jobs when they are started.
	Ready []string

	// Keys are the key bindings. Nil means [keymap.Default].
	Keys *keymap.KeyMap
	// Theme chooses the colours, unless Styles is set. The default is [style.Auto].
	Theme  style.Theme
	Styles *style.Styles
	// ASCII draws in ASCII, also on a terminal that could do better.
	ASCII bool
	// Environ tells what the terminal can do. Nil means this process's environment.
	Environ []string

	// CanDetach says that the jobs can outlive this program, and turns on the keys that offer it.
	CanDetach bool
	// Attach, if set, returns a command that connects the terminal to a running program.
	Attach func(engine.Status) (tea.ExecCommand, error)
}
