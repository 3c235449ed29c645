package app

import (
	"cmp"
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
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/app/internal/console"
	"github.com/quern-tui/quern/tui/app/internal/printer"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

// redrawPeriod is how often the progress line is drawn when there are no events.
const redrawPeriod = time.Second

// A singleJobView runs one job in this process, gives it standard output, and tells of it on standard error.
type singleJobView struct {
	*session
	id             engine.ID        // zero for a new job, which has no others beside it
	console        *console.Console // nil without a progress line
	stdout, stderr io.Writer
	log            io.Writer
	oneShot        bool // it could not be continued
	printsValues   bool // they are not part of its output, which goes elsewhere
	mayDropLines   bool
}

// connect gives the job standard output. It comes before the job starts.
func (v *singleJobView) connect(spec *engine.Spec) {
	needs := manager.Needs(*spec)
	v.stdout, v.stderr, v.oneShot = os.Stdout, os.Stderr, manager.IsOneShot(*spec)
	if terminal.CanDraw(os.Stderr) && !v.plain {
		v.console = console.New(v.Name, os.Stderr)
		v.stdout, v.stderr = v.console.Writer(os.Stdout), v.console.Writer(os.Stderr)
		v.mayDropLines = !needs.External // a screen never slows a worker
	}
	v.log = console.Colours(v.stderr, os.Stderr)
	v.printsValues = spec.Output != "" && !needs.External && !isStdout(spec.Output)

	// A program keeps a terminal of its own for as long as the user has one.
	switch spec.OnTerminal = spec.Output == "" && term.IsTerminal(int(os.Stdout.Fd())); {
	case spec.OnTerminal && needs.External:
		v.log = console.Colours(v.stdout, os.Stdout)
	case spec.OnTerminal && needs.Output == engine.OutputValues:
		spec.Stdout = valueWriter{v.stdout}
	default:
		spec.Stdout = v.stdout
	}
}

// A valueWriter ignores the loss of its terminal. The store has the values too, so the job need not
// fail.
type valueWriter struct{ io.Writer }

func (w valueWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EIO) {
		return len(p), nil
	}
	return n, err
}

func (v *singleJobView) run(start launch) error {
	if err := v.runHere(); err != nil {
		return err
	}
	delivery := engine.Lossless
	if v.mayDropLines {
		delivery = engine.Latest
	}
	events := v.local.Subscribe(delivery)
	ids, err := v.launch(start)
	if err != nil || len(ids) == 0 {
		return err
	}
	v.id = cmp.Or(v.id, ids[0])
	v.divertNotices(v.noticesTo(v.stderr))
	shown := view{show: func() error { return v.reportEnd(v.follow(events)) }}
	if v.console != nil {
		shown.suspend = func() { v.suspend(v.console.Clear) }
	}
	return v.session.run(shown, ids)
}

// follow shows the job until it has stopped, and returns it as it was then; nil if it was deleted.
func (v *singleJobView) follow(events *engine.Subscription) (job *engine.Status) {
	lines := printer.New(printer.Plain, time.Duration(v.interval))
	for wait := console.Delay; ; {
		ctx, cancel := context.WithTimeout(context.Background(), wait)
		batch, err := events.Next(ctx)
		cancel()
		if errors.Is(err, engine.ErrClosed) {
			return job
		} else if err != nil {
			wait = redrawPeriod
		}

		var log strings.Builder
		for _, event := range batch {
			switch v.record(event); {
			case event.Job.ID != v.id || event.Type == engine.MilestoneReached:
			case event.Type == engine.Logged:
				log.WriteString(strings.Join(event.Lines, "\n") + "\n")
			case event.Type == engine.Removed:
				job = nil
			default:
				job = event.Job
				v.showWarnings(job)
				if v.plain && job.State.Alive() {
					_, _ = v.stderr.Write(lines.Append(nil, event, time.Now()))
				}
			}
		}
		if log.Len() > 0 {
			_, _ = io.WriteString(v.log, log.String()) // the stored log has it too
		}
		if v.console != nil && job != nil && job.State.Alive() {
			v.console.Draw(v.labelled(job))
		}
	}
}

// reportEnd says how the job ended, unless its output does.
func (v *singleJobView) reportEnd(job *engine.Status) error {
	if v.console != nil {
		v.console.Clear()
	}
	if job == nil {
		return errors.New("the job was deleted")
	}
	if errors.Is(job.Err, syscall.EPIPE) {
		if v.oneShot && !job.Saved.IsZero() {
			_ = v.jobs.Remove([]engine.ID{job.ID}) // its reader has all that it wanted; at worst it stays in the history
		}
		return job.Err
	}
	if v.console != nil && job.State != engine.Interrupted {
		v.console.Ring()
	}

	if job.State != engine.Done {
		fmt.Fprint(v.stderr, v.noticeLine(job.Name+" "+printer.Outcome(job)), printer.Stack(job))
	}
	if job.Report.Items != nil && !job.Saved.IsZero() && (v.console != nil || job.State != engine.Done) {
		fmt.Fprintf(v.stderr, "A row for each item: %s results %d\n", v.Name, job.ID)
	}
	if job.State != engine.Done && !v.oneShot {
		fmt.Fprint(v.stderr, v.resumeHint())
	}
	if job.State == engine.Done && v.printsValues {
		if _, err := io.WriteString(v.stdout, job.Report.Values.Lines()); err != nil && !v.isTerminalLoss(err) {
			return err
		}
	}
	return nil
}
