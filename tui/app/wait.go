package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/app/internal/console"
	"github.com/quern-tui/quern/tui/app/internal/printer"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

func (p *program) waitCommand() *cobra.Command {
	return &cobra.Command{
		Use: "wait [ID...]", Short: "Wait for jobs to end", Example: p.examples("wait", "wait 7 8 && echo both are done"), GroupID: groupControl,
		Long: `Wait for jobs and their hooks, and exit with 0 only if all are done.

With no ID it waits for every job that was queued since the last such wait.`,
		ValidArgsFunction: p.completeJobs(manager.Unfinished),
		RunE:              p.withJobs(p.wait),
	}
}

func (p *program) wait(stored *manager.Jobs, words []string) error {
	caller, _ := strconv.Atoi(os.Getenv("QUERN_ID"))
	waiting := manager.Waiting{Caller: engine.ID(caller), InHook: os.Getenv("QUERN_HOOK") != ""}
	if len(words) > 0 {
		named, err := stored.FindCurrent(words)
		if err != nil {
			return refused(err)
		}
		for _, job := range named {
			if job.ID == waiting.Caller && job.State.Alive() && !waiting.InHook {
				return refused(fmt.Errorf("job %d cannot wait for itself", job.ID))
			}
		}
		waiting.IDs = idsOf(named)
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	v := &waitView{program: p, stderr: os.Stderr, jobs: jobs.NewSet(jobs.Options{})}
	waiting.Show = v.update
	var drawing sync.WaitGroup
	if terminal.CanDraw(os.Stderr) && !p.plain && !p.json {
		v.console = console.New(p.Name, os.Stderr)
		v.stderr = v.console.Writer(os.Stderr)
		drawing.Go(func() { v.draw(ctx, cancel) })
	}
	unfinished, err := stored.Wait(ctx, waiting)
	cancel(nil)
	drawing.Wait()
	if exit, ok := errors.AsType[*exitError](context.Cause(ctx)); ok {
		return exit
	}

	errs := []error{err}
	for i, job := range unfinished {
		if i == maxErrors {
			errs = append(errs, fmt.Errorf("%d more jobs are not done", len(unfinished)-i))
			break
		}
		outcome := printer.Outcome(&job)
		if job.State == "" {
			outcome = "was deleted"
		}
		errs = append(errs, errors.New(printer.Label(p.labelled(&job))+" "+outcome))
	}
	return failed(errors.Join(errs...))
}

// A waitView names the jobs that need the user, and keeps one progress line for them all.
type waitView struct {
	*program
	stderr  io.Writer
	console *console.Console // nil without a progress line

	mu   sync.Mutex
	jobs *jobs.Set
}

func (v *waitView) update(job *engine.Status) {
	v.mu.Lock()
	var old *engine.Status
	if known := v.jobs.Get(job.ID); known != nil {
		old = known.Status
	}
	event := engine.Event{Type: engine.StateChanged, Job: job}
	if job.State == "" {
		event.Type = engine.Removed
	}
	v.jobs.Apply(event)
	v.mu.Unlock()
	if job.SaveError != "" && (old == nil || old.SaveError == "") {
		v.notice(job, "is not being saved: "+job.SaveError)
	}
	switch {
	case job.Report.AwaitsInput && job.State.Alive() && (old == nil || !old.Report.AwaitsInput):
		v.notice(job, fmt.Sprintf("is waiting for input; '%s attach %d' types into it", v.Name, job.ID))
	case old != nil && old.State == job.State && old.Reason == job.Reason:
	case job.State == engine.Paused:
		v.notice(job, fmt.Sprintf("is paused; '%s start %d' lets it go on", v.Name, job.ID))
	case job.State == engine.Waiting && len(job.After) > 0 && strings.HasSuffix(job.Reason, string(engine.Interrupted)):
		v.notice(job, fmt.Sprintf("waits %s; '%s start %d' continues that", job.Reason, v.Name, job.After[0]))
	}
}

func (v *waitView) notice(job *engine.Status, text string) {
	fmt.Fprint(v.stderr, v.noticeLine(printer.Label(v.labelled(job))+" "+text))
}

// draw keeps the line up to date until ctx ends, and clears it. A signal ends ctx.
func (v *waitView) draw(ctx context.Context, cancel context.CancelCauseFunc) {
	const period = 100 * time.Millisecond
	defer v.console.Clear()
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, stopSignals()...)
	defer signal.Stop(stops)
	began, ticker := time.Now(), time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case sig := <-stops:
			cancel(signalled(sig.(syscall.Signal)))
		case <-ticker.C:
			if line := v.summary(time.Since(began)); line != nil {
				v.console.Draw(line)
			}
		}
	}
}

// summary is the one job, or else all of them as if they were one. It is nil with none.
func (v *waitView) summary(elapsed time.Duration) *engine.Status {
	v.mu.Lock()
	defer v.mu.Unlock()
	total, summary := v.jobs.Len(), v.jobs.Summary()
	if total == 0 {
		return nil
	}
	if only := v.jobs.At(0); total == 1 && only != nil {
		return v.labelled(only.Status)
	}
	sum := &engine.Status{
		Name:  format.Count(total-summary.Counts.Alive()) + " of " + english.Plural(total, "job", "jobs"),
		State: engine.Running, Elapsed: elapsed, Progress: min(summary.Progress, 0.999), HasProgress: summary.HasProgress,
	}
	if sum.Report.Summary = summary.Counts.Describe(3); summary.Estimated {
		sum.EstimatedETA = summary.Left
	} else {
		sum.ETA = summary.Left
	}
	return sum
}
