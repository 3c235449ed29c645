package app

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/app/internal/console"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

// followPeriod is how often a followed log is looked at.
const followPeriod = 100 * time.Millisecond

func (p *program) logCommand() *cobra.Command {
	var follow bool
	var item jobline.Number
	var command *cobra.Command
	command = &cobra.Command{
		Use: "log ID", Short: "Print what a job has logged", Example: p.examples("log 7", "log 7 -f", "log 7 --item 3"), GroupID: groupHistory,
		Args: oneJob, ValidArgsFunction: p.completeJobs(manager.All),
		RunE: p.browser(func(stored *manager.Jobs, args []string) error {
			job, err := findOne(stored, args[0])
			if err != nil {
				return err
			}
			if command.Flags().Changed("item") {
				return p.printItemLog(stored, job, uint64(item), follow)
			}
			return failed(p.printLog(stored, job, follow))
		}),
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the job ends")
	command.Flags().Var(&item, "item", "print only the log of item `N`, in a job that has items")
	command.Flags().Lookup("item").DefValue = ""
	return command
}

// poller returns a function that waits a little and returns true, unless the job had ended before the last call.
func poller(stored *manager.Jobs, id engine.ID, follow bool) (goesOn func() bool) {
	ended := !follow
	return func() bool {
		if ended {
			return false
		}
		time.Sleep(followPeriod)
		now, err := stored.Get(id)
		ended = err != nil || !now.State.Alive()
		return true
	}
}

func (p *program) printLog(stored *manager.Jobs, job engine.Status, follow bool) error {
	goesOn := poller(stored, job.ID, follow)
	file, err := stored.OpenLog(job.ID)
	for errors.Is(err, fs.ErrNotExist) {
		if !goesOn() {
			fmt.Fprint(os.Stderr, p.remark(fmt.Sprintf("job %d has logged nothing; '%s show %[1]d' has its results", job.ID, p.Name)))
			return nil
		}
		file, err = stored.OpenLog(job.ID)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return p.printLines(job, file, goesOn)
}

// printLines prints a log, and at its end looks for more for as long as goesOn says.
func (p *program) printLines(job engine.Status, file io.Reader, goesOn func() bool) error {
	out := bufio.NewWriter(os.Stdout) // whose Flush reports any write's error
	coloured := console.Colours(out, os.Stdout)
	var line []byte
	for lines := bufio.NewReader(file); ; {
		part, err := lines.ReadBytes('\n')
		line = append(line, part...)
		switch {
		case errors.Is(err, io.EOF):
			if err := out.Flush(); err != nil || !goesOn() {
				return err
			}
			continue
		case err != nil:
			return err
		case p.json:
			_, _ = out.Write(printer.JSON(nil, engine.Event{Type: engine.Logged, Job: &job, Lines: []string{string(line[:len(line)-1])}}))
		default:
			_, _ = coloured.Write(line)
		}
		line = line[:0]
	}
}
