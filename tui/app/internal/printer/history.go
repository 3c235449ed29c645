package printer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/table"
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
	add("time left", timeLeft(job))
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
	return join("\n", aligned(facts, 0), values, reportTable(job.Report.Table), Stack(job))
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

// aligned puts cells in columns, to the left but for those listed. A width above zero cuts long rows.
func aligned(rows [][]string, width int, right ...int) string {
	var columns table.Columns
	var cells []table.Cell
	for _, row := range rows {
		cells = plainCells(cells, row)
		for i, cell := range cells {
			columns.Fit(i, cell.Width)
		}
	}
	for i := range columns {
		columns[i].Right = slices.Contains(right, i)
	}
	var text []byte
	for _, row := range rows {
		cells = plainCells(cells, row)
		start, used := len(text), 0
		if text, used = columns.Append(text, cells); width > 0 && used > width {
			text = append(text[:start], ansi.Truncate(string(text[start:]), width, "…")...)
		}
		text = append(text, '\n')
	}
	return string(text)
}

// plainCells makes texts safe to print, in the room of cells.
func plainCells(cells []table.Cell, texts []string) []table.Cell {
	cells = cells[:0]
	for _, text := range texts {
		cells = append(cells, table.Plain(text, ansi.GraphemeWidth))
	}
	return cells
}
