package program

import (
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/program/internal/commandline"
	"github.com/quern-tui/quern/tasks/program/internal/session"
)

// A Command is a program to run, and how.
type Command struct {
	// Words are run as they are. If there are none, Script goes to the shell.
	Words  []string
	Script string
	// Origin gives the directory, environment and umask. Its Stdin is not used.
	Origin jobline.Origin
	// Variables are NAME=VALUE, and replace any others of the same names.
	Variables []string

	// Progress, Weight and Grace are the flags of those names.
	// A zero Grace is ten seconds.
	Progress string
	Weight   uint64
	Grace    time.Duration

	// CheckpointDir, if set, is the absolute path of a directory that the program
	// may keep its state in. While a program runs for long, names that begin with
	// CheckpointDir+".session" let the next run end whatever a crash has left of it.
	CheckpointDir string
	// WasKilled says that an earlier run may have been cut short by a crash, perhaps before it had such a name.
	WasKilled bool

	// Started, if set, is called with the ID of the program's session, for [KillSession].
	Started func(session int)
}

// Task returns a task that runs the command on empty input. It is External, and
// does not use the job's directory.
//
// If the program fails, the task's error has an ExitCode method. If it is
// stopped first, the error has none.
func (c Command) Task() engine.Task { return commandTask{c} }

// KillSession kills a program with all that it has started. Any process may call it.
func KillSession(id int) { session.Kill(id) }

type commandTask struct{ command Command }

func (t commandTask) Needs(limits engine.Limits) engine.Needs { return t.command.needs(limits) }

func (t commandTask) Run(w *engine.Worker) error {
	r := &run{command: t.command, w: w}
	if dir := t.command.CheckpointDir; dir != "" {
		r.record = dir + ".session"
	}
	return w.Wait(r.execute)
}

func (c Command) needs(limits engine.Limits) engine.Needs {
	return engine.Needs{
		External: true, Cores: int(min(c.Weight, uint64(limits.Cores))),
		Output: engine.OutputUnrepeatable, OutputOptional: true,
	}
}

// guessWords returns the command's words, and those of any script in it, as hints about its progress.
func (c Command) guessWords() (words []string) {
	if len(c.Words) == 0 {
		return commandline.Split(c.Script)
	}
	for i, word := range c.Words {
		if i > 0 && c.Words[i-1] == "-c" && strings.HasSuffix(c.Words[0], "sh") {
			words = append(words, commandline.Split(word)...)
		} else {
			words = append(words, word)
		}
	}
	return words
}
