package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine/stats"
)

// A Report is what a task has found so far. Until the job is done it must
// cover an unbroken prefix of the work, and its Summary must say which.
// The task must not change a Report's slices after handing it over.
type Report struct {
	// Summary is one short line: "455,052,511 primes", or for a partial result
	// "18,263 primes through 2.1e5".
	Summary string `json:"summary,omitempty"`
	// Values are the named results.
	Values Values `json:"values,omitempty"`

	// Step is a few characters on where the task is, such as "n = 27".
	// A row shows it in place of the rate.
	Step string `json:"step,omitempty"`
	// Unit is what [Worker.Count] counts, such as "B" or "states"; empty for plain numbers.
	Unit string `json:"unit,omitempty"`

	// Table, Pictures and Preview are drawn in the job's detail.
	Table stats.Table `json:"table,omitzero"`
	// Pictures are small bitmaps: rows of '#' and '.' joined by '/'.
	Pictures []string `json:"shapes,omitempty"`
	// Preview is the start of a text.
	Preview string `json:"preview,omitempty"`
	// Items is set by a job of many items.
	Items *stats.Items `json:"items,omitempty"`
	// Tail is the log's unfinished last line, in the form of [Worker.Log].
	Tail string `json:"-"`
	// Hint is advice for the user.
	Hint string `json:"-"`

	// Usage is what an External task's processes take of the machine.
	Usage stats.Usage `json:"usage,omitzero"`
	// Curves chart those of the Values that change, the first to appear first.
	Curves []stats.Curve `json:"curves,omitempty"`
	// Following names the file whose reading gives the progress, if one does.
	// It is the user's text: show it through [printable.Text].
	Following string `json:"-"`
	// Socket is where the job's terminal can be attached to, if it reads from one.
	Socket string `json:"-"`
	// AwaitsInput is set while the job is waiting for someone to type there.
	AwaitsInput bool `json:"-"`
}

// Report replaces the job's report.
func (w *Worker) Report(report Report) { w.run.report.Store(&report) }

// Usage is that of the latest report. Before this run's first, it has the totals of the earlier runs.
func (w *Worker) Usage() stats.Usage { return w.run.report.Load().Usage }

// Progress says how much of the work is done, from 0 to 1: of the present unit
// inside a [Kernel], else of the job. Going far back starts the ETA afresh.
func (w *Worker) Progress(fraction float64) { w.scope.SetProgress(fraction) }

// ClearProgress takes an External job back to having no progress.
func (w *Worker) ClearProgress() { w.scope.ClearProgress() }

// TimeLeft sets the job's ETA, for a task that knows it better than its progress
// shows. Zero leaves it to the engine again.
func (w *Worker) TimeLeft(left time.Duration) { w.run.timeLeft.Store(int64(left)) }

// Count adds n to the work that the job's rate is measured in; see [Report.Unit].
func (w *Worker) Count(n uint64) { w.run.count.Add(n) }

// Milestone announces a result that is final before the job is. It blocks,
// without a core, while a [Lossless] subscriber is behind.
func (w *Worker) Milestone(values ...Value) error {
	event := Event{Type: MilestoneReached, Values: values, Elapsed: w.run.elapsed()}
	w.sendEvent(event)
	if w.run.needs.Output != OutputValues || !w.HasOutput() {
		return nil
	}
	_, err := w.Write([]byte(event.MilestoneText() + "\n"))
	return err
}

// An annotation is a value that the engine adds to a task's report, with a remark for its summary.
type annotation struct{ name, remark string }

var (
	// earlierOutput lists the files that keep the output of unfinished attempts.
	earlierOutput = annotation{"earlier_output", "earlier output is kept apart"}
	// logLost describes lines that the log lacks, if the log itself could not be made to say so.
	logLost = annotation{"log_lost", "its log is incomplete"}
)

// annotate sets a's value and remark, or takes both away if text is empty.
func (r *Report) annotate(a annotation, text string) {
	remark := " (" + a.remark + ")"
	if r.Values.Get(a.name).Name != "" {
		r.Values = slices.DeleteFunc(slices.Clone(r.Values), func(v Value) bool { return v.Name == a.name })
		r.Summary = strings.TrimSpace(strings.Replace(" "+r.Summary, remark, "", 1))
	}
	if text != "" {
		r.Values = append(slices.Clip(r.Values), Text(a.name, text))
		r.Summary = strings.TrimSpace(r.Summary + remark)
	}
}
