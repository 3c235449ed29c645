package printer

import (
	"slices"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/internal/table"
)

// maxColumn is the most that a column is padded to. A longer cell is whole, and pushes the rest along.
const maxColumn = 60

// aligned puts cells in columns, to the left but for those listed. A width above zero cuts long rows.
func aligned(rows [][]string, width int, right ...int) string {
	var columns table.Columns
	var cells []table.Cell
	for _, row := range rows {
		cells = plainCells(cells, row)
		for i, cell := range cells {
			columns.Fit(i, min(cell.Width, maxColumn))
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
			text = append(text[:start], ansi.Truncate(string(text[start:]), width, "...")...)
		}
		text = append(text, '\n')
	}
	return string(text)
}

// plainCells makes texts safe to print. It reuses the memory of cells.
func plainCells(cells []table.Cell, texts []string) []table.Cell {
	cells = cells[:0]
	for _, text := range texts {
		cells = append(cells, table.Plain(text, ansi.GraphemeWidth))
	}
	return cells
}
