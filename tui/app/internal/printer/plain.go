package printer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/format"
)

// Plain is the Format for people and for logs. Each line begins with its job's ID and name.
func Plain(text []byte, event engine.Event) []byte {
	job := event.Job
	add := func(rest string) { text = fmt.Appendf(text, "%s %s\n", Label(job), rest) }
	switch event.Type {
	case engine.StateChanged:
		if job.State == engine.Done && len(job.Report.Values) > 0 {
			add(done(job) + ": " + job.Report.Values.String())
		} else {
			add(Outcome(job))
		}
	case engine.Progressed:
		add(progress(job))
	case engine.MilestoneReached:
		add("milestone " + event.MilestoneText())
	case engine.Logged:
		for _, line := range event.Lines {
			add("| " + ansi.Strip(line))
		}
	}
	return text
}

// Label names a job: "[7] primes".
func Label(job *engine.Status) string {
	return fmt.Sprintf("[%d] %s", job.ID, printable.Text(job.Name))
}

func done(job *engine.Status) string { return "done in " + format.Duration(job.Elapsed) }

// Outcome is a job's state with its reason, or once it has ended with its summary.
func Outcome(job *engine.Status) string {
	state, reason, summary := string(job.State), printable.Text(job.Reason), printable.Text(job.Report.Summary)
	switch {
	case job.State == engine.Done:
		return format.Join(": ", done(job), summary)
	case job.State.Alive():
		return format.Join(" ", state, reason)
	case job.HasProgress && job.Progress > 0:
		state += " at " + format.Percent(job.Progress)
	}
	return format.Join(": ", state, cmp.Or(reason, summary))
}

func progress(job *engine.Status) string {
	var percent, rate, left, stalled string
	if job.HasProgress {
		percent = format.Percent(job.Progress)
	}
	if job.Rate > 0 {
		rate = format.Rate(job.Rate, job.Report.Unit)
	}
	if job.Report.Following != "" {
		rate = "of " + printable.Text(job.Report.Following)
	}
	if left = format.TimeLeft(job); left != "" {
		left += " left"
	}
	if job.Stalled {
		stalled = "stalled"
	}
	if job.Report.AwaitsInput {
		stalled = format.Join(": ", "waiting for input", ansi.Strip(job.Report.Tail))
	}
	return format.Join("  ", percent, cmp.Or(printable.Text(job.Report.Step), rate),
		format.Clock(job.Elapsed)+" elapsed", left, stalled, printable.Text(job.Report.Summary))
}

// Results is what stays on the screen of a job that the dashboard ran.
func Results(job *engine.Status) string {
	text := Label(job) + " " + Outcome(job) + "\n"
	if job.State == engine.Done {
		for line := range strings.Lines(job.Report.Values.Lines()) {
			text += "    " + line
		}
	}
	return text
}

// Stack is where a job's task panicked, safe to print; empty if it did not.
func Stack(job *engine.Status) (text string) {
	for line := range strings.Lines(strings.ReplaceAll(job.Stack, "\t", "    ")) {
		text += printable.Text(strings.TrimSuffix(line, "\n")) + "\n"
	}
	return text
}
