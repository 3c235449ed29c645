package paint

import (
	"math"
	"slices"
	"strings"
)

const wideChart = 90

var eighths = [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// Chart draws the latest values that fit as columns, on a scale from zero. With
// a height of one it is a sparkline; a wide chart has columns of two cells.
func (t *Theme) Chart(values []float64, width, height int) Block {
	cells := 1
	if height > 1 && width >= wideChart {
		cells = 2
	}
	values = values[len(values)-min(len(values), max(width, 0)/cells):]
	if len(values) == 0 {
		return Block{}
	}
	return t.columns(values, max(slices.Max(values), math.SmallestNonzeroFloat64), cells, height)
}

// Area draws a column for each share, from 0 to 1 of the height.
func (t *Theme) Area(shares []float64, height int) Block { return t.columns(shares, 1, 1, height) }

func (t *Theme) columns(values []float64, peak float64, cells, height int) Block {
	return Lazy(height, func(i int) Text {
		row := height - 1 - i
		var line strings.Builder
		for _, value := range values {
			// The top eighth stays clear, so that the chart never touches the line above.
			level := max(int(math.Round(value/peak*float64(8*height-1))), 1)
			line.WriteString(strings.Repeat(eighths[min(max(level-8*row, 0), 8)], cells))
		}
		return t.chartRows[((row+1)*len(t.chartRows)-1)/height].Glyphs(line.String(), cells*len(values))
	})
}
