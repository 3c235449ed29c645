package printer

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/format"
)

// Detail is all that is known of a stored job.
func Detail(job *engine.Status, now time.Time) string {
	var facts [][]string
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, []string{name, printable.Text(value)})
		}
	}
	add("id", strconv.Itoa(int(job.ID)))
	add("name", job.Name)
	add("line", job.Line)
	add("folder", job.Dir)
	add("state", string(job.State))
	add("reason", job.Reason)
	if job.Batch != job.ID {
		add("batch", strconv.Itoa(int(job.Batch)))
	}
	add("host", job.Owner.Host)
	if job.Owner.PID > 0 {
		add("process", strconv.Itoa(job.Owner.PID))
	}
	add("time left", format.TimeLeft(job))
	if job.HasProgress && job.State != engine.Done {
		add("progress", format.Percent(job.Progress))
	}
	if !job.Saved.IsZero() {
		add("elapsed", format.Duration(job.Elapsed))
		add("started", job.Created.Local().Format(time.DateTime))
		add("saved", fmt.Sprintf("%s (%s)", job.Saved.Local().Format(time.DateTime), format.Ago(now.Sub(job.Saved))))
	}
	if usage := job.Report.Usage; usage.CPUTime > 0 {
		add("cpu time", format.Duration(usage.CPUTime))
	}
	if peak := job.Report.Usage.PeakMemory; peak > 0 {
		add("peak memory", format.Bytes(peak))
	}
	heading := "so far"
	if job.State == engine.Done {
		heading = "result"
	}
	add(heading, job.Report.Summary)

	values := job.Report.Values.Lines()
	if values != "" && job.State != engine.Done {
		values = "Partial results:\n" + values
	}
	return format.Join("\n", aligned(facts, 0), values, reportTable(job.Report.Table), Stack(job))
}

func reportTable(t stats.Table) string {
	if len(t.Rows) == 0 {
		return ""
	}
	var numeric []int
	for i, cell := range t.Rows[0] {
		if format.IsWhole(cell) {
			numeric = append(numeric, i)
		}
	}
	return aligned(slices.Concat([][]string{t.Header}, t.Rows), 0, numeric...)
}
