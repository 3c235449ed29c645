package app

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/app/internal/printer"
	"github.com/quern-tui/quern/tui/internal/jobs"
)

func (p *program) jobsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "jobs [ID...]", Short: "List the stored jobs", GroupID: groupHistory,
		Example:           p.examples("jobs", "jobs --state running,waiting", "jobs --batch 7 --csv"),
		ValidArgsFunction: p.completeJobs(manager.All),
	}
	filter := newJobFilter(command.Flags())
	csv := command.Flags().Bool("csv", false, "print a table for a spreadsheet")
	command.RunE = p.withJobs(func(stored *manager.Jobs, words []string) error {
		if *csv && p.json {
			return errors.New("choose --csv or --json, not both")
		}
		found, err := filter.find(stored, words)
		switch {
		case err != nil:
			return err
		case *csv:
			return write(string(printer.HistoryCSV(found)))
		case p.json:
			var text []byte
			for i := range found {
				text = printer.JobJSON(text, &found[i])
			}
			return write(string(text))
		case len(found) == 0 && filter.isSet():
			p.printNotice("no job matches")
			return nil
		case len(found) == 0:
			p.printNotice("no job is stored")
			return nil
		}
		if width, _, _ := term.GetSize(int(os.Stdout.Fd())); width > 0 {
			return write(printer.ScreenHistory(found, jobs.NewLabeller(p.Catalogue), width, time.Now()))
		}
		return write(printer.History(found, time.Now()))
	})
	return command
}

func (p *program) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a job with its results", Example: p.examples("show 7", "show 7 --json"), GroupID: groupHistory,
		Args: oneJobArg, ValidArgsFunction: p.completeJobs(manager.All),
		RunE: p.withJobs(func(stored *manager.Jobs, args []string) error {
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

With --batch or --older it spares the jobs that can be continued, unless --state
names them.`,
		Example:           p.examples("rm 7 9-12", "rm --older 30d", "rm --batch 7 --state done,failed"),
		ValidArgsFunction: p.completeJobs(manager.All),
	}
	filter := newJobFilter(command.Flags())
	command.RunE = p.withJobs(func(stored *manager.Jobs, words []string) error {
		if len(words) == 0 && !filter.isSet() {
			return errors.New("rm takes the IDs or names of jobs, or --state, --batch or --older")
		}
		jobs, err := filter.find(stored, words)
		if err != nil {
			return err
		}
		if matched := len(jobs); filter.isSet() && len(filter.states) == 0 {
			if jobs = slices.DeleteFunc(jobs, func(job engine.Status) bool { return job.State != engine.Done }); len(jobs) < matched {
				p.printNotice(fmt.Sprintf("spared %d of %d jobs, which are not done; --state can name them", matched-len(jobs), matched))
			}
		}
		return failed(p.explain(stored.Remove(idsOf(jobs))))
	})
	return command
}
