package items

import (
	"slices"
	"time"

	"github.com/quern-tui/quern/engine"
)

// State is where an item is in its life. The numbers are stored.
type State uint8

// The states.
const (
	Waiting State = iota // not started yet, or to be tried again
	Running
	Done
	Failed      // or timed out
	Cancelled   // alone, by the user
	Interrupted // its job stopped first
	stateCount
)

var stateNames = [stateCount]string{"waiting", "running", "done", "failed", "cancelled", "interrupted"}

// String is the state's word, which is part of quern's public interface.
func (s State) String() string { return stateNames[s] }

// StateNames lists the states' words.
func StateNames() []string { return slices.Clone(stateNames[:]) }

// ParseState is the reverse of String.
func ParseState(word string) (s State, ok bool) {
	i := slices.Index(stateNames[:], word)
	return State(max(i, 0)), i >= 0
}

// An Outcome is how one attempt at an item ended.
type Outcome struct {
	Index    int // of the item, from 0
	State    State
	Duration time.Duration // without pauses
	Err      error         // why it is not done; not stored
	Returned error         // by the executor, even where Err is the cancel that came first; not stored

	Details
}

// Details are the parts of an [Outcome] that whoever runs the item fills in.
type Details struct {
	Reason     string
	ExitCode   int // means nothing unless Exited is set
	Exited     bool
	PeakMemory uint64 // in bytes; zero if unknown
	Host       string // empty for the job's own machine
	Values     engine.Values
	// Data is kept for the task's own use.
	Data []byte
}
