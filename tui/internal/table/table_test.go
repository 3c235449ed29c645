package table

import (
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestRowsLineUpByTheirWidthOnTheScreen(t *testing.T) {
	columns := Columns{{Width: 4}, {Width: 3, Right: true}, {Width: 5}}
	for want, texts := range map[string][]string{
		"a       1  x":           {"a", "1", "x"},
		"素数   22":                {"素数", "22", ""},
		`\x1b       x      more`: {"\x1b", "", "x", "more"},
		"too wide    1":          {"too wide", "1"},
	} {
		var cells []Cell
		for _, text := range texts {
			cells = append(cells, Plain(text, ansi.WcWidth))
		}
		if got, width := columns.Append(nil, cells); string(got) != want || width != ansi.StringWidth(want) {
			t.Errorf("got %q of width %d, want %q", got, width, want)
		}
	}
}
