package itemtable

import (
	"math"
	"strconv"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/tui/internal/format"
)

// A row is an item with its latest outcome.
type row struct {
	inputs []string
	items.Outcome
}

// A field is what a column shows.
type field uint8

const (
	numberField field = iota
	stateField
	timeField
	memoryField
	hostField
	inputField
	valueField
)

// A column is comparable, so that the query can name the sorted one while others appear.
type column struct {
	field   field
	heading string
	input   int // which one, in an inputField
}

var numberColumn = column{field: numberField, heading: "#"}

// columnsOf puts the values last, so that one step back from the first column sorts by a result.
func columnsOf(results *items.Results) []column {
	columns := []column{numberColumn, {field: stateField, heading: "state"}, {field: timeField, heading: "time"}, {field: memoryField, heading: "memory"}}
	if results.HasHosts() {
		columns = append(columns, column{field: hostField, heading: "host"})
	}
	for i, heading := range results.Headings() {
		columns = append(columns, column{inputField, heading, i})
	}
	for _, name := range results.ValueNames() {
		columns = append(columns, column{field: valueField, heading: name})
	}
	return columns
}

// text is the cell as it is shown, or "" if it is empty.
func (c column) text(r *row) string {
	switch c.field {
	case numberField:
		return strconv.Itoa(r.Index + 1)
	case stateField:
		return r.State.String()
	case timeField:
		if r.Duration > 0 {
			return format.Duration(r.Duration)
		}
	case memoryField:
		if r.PeakMemory > 0 {
			return format.Bytes(r.PeakMemory)
		}
	case hostField:
		return r.Host
	case inputField:
		return r.inputs[c.input]
	case valueField:
		value := r.Values.Get(c.heading)
		if value.Kind == engine.KindInts {
			return strings.Join(value.List, ",")
		}
		return value.Text
	}
	return ""
}

// key is what the cell sorts by: a number, or else NaN and its text.
func (c column) key(r *row) (number float64, text string) {
	switch {
	case c.field == timeField && r.Duration > 0:
		return r.Duration.Seconds(), ""
	case c.field == memoryField && r.PeakMemory > 0:
		return float64(r.PeakMemory), ""
	}
	text = c.text(r)
	if number = parseNumber(text); !math.IsNaN(number) {
		return number, ""
	}
	return number, text
}

// parseNumber returns NaN for what is not one.
func parseNumber(text string) float64 {
	if text == "" || !strings.ContainsRune("0123456789.+-", rune(text[0])) {
		return math.NaN() // quicker than a failed ParseFloat
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return number
}
