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
		Args:    oneJobArg, ValidArgsFunction: p.completeJobs(manager.All),
		RunE: p.withJobs(func(stored *manager.Jobs, args []string) error {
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
