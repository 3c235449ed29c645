package printer

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/table"
)

// maxMeasured is how many rows are sampled for the widths of the columns.
const maxMeasured = 50_000

// Items prints a row for each of a job's items.
type Items struct {
	*items.Results
	// States picks the items. Empty means all.
	States []items.State

	skip int // how many rows to pass over after each
}

func (p Items) picks(index int) bool {
	return len(p.States) == 0 || slices.Contains(p.States, p.State(index))
}

// write calls row with each item, and writes what it appends.
func (p Items) write(to io.Writer, header []byte, row func(text []byte, inputs []string, outcome *items.Outcome) []byte) error {
	out := bufio.NewWriterSize(to, 64<<10) // whose Flush reports any write's error
	_, _ = out.Write(header)
	var outcome items.Outcome
	for index, skip := 0, 0; index < p.Len(); index++ {
		if !p.picks(index) {
			continue
		}
		if skip--; skip >= 0 {
			continue
		}
		skip = p.skip
		inputs, err := p.At(index)
		if err == nil {
			outcome, err = p.Outcome(index)
		}
		if err == nil {
			_, err = out.Write(row(out.AvailableBuffer(), inputs, &outcome))
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

// JSON writes one object a line. Its fields are part of quern's public interface.
func (p Items) JSON(to io.Writer) error {
	return p.write(to, nil, func(text []byte, inputs []string, o *items.Outcome) []byte {
		text = append(strconv.AppendInt(append(text, `{"item":`...), int64(o.Index+1), 10), `,"inputs":[`...)
		for i, input := range inputs {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendString(text, input)
		}
		text = appendString(append(text, `],"state":`...), o.State.String())
		for _, field := range [...][2]string{{"exit_code", exitCode(o)}, {"seconds", duration(o)}, {"peak_memory", peakMemory(o)}} {
			if field[1] == "" {
				field[1] = "null"
			}
			text = append(append(appendString(append(text, ','), field[0]), ':'), field[1]...)
		}
		text = appendEscaped(append(text, `,"values":`...), o.Values.JSON())
		if o.Host != "" {
			text = appendString(append(text, `,"host":`...), o.Host)
		}
		if o.Reason != "" {
			text = appendString(append(text, `,"reason":`...), o.Reason)
		}
		return append(text, "}\n"...)
	})
}

func appendString(text []byte, s string) []byte {
	if isPlainASCII(s) {
		return append(append(append(text, '"'), s...), '"')
	}
	quoted, _ := json.Marshal(s) // a string always encodes
	return appendEscaped(text, quoted)
}

func exitCode(o *items.Outcome) string {
	if !o.Exited {
		return ""
	}
	return strconv.Itoa(o.ExitCode)
}

func duration(o *items.Outcome) string {
	if o.Duration == 0 && o.State != items.Done {
		return ""
	}
	ms := o.Duration.Round(1e6).Milliseconds()
	return strconv.FormatInt(ms/1000, 10) + "." + strconv.FormatInt(1000+ms%1000, 10)[1:]
}

func peakMemory(o *items.Outcome) string {
	if o.PeakMemory == 0 {
		return ""
	}
	return strconv.FormatUint(o.PeakMemory, 10)
}

// headings are all different: an input or a value that has another column's name gets a prefix.
func (p Items) headings() []string {
	fixed := []string{"state", "exit_code", "seconds", "peak_memory"}
	if p.HasHosts() {
		fixed = append(fixed, "host")
	}
	headings := []string{"item"}
	add := func(prefix string, names []string) {
		for _, name := range names {
			for slices.Contains(headings, name) || slices.Contains(fixed, name) {
				name = prefix + name
			}
			headings = append(headings, name)
		}
	}
	add("input_", p.Headings())
	headings = append(headings, fixed...)
	add("value_", p.ValueNames())
	return headings
}

func (p Items) cells(cells, inputs []string, o *items.Outcome, memory string) []string {
	cells = append(append(cells[:0], strconv.Itoa(o.Index+1)), inputs...)
	if cells = append(cells, o.State.String(), exitCode(o), duration(o), memory); p.HasHosts() {
		cells = append(cells, o.Host)
	}
	for _, name := range p.ValueNames() {
		if value := o.Values.Get(name); value.Kind == engine.KindInts {
			cells = append(cells, value.String())
		} else {
			cells = append(cells, value.Text)
		}
	}
	return cells
}

// CSV writes a table for a spreadsheet.
func (p Items) CSV(to io.Writer) error {
	var cells []string
	return p.write(to, AppendCSV(nil, p.headings()...), func(text []byte, inputs []string, o *items.Outcome) []byte {
		cells = p.cells(cells, inputs, o, peakMemory(o))
		return AppendCSV(text, cells...)
	})
}

// Table writes aligned columns, with the reason for each failure at the end of its row.
func (p Items) Table(to io.Writer) error {
	headings := p.headings()
	var columns table.Columns
	var shown []table.Cell
	measure := func(text []byte, cells []string) []byte {
		shown = plainCells(shown, cells[:len(headings)])
		for i, cell := range shown {
			columns.Fit(i, min(cell.Width, maxColumn))
		}
		return text
	}
	align := func(text []byte, cells []string) []byte {
		shown = plainCells(shown, cells)
		text, _ = columns.Append(text, shown)
		return append(text, '\n')
	}
	var cells []string
	sizes := map[uint64]string{0: ""} // since writing one costs a quarter of a row
	pass := func(p Items, to io.Writer, row func([]byte, []string) []byte) error {
		return p.write(to, row(nil, headings), func(text []byte, inputs []string, o *items.Outcome) []byte {
			const precision = 10_000 // finer than is shown
			rounded := (o.PeakMemory + precision - 1) / precision * precision
			if _, known := sizes[rounded]; !known {
				sizes[rounded] = format.Bytes(rounded)
			}
			cells = append(p.cells(cells, inputs, o, sizes[rounded]), o.Reason)
			return row(text, cells)
		})
	}
	sample, picked, last := p, 0, 0
	for index := range p.Len() {
		if p.picks(index) {
			picked, last = picked+1, index
		}
	}
	sample.skip = picked / maxMeasured
	columns.Fit(0, len(strconv.Itoa(last+1)))
	if err := pass(sample, io.Discard, measure); err != nil {
		return err
	}
	return pass(p, to, align)
}
