package each

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/quern-tui/quern/engine/items"
)

// maxRow bounds a row of a table, so that a quote that is never closed is soon found.
const maxRow = 16 << 20

// readCSV adds a list whose columns the first row names.
func (j *job) readCSV(w *items.InputWriter, file *os.File) error {
	table := newTable(file)
	header, err := table.next()
	if errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	} else if err != nil {
		return err
	}
	headerLine := table.line()
	// Spreadsheets save empty columns, before the table and after it.
	var names []string
	for _, name := range header {
		if slices.Contains(names, name) {
			return fmt.Errorf("line %d: two columns are named %q; the first line must name the columns", headerLine, name)
		} else if name != "" {
			names = append(names, name)
		}
	}
	if slices.ContainsFunc(names, isNumber) && !slices.ContainsFunc(names, j.line.command.namesColumn) {
		return fmt.Errorf("line %d has a number, so it looks like a row of inputs; the first line must name the columns", headerLine)
	}
	w.List(names...)

	for values := []string(nil); ; values = values[:0] {
		row, err := table.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, cell := range row {
			if i < len(header) && header[i] != "" {
				values = append(values, cell)
			} else if cell != "" {
				return fmt.Errorf("line %d has a value in column %d, which has no name in line %d; the first line must name the columns", table.line(), i+1, headerLine)
			}
		}
		if len(values) < len(names) {
			return fmt.Errorf("line %d has no value for the column %q", table.line(), names[len(values)])
		}
		if slices.Equal(values, names) {
			return fmt.Errorf("line %d names the columns again; remove it", table.line())
		}
		if isTotal(values) {
			return fmt.Errorf("line %d looks like a row of totals; remove it", table.line())
		}
		if err := w.Add(values...); err != nil {
			return err
		}
	}
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil && strings.ContainsAny(cell, "0123456789") // unlike "inf"
}

// namesColumn reports whether the command has a placeholder that begins with a name, which no input's number could be.
func (t typedCommand) namesColumn(name string) bool {
	return !isNumber(name) && strings.Contains(strings.Join(t.Words, " ")+t.Script, "{"+name)
}

func isTotal(values []string) bool {
	return (strings.EqualFold(values[0], "total") || strings.EqualFold(values[0], "grand total")) && slices.Contains(values, "")
}

// A table reads rows as people and spreadsheets save them.
type table struct {
	reader  *csv.Reader
	source  *bufio.Reader
	pending bytes.Buffer // what reader has taken in, from the start of the next row
	offset  int64
	oldMac  bool // its lines end in bare returns
}

func newTable(file io.Reader) *table {
	t := &table{source: bufio.NewReaderSize(decoded(file), 64<<10)}
	t.reader = csv.NewReader(t)
	t.reader.FieldsPerRecord = -1

	start, _ := t.source.Peek(t.source.Size()) // any error comes again with the first row
	t.oldMac = bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(bytes.TrimSuffix(start, []byte("\r")), '\r') >= 0
	first, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimLeft(string(start), " \r\n"), "\r", "\n"), "\n")
	if stated, found := strings.CutPrefix(first, "sep="); found && len(stated) == 1 {
		t.reader.Comma = rune(stated[0])
		_, _ = t.source.Discard(bytes.Index(start, []byte(first)) + len(first))
	} else {
		t.reader.Comma = separator(first)
	}
	t.reader.TrimLeadingSpace = t.reader.Comma != '\t'
	return t
}

// separator is whichever of the usual ones the header has most of, outside quotes.
func separator(header string) rune {
	var bare string
	for i, part := range strings.Split(header, `"`) {
		if i%2 == 0 {
			bare += part
		}
	}
	return slices.MaxFunc([]rune(",;\t|"), func(a, b rune) int { return strings.Count(bare, string(a)) - strings.Count(bare, string(b)) })
}

// Read feeds the CSV reader, and keeps what it gave, to tell which cells were quoted.
func (t *table) Read(p []byte) (int, error) {
	if t.pending.Len() > maxRow {
		return 0, errors.New("a row is longer than 16 MiB; is a quote never closed?")
	}
	n, err := t.source.Read(p)
	if t.oldMac {
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	}
	t.pending.Write(p[:n])
	return n, err
}

func (t *table) line() int {
	line, _ := t.reader.FieldPos(0)
	return line
}

// next returns the next row that is not blank. Only quotes keep the spaces around a cell.
func (t *table) next() ([]string, error) {
	for {
		row, err := t.reader.Read()
		raw := t.pending.Next(int(t.reader.InputOffset() - t.offset))
		t.offset = t.reader.InputOffset()
		if bytes.IndexByte(raw, 0) >= 0 || !utf8.Valid(raw) {
			return nil, errors.New("it is not UTF-8 text; save it as CSV UTF-8")
		}
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w; quote the whole cell, and double each quote within it", parse.StartLine, parse.Err)
		} else if err != nil {
			return nil, err
		}
		quoted := func(cell string) bool {
			return bytes.Contains(bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n")), []byte(`"`+strings.ReplaceAll(cell, `"`, `""`)+`"`))
		}
		for i, cell := range row {
			if trimmed := strings.TrimSpace(cell); trimmed != cell && !quoted(cell) {
				row[i] = trimmed
			}
			switch cell := row[i]; {
			case len(cell) >= maxInput:
				return nil, fmt.Errorf("line %d has a cell longer than 128 KiB, the most that a program can be given", t.line())
			case hasDecimalComma(cell) && t.reader.Comma != ',' && !quoted(cell):
				return nil, fmt.Errorf("line %d: %s may be a number with a decimal comma; write a point, or quote it to pass it as it is", t.line(), cell)
			}
		}
		if slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			return row, nil
		}
	}
}

func hasDecimalComma(cell string) bool {
	whole, fraction, found := strings.Cut(strings.TrimPrefix(cell, "-"), ",")
	return found && whole != "" && fraction != "" && strings.Trim(whole, "0123456789.") == "" && strings.Trim(fraction, "0123456789eE+-") == ""
}
