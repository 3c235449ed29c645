package app

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

func (p *program) limitCommand() *cobra.Command {
	return &cobra.Command{
		Use: "limit [NAME [N]]", Short: "Show or set this machine's limits", GroupID: groupControl,
		Long: `Show or set this machine's limits, at once and lastingly.

The queue's jobs share the limits cores and memory; 0 gives either its default
back. Any other name is a number of slots for the jobs with --uses NAME, and has
one until it is set. Lowering a limit stops no program.`,
		Example:           p.examples("limit", "limit cores 8", "limit memory 32G", "limit gpu 2"),
		ValidArgsFunction: cobra.FixedCompletions([]string{manager.CoresLimit, manager.MemoryLimit}, cobra.ShellCompDirectiveNoFileComp),
		RunE: p.withJobs(func(jobs *manager.Jobs, args []string) error {
			if len(args) > 2 {
				return errors.New("limit takes a name and a number")
			}
			if len(args) > 0 && args[0] != manager.CoresLimit && args[0] != manager.MemoryLimit {
				if err := jobline.CheckLimitName(args[0]); err != nil {
					return err
				}
			}
			if len(args) < 2 {
				return p.showLimits(jobs, args)
			}
			size, err := parseLimit(args[0], args[1])
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return failed(jobs.SetLimit(args[0], size))
		}),
	}
}

func parseLimit(name, text string) (uint64, error) {
	if name == manager.MemoryLimit {
		var size jobline.Size
		err := size.Set(text)
		return uint64(size), err
	}
	n, err := jobline.ParseNumber(text)
	if err == nil && n > maxCores {
		err = fmt.Errorf("%s is above the most, %s", humanize.Comma(int64(min(n, 1<<62))), humanize.Comma(maxCores))
	}
	return n, err
}

// showLimits shows them all, or the one that is named.
func (p *program) showLimits(jobs *manager.Jobs, named []string) error {
	limits, err := jobs.Limits()
	if err != nil {
		return failed(err)
	}
	if len(named) > 0 {
		limits = append(limits, manager.Limit{Name: named[0], Size: 1})
		i := slices.IndexFunc(limits, func(limit manager.Limit) bool { return limit.Name == named[0] })
		limits = limits[i : i+1]
	}
	if p.json {
		return write(printer.LimitsJSON(limits))
	}
	return write(printer.Limits(limits))
}
