// Package program is the job that runs the user's own program.
package program

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/program/internal/progress"
)

const defaultGrace = 10 * time.Second

// Kind describes the job line.
func Kind() jobline.Kind {
	return jobline.Kind{
		Name:    "exec",
		Usage:   "COMMAND",
		Summary: "Run your own program, with its progress",
		Help: "Reads progress from what the program prints: bars such as tqdm's, 42%, [12/80], or lines\n" +
			`like {"type":"progress","progress":0.4}. Failing that, it follows the file that the program` + "\n" +
			"reads. Figures such as loss=0.31 are charted. Flags come before the command. On the command\n" +
			"line the words are run as they are; in a job line the command goes to the shell.\n\n" +
			"A program that is continued runs again, and finds in $QUERN_CHECKPOINT_DIR what it left there.",
		Examples: []string{
			"exec python3 train.py",
			"exec --weight 4 make -j4",
			"exec -i ./install.sh",
			"exec --retries 3 --output rows.csv ./export.sh",
			`exec --progress 'row (\d+) of (\d+)' ./import.sh`,
		},
		Samples:  []string{`for i in $(seq 99); do echo "[$i/99] loss=$((999/i))"; sleep .1; done`},
		Define:   define,
		Verbatim: true,
		Files:    true,
	}
}

func define(flags *pflag.FlagSet) jobline.Builder {
	settings := DefineFlags(flags)
	interactive := flags.BoolP("interactive", "i", false, "give it a terminal to read from, for quern attach")
	return func(input jobline.Input) (engine.Task, error) {
		command, err := settings()
		if err != nil {
			return nil, err
		}
		command.Words, command.Script, command.Origin = input.Args, input.Script, input.Origin
		j := &execJob{command: command, interactive: *interactive, input: standardInput{file: input.Stdin}}
		if input.Stdin != nil {
			return jobWithInput{j}, nil
		}
		return j, nil
	}
}

// DefineFlags adds --progress, --weight and --grace. Once they are parsed,
// settings returns a Command that has only their values.
func DefineFlags(flags *pflag.FlagSet) (settings func() (Command, error)) {
	weight, grace := jobline.Number(1), jobline.Duration(defaultGrace)
	expression := flags.String("progress", "", "read progress with `REGEXP`: one group for a percentage, or two for a count and its total")
	flags.Var(&weight, "weight", "set aside `N` cores for it; 0 for a program that mostly waits")
	flags.Var(&grace, "grace", "after a cancel, give it `TIME` to clean up before it is killed")

	return func() (Command, error) {
		if flags.Changed("progress") {
			if _, err := progress.Compile(*expression); err != nil {
				return Command{}, fmt.Errorf("--progress: %w", err)
			}
		}
		// In a Command, zero would mean the default.
		return Command{Progress: *expression, Weight: uint64(weight), Grace: max(time.Duration(grace), time.Nanosecond)}, nil
	}
}
