// Package jobline turns what people type into jobs. One grammar serves the
// command line, the dashboard's prompt and job files:
//
//	[NAME:] KIND [WORD | --FLAG [VALUE]]...
//
// Words are quoted as in a shell, but nothing is expanded except a leading ~/.
package jobline

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
)

// A Kind is one sort of job, and the first word of its lines.
type Kind struct {
	Name string
	// Usage is the words that follow the name, such as "[FROM] TO".
	Usage string
	// Summary is one line without a full stop. Help is any further paragraphs.
	Summary, Help string
	// Examples are whole job lines, the most typical first.
	Examples []string
	// Samples are lines that run as they stand, in any folder, for the dashboard's
	// prompt to offer. Without any, it offers the Examples, unless they name Files.
	Samples []string

	// Define adds the kind's own flags to a new set. The Builder is called at
	// most once, when they are parsed.
	Define func(flags *pflag.FlagSet) Builder

	// Verbatim kinds take their flags first, and then a command: exact words
	// in [Input.Args], or else text for a shell in [Input.Script].
	Verbatim bool
	// Files says that the words are paths, to be completed.
	Files bool
	// ReadsInputs gives the kind [Origin.Stdin] under the add command too.
	ReadsInputs bool
	// PerItem kinds get some of the common flags in [Input.Item], and the job does not.
	PerItem bool

	// Kernels compute the units that the kind's jobs may send to other machines.
	Kernels []engine.Portable
	// Receiver runs, on a worker, the items that the kind's jobs send there.
	Receiver *items.Receiver
}

// A Builder makes a task, or says what is wrong with the input. It must be
// quick and change nothing: it is also called to check a line as it is typed,
// and again whenever a stored job is continued.
type Builder func(Input) (engine.Task, error)

// An Instant task can sometimes find its result sooner than an engine would start it.
type Instant interface {
	engine.Task
	// Instantly returns the values of the report that Run would end with. It returns
	// nil if they would take over a few milliseconds, or are not all that Run would say.
	Instantly() engine.Values
}

// A RepeatChecker is a task whose line may not be all that an earlier job was given.
type RepeatChecker interface {
	engine.Task
	// CheckRepeat refuses to be run as a repeat of the job with that result directory, if it could not do the same.
	CheckRepeat(resultDir string) error
}

// A Catalogue is the kinds of job that a program knows.
type Catalogue []Kind

func (c Catalogue) find(name string) (Kind, error) {
	for _, kind := range c {
		if kind.Name == name {
			return kind, nil
		}
	}
	return Kind{}, fmt.Errorf("%q is no kind of job; begin with %s", name, oneOf(c.names()))
}

func (c Catalogue) names() []string {
	names := make([]string, len(c))
	for i, kind := range c {
		names[i] = kind.Name
	}
	return names
}

// oneOf lists words as "a, b or c".
func oneOf(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
