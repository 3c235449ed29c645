// Package table aligns cells in columns, a row at a time, so that a long table
// can be written without being held.
package table

import (
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine/printable"
)

// Gap is the cells between two columns.
const Gap = 2

// A Cell is text that is safe to print, perhaps with colours, and its width.
type Cell struct {
	Text  string
	Width int
}

// Plain is any string as a cell. Method is how the terminal measures text.
func Plain(text string, method ansi.Method) Cell {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			text = printable.Text(text)
			return Cell{text, method.StringWidth(text)}
		}
	}
	return Cell{text, len(text)}
}

// A Column is a width and an alignment.
type Column struct {
	Width int
	Right bool
}

// Columns are a table's, from the left.
type Columns []Column

// Fit widens column number i, adding columns as needed, to hold a cell that is so wide.
func (c *Columns) Fit(i, width int) {
	for i >= len(*c) {
		*c = append(*c, Column{})
	}
	(*c)[i].Width = max((*c)[i].Width, width)
}

// Width is that of a full row.
func (c Columns) Width() int {
	width := Gap * max(len(c)-1, 0)
	for _, column := range c {
		width += column.Width
	}
	return width
}

// Append adds a row to text, with no space at its end, and says how wide it is.
// A cell that is wider than its column pushes the rest along.
func (c Columns) Append(text []byte, cells []Cell) (_ []byte, width int) {
	padding := 0 // written only before a cell that is not empty
	for i, cell := range cells {
		var column Column
		if i < len(c) {
			column = c[i]
		}
		spare := max(column.Width-cell.Width, 0)
		if column.Right {
			padding, spare = padding+spare, 0
		}
		if cell.Text != "" {
			for width += padding + cell.Width; padding > 0; padding-- {
				text = append(text, ' ')
			}
			text = append(text, cell.Text...)
		}
		padding += spare + Gap
	}
	return text, width
}
