package chart

import (
	"strings"

	"github.com/quern-tui/quern/tui/internal/paint"
)

// A braille character is a grid of dots.
const dotsAcross, dotsDown = 2, 4

// dotBits are the dots of a braille character, by column and then by row from the bottom.
var dotBits = [dotsAcross][dotsDown]uint8{{0x40, 0x04, 0x02, 0x01}, {0x80, 0x20, 0x10, 0x08}}

// A canvas is dots, counted from the bottom left. A cell has one style: that of the last line through it.
type canvas struct {
	width, height int // in cells
	cells         []cell
	styles        []paint.Style
}

type cell struct {
	dots  uint8
	style uint8
}

func newCanvas(width, height int) *canvas {
	return &canvas{width: width, height: height, cells: make([]cell, width*height)}
}

// line joins the heights of successive columns, starting at column from.
func (c *canvas) line(style paint.Style, from int, heights []int) {
	c.styles = append(c.styles, style)
	for i, y := range heights {
		// Each column covers its half of the way to both its neighbours.
		before, after := (heights[max(i-1, 0)]-y)/2+y, (heights[min(i+1, len(heights)-1)]-y)/2+y
		for dot, x := min(y, before, after), from+i; dot <= max(y, before, after); dot++ {
			cell := &c.cells[dot/dotsDown*c.width+x/dotsAcross]
			cell.dots, cell.style = cell.dots|dotBits[x%dotsAcross][dot%dotsDown], uint8(len(c.styles)-1)
		}
	}
}

// row draws a line of cells, counted from the top.
func (c *canvas) row(fromTop int) (text paint.Text) {
	cells := c.cells[(c.height-1-fromTop)*c.width:][:c.width]
	for len(cells) > 0 {
		var glyphs strings.Builder
		n := 0
		for ; n < len(cells) && (cells[n].style == cells[0].style || cells[n].dots == 0); n++ {
			if cells[n].dots == 0 {
				glyphs.WriteByte(' ')
			} else {
				glyphs.WriteRune('⠀' + rune(cells[n].dots))
			}
		}
		text, cells = paint.Join(text, c.styles[cells[0].style].Glyphs(glyphs.String(), n)), cells[n:]
	}
	return text
}
