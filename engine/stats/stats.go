// Package stats holds the figures that a job can report beside its values, for a
// screen to draw: a table, curves, a program's usage, and the state of many items.
// They are plain data. Their JSON is part of the format in docs/store.md.
package stats

import "time"

// A Table is rows of cells under a header. Cells that are whole numbers are
// plain digits; whoever shows them adds separators.
type Table struct {
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
}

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

// Busy reports whether the program is using enough processor time to be at work.
func (u Usage) Busy() bool { return u.CPU >= 0.05 }

// Totals is the part of u that the job's next run adds to.
func (u Usage) Totals() Usage { return Usage{CPUTime: u.CPUTime, PeakMemory: u.PeakMemory} }
