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
	"github.com/quern-tui/quern/tui/internal/jobs"
)

// History is a table of stored jobs, with every cell whole. It is for a pipe or a file.
func History(stored []engine.Status, now time.Time) string {
	rows := [][]string{{"ID", "NAME", "STATE", "DONE", "TIME", "STARTED", "LINE", "RESULT"}}
	for i := range stored {
		job := &stored[i]
		rows = append(rows, []string{
			strconv.Itoa(int(job.ID)), job.Name, stateCell(job), percentCell(job), format.Clock(job.Elapsed), startedCell(job, now),
			strings.TrimPrefix(job.Line, job.Name+": "), cmp.Or(job.Reason, job.Report.Summary),
		})
	}
	return aligned(rows, 0, 0, 3, 4)
}

// ScreenHistory is History for a terminal of that width. It calls jobs by their
// labels, and has their time left if any has one, and their start if there is room.
func ScreenHistory(stored []engine.Status, labeller *jobs.Labeller, width int, now time.Time) string {
	const leftColumn, startedColumn, minWidthForStart = 5, 6, 100
	rows := [][]string{{"ID", "JOB", "STATE", "DONE", "TIME", "LEFT", "STARTED", "RESULT"}}
	var anyLeft bool
	for i := range stored {
		job := &stored[i]
		var left string
		if job.State.Alive() {
			left = format.TimeLeft(job)
		}
		anyLeft = anyLeft || left != ""
		rows = append(rows, []string{
			strconv.Itoa(int(job.ID)), ansi.Truncate(printable.Text(labeller.Label(job)), min(width/3, maxColumn), "..."),
			stateCell(job), percentCell(job), format.Clock(job.Elapsed), left, startedCell(job, now), cmp.Or(job.Reason, job.Report.Summary),
		})
	}
	right := []int{0, 3, 4, leftColumn}
	if !anyLeft {
		right = right[:3]
	}
	for i := range rows {
		if width < minWidthForStart {
			rows[i] = slices.Delete(rows[i], startedColumn, startedColumn+1)
		}
		if !anyLeft {
			rows[i] = slices.Delete(rows[i], leftColumn, leftColumn+1)
		}
	}
	return aligned(rows, width, right...)
}

func stateCell(job *engine.Status) string {
	if job.Owner.Remote && job.State.Alive() {
		return string(job.State) + " on " + job.Owner.Host
	}
	return string(job.State)
}

func percentCell(job *engine.Status) string {
	if !job.HasProgress {
		return ""
	}
	return format.Percent(job.Progress)
}

func startedCell(job *engine.Status, now time.Time) string {
	if job.Created.IsZero() {
		return ""
	}
	return format.When(job.Created, now)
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
