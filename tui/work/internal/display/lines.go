package display

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/joblist"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/internal/terminal"
	"github.com/quern-tui/quern/tui/style"
)

const (
	// maxLines and maxWidth bound the footer.
	maxLines = 12
	maxWidth = 120
	// keyWidth is that of the column of keys.
	keyWidth = 2
)

// A renderer turns rows into lines for one terminal.
type renderer struct {
	theme   *paint.Theme
	profile colorprofile.Profile
}

func newRenderer() *renderer {
	environ := terminal.Environ(os.Environ())
	return &renderer{environ.Theme(style.Auto, false), colorprofile.Env(environ.ForColours())}
}

// lines draws some of total rows in at most room lines. Notes and the keys' help take what is left over.
func (p *renderer) lines(rows []Row, total int, hasKeys bool, width, room int) (lines []string) {
	t := p.theme
	width = min(width-1, maxWidth) // erasing to the end of a full line would take its last cell
	if total > len(rows) && len(rows) > 1 {
		rows = rows[:len(rows)-1]
	}
	spare, nameWidth := room-len(rows)-1, 0
	for _, row := range rows {
		nameWidth = max(nameWidth, ansi.StringWidthWc(row.Status.Name))
	}
	for _, row := range rows {
		key, status := paint.Space(keyWidth), *row.Status
		if row.key != 0 && hasKeys {
			key = t.Accent.Text(string(row.key)).Left(keyWidth)
		}
		status.Name += strings.Repeat(" ", max(min(nameWidth, joblist.MaxNameWidth(width-keyWidth))-ansi.StringWidthWc(status.Name), 0))
		lines = append(lines, p.render(key, width)+joblist.Line(t, &status, max(width-keyWidth, 0)))
		if note := p.note(row); note.Width() > 0 && spare > 0 {
			lines, spare = append(lines, p.render(paint.Join(paint.Space(keyWidth+2), note), width)), spare-1
		}
	}
	if help := p.help(rows, total-len(rows), hasKeys); len(rows) > 0 && len(lines) < room && help.Width() > 0 {
		lines = append(lines, p.render(paint.Join(paint.Space(keyWidth), help), width))
	}
	for i, line := range lines {
		lines[i] = p.recolour(line)
	}
	return lines
}

func (p *renderer) note(row Row) paint.Text {
	return paint.JoinWith(paint.Space(2), p.theme.Muted.Text(row.Values), p.theme.Bad.Text(row.Failure))
}

func (p *renderer) help(rows []Row, unshown int, hasKeys bool) paint.Text {
	t := p.theme
	var parts []paint.Text
	hint := func(key, action string) {
		parts = append(parts, paint.Join(t.Accent.Text(key), t.Muted.Text(" "+action)))
	}
	if unshown > 0 {
		parts = append(parts, t.Plain.Text("and "+format.Count(unshown)+" more"))
	}
	if !hasKeys {
		return paint.Join(parts...)
	}
	var keys []string
	for _, row := range rows {
		if row.key != 0 {
			keys = append(keys, string(row.key))
		}
	}
	if len(keys) > 0 {
		hint(strings.Join(keys, "/"), "cancel")
	}
	if slices.ContainsFunc(rows, isPaused) {
		hint("space", "continue")
	} else if slices.ContainsFunc(rows, func(row Row) bool { return row.Pausable }) {
		hint("space", "pause")
	}
	hint("ctrl+c", "stop")
	return paint.JoinWith(t.Muted.Text(" · "), parts...)
}

// lastLine is what stays on the screen of a job that has ended.
func (p *renderer) lastLine(row Row, width int) string {
	line := strings.TrimRight(joblist.Line(p.theme, row.Status, width-1), " ")
	if room := width - 1 - ansi.StringWidthWc(line); row.Values != "" && room > 2 {
		line += p.render(p.theme.Muted.Text("  "+row.Values), room)
	}
	return p.recolour(line)
}

func (p *renderer) render(text paint.Text, width int) string {
	return p.theme.Render(paint.Lines(text), width)
}

// recolour keeps the colours that the terminal should get.
func (p *renderer) recolour(line string) string {
	var out strings.Builder
	_, _ = io.WriteString(&colorprofile.Writer{Forward: &out, Profile: p.profile}, line)
	return out.String()
}

// plainLine is a row for a file or a pipe.
func plainLine(row Row) string {
	status := row.Status
	head := printable.Text(status.Name) + " " + jobs.Standalone(status).StateWord()
	var figures []string
	if status.State == engine.Done {
		head += " in " + format.Duration(status.Elapsed)
	} else if status.State.Alive() {
		if status.HasProgress {
			figures = append(figures, format.Percent(status.Progress))
		}
		if figures = append(figures, format.Clock(status.Elapsed)+" elapsed"); status.ETA > 0 {
			figures = append(figures, format.Countdown(status.ETA)+" left")
		}
	}
	figures = append(figures, printable.Text(cmp.Or(status.Reason, status.Report.Summary)), row.Values)
	return format.Join(": ", head, format.Join("  ", figures...))
}
