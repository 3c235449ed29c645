package engine

import "github.com/quern-tui/quern/engine/stats"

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

// Usage is that of the latest report. Before this run's first, it has the totals of the earlier runs.
func (w *Worker) Usage() stats.Usage { return w.run.report.Load().Usage }

// ClearProgress takes an External job back to having no progress.
func (w *Worker) ClearProgress() { w.scope.progress.Store(0) }
