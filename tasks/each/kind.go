// Package each is the job that runs one command over many inputs.
package each

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/program"
)

// maxJobs bounds -j, which counts the items on all machines together.
const maxJobs = 100_000

// Kind describes the job line.
func Kind() jobline.Kind {
	return jobline.Kind{
		Name:    "each",
		Usage:   "COMMAND [::: VALUE...]...",
		Summary: "Run one command over many inputs",
		Help: "The items are every combination of the ::: lists and the lines of :::: FILEs, the rows of\n" +
			"--csv FILE, or else the lines of standard input. In the command, {} is the input, {2} the\n" +
			"second, {.} it without its extension, {/} its name, {/.} both, {//} its folder, {#} the\n" +
			"item's number, {%} its slot, and {NAME} a column. With none, the input goes last.\n\n" +
			"Several words run as they are, one quoted word goes to the shell, and a kind of job runs in\n" +
			"this process. Flags come before the command; --retries, --timeout, --weight, --uses and\n" +
			"--memory apply to each item. The results command has a row for each.",
		Examples: []string{
			"each xz -9 ::: *.log",
			"each python3 train.py --lr {1} --seed {2} ::: 0.1 0.01 ::: {1..20}",
			"each extract {} --output {.}.txt ::: *.html",
			"each --csv runs.csv './sim --mass {mass} > out/{#}.txt'",
		},
		Samples:     []string{"each sleep ::: {1..8}"},
		Define:      define,
		Verbatim:    true,
		Files:       true,
		ReadsInputs: true,
		PerItem:     true,
		Receiver:    &items.Receiver{Task: remoteTask, Kill: program.KillSession},
	}
}

// options are the kind's own flags.
type options struct {
	jobs        int // zero if it was not given
	csv         string
	null        bool
	failFast    bool
	dryRun      bool
	weightGiven bool
	program     program.Command // has only flags and the Origin
}

func define(flags *pflag.FlagSet) jobline.Builder {
	var o options
	var jobs jobline.Number
	flags.VarP(&jobs, "jobs", "j", "run at most `N` items at once; beyond the cores, each takes a share of one")
	flags.Lookup("jobs").DefValue = ""
	flags.StringVar(&o.csv, "csv", "", "take an item from each row of `FILE`, whose first line names the columns")
	flags.BoolVarP(&o.null, "null", "0", false, "inputs end in NULs, not newlines, as from find -print0")
	flags.BoolVar(&o.failFast, "fail-fast", false, "stop at the first failure")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the commands, and run nothing")
	programFlags := program.DefineFlags(flags)

	return func(input jobline.Input) (task engine.Task, err error) {
		switch {
		case flags.Changed("jobs") && (jobs < 1 || jobs > maxJobs):
			return nil, fmt.Errorf("--jobs: %d is not between 1 and %d", jobs, maxJobs)
		case flags.Changed("csv") && o.csv == "":
			return nil, errors.New("--csv is empty")
		}
		if o.program, err = programFlags(); err != nil {
			return nil, err
		}
		o.jobs, o.weightGiven, o.program.Origin = int(jobs), flags.Changed("weight"), input.Origin
		o.program.Origin.Stdin = nil
		return build(o, input)
	}
}

// build reads no input, since a job that is continued has its inputs stored.
func build(o options, input jobline.Input) (engine.Task, error) {
	l, err := splitLine(input)
	if err != nil {
		return nil, err
	}
	j := &job{options: o, input: input, line: l}
	if o.csv == "" { // else the columns are not known yet
		if _, err := j.compile(make([]string, max(len(l.sources), 1))); err != nil {
			return nil, err
		}
	}
	return j, nil
}
