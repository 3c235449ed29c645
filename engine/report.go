package engine

import "time"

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
	Table Table `json:"table,omitzero"`
	// Pictures are small bitmaps: rows of '#' and '.' joined by '/'.
	Pictures []string `json:"shapes,omitempty"`
	// Preview is the start of a text.
	Preview string `json:"preview,omitempty"`
	// Items is set by a job of many items.
	Items *Items `json:"items,omitempty"`
	// Tail is the log's unfinished last line, in the form of [Worker.Log].
	Tail string `json:"-"`
	// Hint is advice for the user.
	Hint string `json:"-"`

	// Usage is what an External task's processes take of the machine.
	Usage Usage `json:"usage,omitzero"`
	// Curves chart those of the Values that change, the first to appear first.
	Curves []Curve `json:"curves,omitempty"`
	// Following names the file whose reading gives the progress, if one does.
	// It is the user's text: show it through [Printable].
	Following string `json:"-"`
	// Socket is where the job's terminal can be attached to, if it reads from one.
	Socket string `json:"-"`
	// AwaitsInput is set while the job is waiting for someone to type there.
	AwaitsInput bool `json:"-"`
}

// Usage is the processor time and memory of a program with its descendants.
type Usage struct {
	// CPU is the cores in use and Memory the resident bytes. Both are zero until
	// the first sample, and once the program has ended.
	CPU    float64 `json:"-"`
	Memory uint64  `json:"-"`
	// CPUTime and PeakMemory cover all the job's runs. PeakMemory is zero if the
	// program was too small and too brief to be measured.
	CPUTime    time.Duration `json:"cpu_ns,omitempty"`
	PeakMemory uint64        `json:"peak_memory,omitempty"`
	// CPUCurve and MemoryCurve are the history of CPU and Memory in the latest run.
	CPUCurve    Curve `json:"cpu_curve,omitzero"`
	MemoryCurve Curve `json:"memory_curve,omitzero"`
}

// busyCPU is the least [Usage.CPU] of a program that is at work.
const busyCPU = 0.05

// totals is the part of u that the next run adds to.
func (u Usage) totals() Usage { return Usage{CPUTime: u.CPUTime, PeakMemory: u.PeakMemory} }

// Usage is that of the latest report. Before this run's first, it has the totals of the earlier runs.
func (w *Worker) Usage() Usage { return w.run.report.Load().Usage }

// ClearProgress takes an External job back to having no progress.
func (w *Worker) ClearProgress() { w.scope.progress.Store(0) }

// A Curve is the history of a number, in a bounded size.
type Curve struct {
	Name string `json:"name,omitempty"`
	// Points are the means of equal numbers of samples, oldest first. They are finite.
	Points []float32 `json:"points"`
	// Min, Max and Last are those of the samples themselves.
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	Last float64 `json:"last"`
	// From and To are the times of the first and last sample, from the start of the run.
	From time.Duration `json:"from_ns"`
	To   time.Duration `json:"to_ns"`
}

// A Table is rows of cells under a header. Cells that are whole numbers are
// plain digits; whoever shows them adds separators.
type Table struct {
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
}
