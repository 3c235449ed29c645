package app

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

func (p *program) resultsCommand() *cobra.Command {
	var asCSV bool
	var words []string
	command := &cobra.Command{
		Use: "results ID", Short: "Print a row for each item of a job", GroupID: groupHistory,
		Example: p.examples("results 7", "results 7 --state failed", "results 7 --csv > sweep.csv"),
		Args:    oneJob, ValidArgsFunction: p.completeJobs(manager.All),
		RunE: p.browser(func(stored *manager.Jobs, args []string) error {
			if asCSV && (p.json || p.plain) {
				return errors.New("choose one of --csv, --json and --plain")
			}
			states, err := parseItemStates(words)
			if err != nil {
				return err
			}
			job, err := findOne(stored, args[0])
			if err != nil {
				return err
			}
			return p.printResults(job, stored.Dir(job.ID), states, asCSV)
		}),
	}
	command.Flags().BoolVar(&asCSV, "csv", false, "print a table for a spreadsheet")
	command.Flags().StringSliceVar(&words, "state", nil, "only the items in one of these `STATES`, such as failed,cancelled")
	// It fails only for a flag that is missing or has completions.
	_ = command.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(items.StateNames(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func parseItemStates(words []string) (states []items.State, err error) {
	for _, word := range words {
		state, known := items.ParseState(strings.ToLower(strings.TrimSpace(word)))
		if !known {
			return nil, fmt.Errorf("--state: %q is not one of %s", word, strings.Join(items.StateNames(), ", "))
		}
		states = append(states, state)
	}
	return states, nil
}

func (p *program) openResults(job engine.Status, dir string) (*items.Results, error) {
	results, err := items.OpenResults(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refused(fmt.Errorf("job %d has no items; '%s show %[1]d' has its results", job.ID, p.Name))
	} else if err != nil {
		return nil, failed(fmt.Errorf("job %d: %w", job.ID, err))
	}
	return results, nil
}

func (p *program) printResults(job engine.Status, dir string, states []items.State, asCSV bool) error {
	results, err := p.openResults(job, dir)
	if err != nil {
		return err
	}
	defer results.Close()
	if _, err := results.Refresh(job.State.Alive()); err != nil {
		return failed(fmt.Errorf("job %d: %w", job.ID, err))
	}
	switch rows := (printer.Items{Results: results, States: states}); {
	case asCSV:
		return failed(rows.CSV(os.Stdout))
	case p.json:
		return failed(rows.JSON(os.Stdout))
	default:
		return failed(rows.Table(os.Stdout))
	}
}

// printItemLog prints the log of the item with that number, from 1. Following it ends when the item or its job does.
func (p *program) printItemLog(stored *manager.Jobs, job engine.Status, number uint64, follow bool) error {
	results, err := p.openResults(job, stored.Dir(job.ID))
	if err != nil {
		return err
	}
	total := results.Len()
	if results.Close(); number < 1 || number > uint64(total) {
		return refused(fmt.Errorf("--item: job %d has items 1 to %d", job.ID, total))
	}
	log := &itemLog{Log: items.NewLog(stored.Dir(job.ID), int(number-1))}
	defer log.close()
	jobGoesOn := poller(stored, job.ID, follow)
	return failed(p.printLines(job, log, func() bool {
		return (log.state == items.Waiting || log.state == items.Running || log.state == items.Interrupted) && jobGoesOn()
	}))
}

// An itemLog reads an item's log as if it were a file that grows.
type itemLog struct {
	*items.Log
	file   *items.LogFile // nil at the end
	offset int64
	state  items.State
}

func (l *itemLog) Read(p []byte) (n int, err error) {
	if l.file == nil {
		if l.file, err = l.Open(); err != nil {
			return 0, err
		}
		l.state = l.file.State
	}
	n, err = l.file.ReadAt(p, l.offset)
	if l.offset += int64(n); n > 0 {
		return n, nil
	}
	l.close()
	return 0, err
}

func (l *itemLog) close() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}
