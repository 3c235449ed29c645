package program

import (
	"sync"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tasks/program/internal/curve"
	"github.com/quern-tui/quern/tasks/program/internal/monitor"
	"github.com/quern-tui/quern/tasks/program/internal/progress"
)

// maxSummary is the length of a summary, in characters.
const maxSummary = 200

// A reporter makes the job's report and progress from what a program prints,
// what it is seen to do, and its keyboard. Any goroutine may use it.
type reporter struct {
	w       *engine.Worker
	tracker *progress.Tracker
	earlier stats.Usage // the totals of earlier runs

	mu          sync.Mutex
	report      engine.Report
	printed     bool // the program shows progress of its own
	reading     monitor.Reading
	cpu, memory curve.Recorder
	lastLine    string // once it has ended
}

func newReporter(w *engine.Worker, tracker *progress.Tracker) *reporter {
	earlier := w.Usage()
	earlier = stats.Usage{CPUTime: earlier.CPUTime, PeakMemory: earlier.PeakMemory}
	return &reporter{w: w, tracker: tracker, earlier: earlier, report: engine.Report{Usage: earlier}}
}

// update makes a change, if there is one, and passes everything on.
func (r *reporter) update(change func(*engine.Report)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := &r.report
	if change != nil {
		change(report)
	}
	state := r.tracker.Take()
	for _, values := range state.Milestones {
		_ = r.w.Milestone(values...) // it writes nothing for a task that has output of its own
	}

	fraction, following, known := bestProgress(state, r.reading)
	if r.printed, report.Step, report.Following = state.Known, state.Step, following; known {
		r.w.Progress(fraction)
	} else {
		r.w.ClearProgress()
	}

	// A program's last words say more than figures that it printed on the way, unless they are its bar.
	report.Values, report.Curves, report.Summary = state.Values, state.Curves, r.lastLine
	if len(state.Values) > 0 && (state.Reported || r.lastLine == "" || progress.IsBar(r.lastLine)) {
		report.Summary = printable.Shorten(state.Values.String(), maxSummary)
	}
	r.w.Report(*report)
}

// bestProgress prefers what a program says to how far it has read.
func bestProgress(printed progress.State, reading monitor.Reading) (fraction float64, following string, known bool) {
	if printed.Known {
		return printed.Fraction, "", true
	}
	if printed.InEpochs { // each of which may read the input again
		return 0, "", false
	}
	return reading.Fraction, reading.Name, reading.Name != ""
}

func (r *reporter) setTail(tail string) { r.update(func(report *engine.Report) { report.Tail = tail }) }

// snapshot returns the latest report.
func (r *reporter) snapshot() engine.Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.report
}

func (r *reporter) lacksProgress() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.printed
}

func (r *reporter) takeSample(sample monitor.Sample) {
	r.update(func(report *engine.Report) {
		usage := &report.Usage
		if !sample.Paused {
			r.cpu.Add(sample.At, sample.CPU)
			r.memory.Add(sample.At, float64(sample.Memory))
			r.reading, usage.CPUCurve, usage.MemoryCurve = sample.Reading, r.cpu.Curve("cpu"), r.memory.Curve("memory")
		}
		usage.CPU, usage.Memory = sample.CPU, sample.Memory
		usage.CPUTime, usage.PeakMemory = r.earlier.CPUTime+sample.CPUTime, max(usage.PeakMemory, sample.Memory)
	})
}

// conclude makes the last report, with the kernel's account of the program.
func (r *reporter) conclude(lastLine string, account syscall.Rusage) {
	// A new process starts with this one's peak as its own, so a lower one is not known.
	var own syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &own); err != nil || account.Maxrss <= own.Maxrss {
		account.Maxrss = 0
	}
	r.update(func(report *engine.Report) {
		r.lastLine, report.Tail, report.Socket, report.AwaitsInput = lastLine, "", "", false
		usage := &report.Usage
		usage.CPU, usage.Memory = 0, 0
		usage.CPUTime = max(usage.CPUTime, r.earlier.CPUTime+time.Duration(account.Utime.Nano()+account.Stime.Nano()))
		usage.PeakMemory = max(usage.PeakMemory, uint64(account.Maxrss)*maxRSSUnit)
	})
}
