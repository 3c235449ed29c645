// Package keymap holds the dashboard's keys. Change a binding as for any Bubbles
// component, or by the names that the settings file uses with [KeyMap.Rebind].
package keymap

import "charm.land/bubbles/v2/key"

// A KeyMap is every binding, in groups. Each component takes the groups that it uses.
type KeyMap struct {
	Move  Move
	Job   Job
	View  View
	Page  Page
	Input Input
	Leave Leave
	// Yes agrees to a question. Any other key declines.
	Yes key.Binding
}

// Move selects in a list and scrolls a page.
type Move struct{ Up, Down, PageUp, PageDown, First, Last key.Binding }

// Job acts on jobs.
type Job struct {
	// Toggle has a key for each of the first jobs, which starts or cancels that job.
	Toggle                   key.Binding
	StartAll, CancelAll, New key.Binding

	// These act on the selected job.
	Start, Pause, Cancel, Again, Edit key.Binding
	Raise, Lower, Delete              key.Binding
	Copy, Attach                      key.Binding
}

// View changes what is shown.
type View struct{ Open, Back, Filter, History, Engine, Help key.Binding }

// Page is for a job's detail on the full screen.
type Page struct{ Left, Right, Follow, NextMatch, PreviousMatch, Output, Reverse key.Binding }

// Input is for a line that is being typed.
type Input struct{ Accept, Abandon, Complete, Previous, Next key.Binding }

// Leave is the ways out.
type Leave struct{ Quit, Interrupt, Detach, Suspend key.Binding }

// A scope is a set of places where an action's keys are in force.
type scope uint

const (
	inList scope = 1 << iota
	inPage
	inInput
	inQuestion

	browsing   = inList | inPage
	everywhere = browsing | inInput | inQuestion
)

// An action is a binding with its name in the settings, and its defaults.
type action struct {
	name    string
	binding *key.Binding
	scope   scope
	help    string
	keys    string // parted by spaces
}

func (k *KeyMap) actions() []action {
	return []action{
		{"toggle", &k.Job.Toggle, browsing, "start or cancel that job", "1 2 3 4 5 6 7 8 9"},
		{"new", &k.Job.New, inList, "new job", "n"},
		{"start_all", &k.Job.StartAll, browsing, "start all", "S"},
		{"cancel_all", &k.Job.CancelAll, browsing, "cancel all", "X"},
		{"start", &k.Job.Start, browsing, "start or continue", "s"},
		{"pause", &k.Job.Pause, browsing, "pause and unpause", "space"},
		{"cancel", &k.Job.Cancel, browsing, "cancel", "x"},
		{"again", &k.Job.Again, browsing, "run again as a new job", "r"},
		{"edit", &k.Job.Edit, browsing, "edit into a new job", "R"},
		{"raise", &k.Job.Raise, browsing, "raise the priority", "+ ="},
		{"lower", &k.Job.Lower, browsing, "lower the priority", "-"},
		{"copy", &k.Job.Copy, browsing, "copy the result", "y"},
		{"attach", &k.Job.Attach, browsing, "type into the program", "a"},
		{"delete", &k.Job.Delete, browsing, "delete", "d"},

		{"up", &k.Move.Up, browsing, "up", "k up"},
		{"down", &k.Move.Down, browsing, "down", "j down"},
		{"page_up", &k.Move.PageUp, browsing, "a page up", "pgup ctrl+b"},
		{"page_down", &k.Move.PageDown, browsing, "a page down", "pgdown ctrl+f"},
		{"first", &k.Move.First, browsing, "to the top", "g home"},
		{"last", &k.Move.Last, browsing, "to the end", "G end"},

		{"open", &k.View.Open, browsing, "the detail, full screen", "enter"},
		{"back", &k.View.Back, browsing, "back", "esc"},
		{"filter", &k.View.Filter, browsing, "filter; search a detail", "/"},
		{"history", &k.View.History, browsing, "the history", "h"},
		{"engine", &k.View.Engine, browsing, "the engine", "e"},
		{"help", &k.View.Help, browsing, "help", "?"},

		{"left", &k.Page.Left, inPage, "scroll left", "left"},
		{"right", &k.Page.Right, inPage, "scroll right", "right"},
		{"follow", &k.Page.Follow, inPage, "follow the log", "f"},
		{"next_match", &k.Page.NextMatch, inPage, "next match", "n"},
		{"previous_match", &k.Page.PreviousMatch, inPage, "previous match", "N"},
		{"output", &k.Page.Output, inPage, "log, output file, items", "o"},
		{"reverse", &k.Page.Reverse, inPage, "reverse the items", "i"},

		{"accept", &k.Input.Accept, inInput, "accept", "enter"},
		{"abandon", &k.Input.Abandon, inInput, "back", "esc"},
		{"complete", &k.Input.Complete, inInput, "complete", "tab"},
		{"previous", &k.Input.Previous, inInput, "previous", "up shift+tab ctrl+p"},
		{"next", &k.Input.Next, inInput, "next", "down ctrl+n"},
		{"yes", &k.Yes, inQuestion, "yes", "y Y"},

		{"quit", &k.Leave.Quit, browsing | inQuestion, "save, stop and quit", "q"},
		{"interrupt", &k.Leave.Interrupt, everywhere, "save, stop and quit", "ctrl+c"},
		{"detach", &k.Leave.Detach, browsing | inQuestion, "leave the jobs running", "D"},
		{"suspend", &k.Leave.Suspend, everywhere, "suspend the dashboard", "ctrl+z"},
	}
}
