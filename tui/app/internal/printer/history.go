package printer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/format"
)

// History is a table of stored jobs. A width above zero shortens long rows to
// fit, and a narrow one gives up the start time for the result.
func History(jobs []engine.Status, width int, now time.Time) string {
	const longestCell, narrow, startColumn = 48, 100, 5
	rows := [][]string{{"ID", "NAME", "STATE", "DONE", "TIME", "STARTED", "LINE", "RESULT"}}
	for i := range jobs {
		job := &jobs[i]
		var percent, started string
		if job.HasProgress {
			percent = format.Percent(job.Progress)
		}
		if !job.Created.IsZero() {
			started = format.When(job.Created.Local(), now)
		}
		name, line := printable.Text(job.Name), printable.Text(strings.TrimPrefix(job.Line, job.Name+": "))
		if width > 0 {
			name, line = ansi.Truncate(name, longestCell/2, "…"), ansi.Truncate(line, min(longestCell, width/5), "…")
		}
		state := string(job.State)
		if job.Owner.Remote && job.State.Alive() {
			state += " on " + printable.Text(job.Owner.Host)
		}
		rows = append(rows, []string{
			strconv.Itoa(int(job.ID)), name, state, percent, format.Clock(job.Elapsed), started,
			line, printable.Text(cmp.Or(job.Reason, job.Report.Summary)),
		})
	}
	if width > 0 && width < narrow {
		for i, row := range rows {
			rows[i] = slices.Delete(row, startColumn, startColumn+1)
		}
	}
	return aligned(rows, width, 0, 3, 4)
}

// HistoryCSV is stored jobs for a spreadsheet, with the names and units of their JSON fields.
func HistoryCSV(jobs []engine.Status) []byte {
	text := AppendCSV(nil, "id", "name", "state", "reason", "progress", "elapsed", "eta", "exit_code", "cpu_seconds", "peak_memory",
		"batch", "host", "created", "saved", "dir", "line", "summary")
	number := func(x float64, known bool) string {
		if !known {
			return ""
		}
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	moment := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Local().Format(time.DateTime)
	}
	for i := range jobs {
		job, usage := &jobs[i], &jobs[i].Report.Usage
		text = AppendCSV(text, strconv.Itoa(int(job.ID)), job.Name, string(job.State), job.Reason,
			number(*fraction(job.Progress), job.HasProgress), number(*seconds(job.Elapsed), true), number(*seconds(job.ETA), job.ETA > 0),
			number(float64(job.ExitCode), job.ExitCode != 0 || job.External && job.State == engine.Done),
			number(*seconds(usage.CPUTime), usage.CPUTime > 0), number(float64(usage.PeakMemory), usage.PeakMemory > 0),
			strconv.Itoa(int(job.Batch)), job.Owner.Host, moment(job.Created), moment(job.Saved), job.Dir, job.Line, job.Report.Summary)
	}
	return text
}
