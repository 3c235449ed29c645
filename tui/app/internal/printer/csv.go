package printer

import (
	"strconv"
	"strings"

	"github.com/quern-tui/quern/engine/printable"
)

// AppendCSV appends a row that a spreadsheet takes for text and numbers only.
func AppendCSV(text []byte, cells ...string) []byte {
	for i, cell := range cells {
		if i > 0 {
			text = append(text, ',')
		}
		if isPlainASCII(cell) && !strings.ContainsAny(cell, ",;") && !isFormula(cell) {
			text = append(text, cell...)
			continue
		}
		lines := strings.Split(cell, "\n")
		for i, line := range lines {
			lines[i] = printable.Text(line)
		}
		if cell = strings.Join(lines, "\n"); isFormula(cell) {
			cell = "'" + cell
		}
		text = append(append(append(text, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
	}
	return append(text, '\n')
}

func isFormula(cell string) bool {
	cell = strings.TrimSpace(cell)
	if cell == "" || cell[0] >= '0' && cell[0] <= '9' || strings.IndexAny(cell, "=+-@＝＋－＠") != 0 {
		return false
	}
	_, err := strconv.ParseFloat(cell, 64)
	return err != nil || strings.Trim(cell, "0123456789.eE+-") != "" // ParseFloat also takes "-inf"
}

// isPlainASCII reports whether text can stand between double quotes as it is, in CSV or JSON.
func isPlainASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}
