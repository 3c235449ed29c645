package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/app/internal/console"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

// redrawPeriod refreshes the progress line of a job that has no news.
const redrawPeriod = time.Second

// A lone view gives standard output to one job, and tells of it on standard error.
type lone struct {
	*session
	console        *console.Console // nil without a progress line
	stdout, stderr io.Writer
	log            io.Writer
	delivery       engine.Delivery
	oneShot        bool // it could not be continued
	printsValues   bool // they are not part of its output, which goes elsewhere
}

// newLone connects spec to standard output.
func (s *session) newLone(spec *engine.Spec) *lone {
	needs := s.shelf.Needs(*spec)
	l := &lone{session: s, stdout: os.Stdout, stderr: os.Stderr, delivery: engine.Lossless, oneShot: s.shelf.IsOneShot(*spec)}
	if console.IsTerminal(os.Stderr) && !s.plain {
		l.console = console.New(s.Name, os.Stderr)
		l.stdout, l.stderr = l.console.Beside(os.Stdout), l.console.Beside(os.Stderr)
		if !needs.External {
			l.delivery = engine.Latest // a screen never slows a worker
		}
	}
	l.log = console.Colours(l.stderr, os.Stderr)
	l.printsValues = spec.Output != "" && !needs.External && !isStdout(spec.Output)

	// A program keeps a terminal of its own for as long as the user has one.
	spec.OnTerminal = spec.Output == "" && term.IsTerminal(int(os.Stdout.Fd()))
	if needs.External && spec.OnTerminal {
		l.log = console.Colours(l.stdout, os.Stdout)
	} else {
		spec.Stdout = l.stdout
	}
	return l
}

func (l *lone) show(ids []engine.ID) error {
	events := l.engine.Subscribe(l.delivery)
	lines := printer.New(printer.Plain, time.Duration(l.interval), l.engine.Jobs())
	l.divertNotices(l.tellTo(l.stderr))
	v := view{show: func() error {
		l.follow(events, lines)
		return l.conclude()
	}}
	if l.console != nil {
		v.suspend = func() { l.suspend(l.console.Clear) }
	}
	return l.run(v, ids)
}

// follow shows the job until the engine is closed.
func (l *lone) follow(events *engine.Subscription, lines *printer.Printer) {
	var job *engine.Status
	for wait := console.Delay; ; {
		ctx, cancel := context.WithTimeout(context.Background(), wait)
		batch, err := events.Next(ctx)
		cancel()
		if errors.Is(err, engine.ErrClosed) {
			return
		} else if err != nil {
			wait = redrawPeriod
		}

		var log strings.Builder
		for _, event := range batch {
			switch event.Type {
			case engine.Logged:
				log.WriteString(strings.Join(event.Lines, "\n") + "\n")
			case engine.StateChanged, engine.Progressed:
				job = event.Job
				l.advise(job)
				if l.plain && job.State.Alive() {
					_, _ = l.stderr.Write(lines.Append(nil, event, time.Now()))
				}
			}
		}
		if log.Len() > 0 {
			_, _ = io.WriteString(l.log, log.String()) // the stored log has it too
		}
		if l.console != nil && job != nil && job.State.Alive() {
			l.console.Draw(job)
		}
	}
}

// conclude says how the job ended, unless its output does.
func (l *lone) conclude() error {
	if l.console != nil {
		l.console.Clear()
	}
	jobs := l.engine.Jobs()
	if len(jobs) == 0 {
		return errors.New("the job was deleted")
	}
	job := &jobs[0]
	if errors.Is(job.Err, syscall.EPIPE) {
		if l.oneShot && l.shelf.Store != nil {
			_ = l.shelf.Remove(job.ID) // its reader has all that it wanted; at worst it stays in the history
		}
		return job.Err
	}
	if l.console != nil && job.State != engine.Interrupted {
		l.console.Ring()
	}

	switch {
	case job.State != engine.Done:
		fmt.Fprint(l.stderr, l.remark(job.Name+" "+printer.Outcome(job)), printer.Stack(job))
		if !l.oneShot {
			fmt.Fprint(l.stderr, l.farewell())
		}
	case l.printsValues:
		_, err := io.WriteString(l.stdout, job.Report.Values.Lines())
		return err
	}
	return nil
}
