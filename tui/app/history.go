package app

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

// browser makes a command's action of a function that starts no job.
func (p *program) browser(browse func(*manager.Jobs, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if p.detach {
			return fmt.Errorf("%s starts no job, so it has nothing to detach", command.Name())
		}
		jobs := manager.Open(p.managerConfig(p.say))
		defer jobs.Close()
		return browse(jobs, args)
	}
}

// completeJobs completes the IDs of stored jobs, newest first.
func (p *program) completeJobs(scope manager.Scope) cobra.CompletionFunc {
	return func(_ *cobra.Command, given []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		stored := manager.Open(p.managerConfig(nil))
		defer stored.Close()
		jobs, _ := stored.List(scope)
		for _, job := range slices.Backward(jobs) {
			if id := fmt.Sprint(job.ID); strings.HasPrefix(id, typed) && !slices.Contains(given, id) {
				ids = append(ids, cobra.CompletionWithDesc(id, printable.Text(job.Line+" ("+string(job.State)+")")))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func oneJob(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one job's ID or name", command.Name())
	}
	return nil
}

// findOne returns the one job that a word means.
func findOne(jobs *manager.Jobs, word string) (engine.Status, error) {
	found, err := jobs.Find([]string{word}, manager.All)
	if err == nil && len(found) > 1 {
		err = fmt.Errorf("%s is %d jobs; name one", word, len(found))
	}
	if err != nil {
		return engine.Status{}, refused(err)
	}
	return found[0], nil
}

var jobStates = []engine.State{engine.Waiting, engine.Running, engine.Paused, engine.Done, engine.Cancelled, engine.Failed, engine.Interrupted}

// A jobFilter is the flags that narrow a list of jobs.
type jobFilter struct {
	flags  *pflag.FlagSet
	states []string
	batch  jobline.Number
	older  jobline.Duration
}

func newJobFilter(flags *pflag.FlagSet) *jobFilter {
	f := &jobFilter{flags: flags}
	flags.StringSliceVar(&f.states, "state", nil, "only jobs in one of these `STATES`, such as done,failed")
	flags.Var(&f.batch, "batch", "only the jobs that were submitted with job `ID`")
	flags.Var(&f.older, "older", "only jobs that were last saved over `TIME` ago, such as 30d")
	return f
}

func (f *jobFilter) isSet() bool {
	return f.flags.Changed("state") || f.flags.Changed("batch") || f.flags.Changed("older")
}

// find returns those of the jobs that words name, or of all jobs, that pass the filter.
func (f *jobFilter) find(jobs *manager.Jobs, words []string) (found []engine.Status, err error) {
	for i, state := range f.states {
		if f.states[i] = strings.ToLower(strings.TrimSpace(state)); !slices.Contains(jobStates, engine.State(f.states[i])) {
			return nil, fmt.Errorf("--state: %q is none of %s", state, strings.Trim(fmt.Sprint(jobStates), "[]"))
		}
	}
	if len(words) > 0 {
		if found, err = jobs.Find(words, manager.All); err != nil {
			return nil, refused(err)
		}
	} else if found, err = jobs.List(manager.All); err != nil {
		return nil, failed(err)
	}
	batch := engine.ID(f.batch)
	if job, err := jobs.Get(batch); err == nil {
		batch = job.Batch
	}
	return slices.DeleteFunc(found, func(job engine.Status) bool {
		return f.flags.Changed("state") && !slices.Contains(f.states, string(job.State)) ||
			f.flags.Changed("batch") && job.Batch != batch ||
			f.flags.Changed("older") && time.Since(job.Saved) <= time.Duration(f.older)
	}), nil
}

func (p *program) jobsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "jobs [ID...]", Short: "List the stored jobs", GroupID: groupHistory,
		Example:           p.examples("jobs", "jobs --state running,waiting", "jobs --batch 7 --csv"),
		ValidArgsFunction: p.completeJobs(manager.All),
	}
	filter := newJobFilter(command.Flags())
	csv := command.Flags().Bool("csv", false, "print a table for a spreadsheet")
	command.RunE = p.browser(func(stored *manager.Jobs, words []string) error {
		if *csv && p.json {
			return errors.New("choose --csv or --json, not both")
		}
		jobs, err := filter.find(stored, words)
		switch {
		case err != nil:
			return err
		case *csv:
			return write(string(printer.HistoryCSV(jobs)))
		case p.json:
			var text []byte
			for i := range jobs {
				text = printer.JobJSON(text, &jobs[i])
			}
			return write(string(text))
		case len(jobs) == 0 && filter.isSet():
			p.say("no job matches")
			return nil
		case len(jobs) == 0:
			p.say("no job is stored")
			return nil
		}
		width, _, _ := term.GetSize(int(os.Stdout.Fd())) // zero unless it is a terminal
		return write(printer.History(jobs, width, time.Now()))
	})
	return command
}

func (p *program) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a job with its results", Example: p.examples("show 7", "show 7 --json"), GroupID: groupHistory,
		Args: oneJob, ValidArgsFunction: p.completeJobs(manager.All),
		RunE: p.browser(func(stored *manager.Jobs, args []string) error {
			job, err := findOne(stored, args[0])
			switch {
			case err != nil:
				return err
			case p.json:
				return write(string(printer.JobJSON(nil, &job)))
			}
			return write(printer.Detail(&job, time.Now()))
		}),
	}
}

func (p *program) removeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "rm [ID...]", Short: "Delete jobs, but never their output files", GroupID: groupHistory,
		Long: `Delete jobs, but never their output files.

With --batch or --older it spares the jobs that can be continued, unless --state names them.`,
		Example:           p.examples("rm 7 9-12", "rm --older 30d", "rm --batch 7 --state done,failed"),
		ValidArgsFunction: p.completeJobs(manager.All),
	}
	filter := newJobFilter(command.Flags())
	command.RunE = p.browser(func(stored *manager.Jobs, words []string) error {
		if len(words) == 0 && !filter.isSet() {
			return errors.New("rm takes the IDs or names of jobs, or --state, --batch or --older")
		}
		jobs, err := filter.find(stored, words)
		if err != nil {
			return err
		}
		if matched := len(jobs); filter.isSet() && len(filter.states) == 0 {
			if jobs = slices.DeleteFunc(jobs, func(job engine.Status) bool { return job.State != engine.Done }); len(jobs) < matched {
				p.say(fmt.Sprintf("spared %d of %d jobs, which are not done; --state can name them", matched-len(jobs), matched))
			}
		}
		return failed(p.explain(stored.Remove(idsOf(jobs))))
	})
	return command
}
