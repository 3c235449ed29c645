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
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/app/internal/console"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

// pollPeriod is how often a followed log is looked at.
const pollPeriod = 100 * time.Millisecond

func (p *program) logCommand() *cobra.Command {
	var follow bool
	var item jobline.Number
	var command *cobra.Command
	command = &cobra.Command{
		Use: "log ID", Short: "Print what a job has logged", Example: p.examples("log 7", "log 7 -f", "log 7 --item 3"), GroupID: groupHistory,
		Args: oneJobArg, ValidArgsFunction: p.completeJobs(manager.All),
		RunE: p.withJobs(func(stored *manager.Jobs, args []string) error {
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

// newPoller returns a function that sleeps briefly and returns true. Without follow it returns false
// at once. Once the job has ended it returns true one last time, so that the end of the log is read.
func newPoller(stored *manager.Jobs, id engine.ID, follow bool) (waitForMore func() bool) {
	ended := !follow
	return func() bool {
		if ended {
			return false
		}
		time.Sleep(pollPeriod)
		now, err := stored.Get(id)
		ended = err != nil || !now.State.Alive()
		return true
	}
}

func (p *program) printLog(stored *manager.Jobs, job engine.Status, follow bool) error {
	waitForMore := newPoller(stored, job.ID, follow)
	file, err := stored.OpenLog(job.ID)
	for errors.Is(err, fs.ErrNotExist) {
		if !waitForMore() {
			p.printNotice(fmt.Sprintf("job %d has logged nothing; '%s show %[1]d' has its results", job.ID, p.Name))
			return nil
		}
		file, err = stored.OpenLog(job.ID)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return p.printLines(job, file, waitForMore)
}

// printLines prints a log. At its end it reads again for as long as waitForMore returns true.
func (p *program) printLines(job engine.Status, file io.Reader, waitForMore func() bool) error {
	out := bufio.NewWriter(os.Stdout) // whose Flush reports any write's error
	coloured := console.Colours(out, os.Stdout)
	var line []byte
	for lines := bufio.NewReader(file); ; {
		part, err := lines.ReadBytes('\n')
		line = append(line, part...)
		switch {
		case errors.Is(err, io.EOF):
			if err := out.Flush(); err != nil || !waitForMore() {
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
	waitForJob := newPoller(stored, job.ID, follow)
	return failed(p.printLines(job, log, func() bool {
		return (log.state == items.Waiting || log.state == items.Running || log.state == items.Interrupted) && waitForJob()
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
