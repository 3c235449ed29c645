package paint

import (
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/table"
)

const columnGap = table.Gap

// A Table is rows of cells under a header, with whole numbers grouped in threes.
type Table struct {
	theme   *Theme
	header  []string
	rows    [][]string
	columns table.Columns
}

// Table measures a table. Its columns are aligned right.
func (t *Theme) Table(header []string, rows [][]string) Table {
	columns := make(table.Columns, len(header))
	for column, name := range header {
		width := t.Plain.Text(name).width
		for _, row := range rows {
			if column >= len(row) {
				continue
			}
			if cell := row[column]; format.IsWhole(cell) {
				width = max(width, len(cell)+(len(cell)-1)/3)
			} else {
				width = max(width, t.Plain.Text(cell).width)
			}
		}
		columns[column] = table.Column{Width: width, Right: true}
	}
	return Table{t, header, rows, columns}
}

// Width is the table's width in cells.
func (t Table) Width() int { return t.columns.Width() }

// Within drops columns from the right until the table fits, but keeps two.
func (t Table) Within(width int) Table {
	for len(t.columns) > 2 && t.Width() > width {
		t.columns = t.columns[:len(t.columns)-1]
	}
	return t
}

// Block draws the header and the rows, the last of them in bold.
func (t Table) Block() Block {
	if len(t.rows) == 0 {
		return Block{}
	}
	return Lazy(1+len(t.rows), func(i int) Text {
		switch i {
		case 0:
			return t.line(t.header, t.theme.Muted)
		case len(t.rows):
			return t.line(t.rows[i-1], t.theme.Strong)
		default:
			return t.line(t.rows[i-1], t.theme.Plain)
		}
	})
}

func (t Table) line(cells []string, style Style) Text {
	texts := make([]Text, min(len(cells), len(t.columns)))
	for i := range texts {
		texts[i] = style.Text(format.Digits(cells[i]))
	}
	return Row(t.columns, texts...)
}

// Row lines up texts in columns.
func Row(columns table.Columns, texts ...Text) (row Text) {
	cells := make([]table.Cell, len(texts))
	for i, text := range texts {
		cells[i], row.method = table.Cell{Text: text.styled, Width: text.width}, max(row.method, text.method)
	}
	styled, width := columns.Append(nil, cells)
	row.styled, row.width = string(styled), width
	return row
}
