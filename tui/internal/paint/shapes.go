package paint

import (
	"strings"

	"github.com/quern-tui/quern/tui/style"
)

const (
	shapeGap     = 2  // columns between two shapes; a blank line is as tall
	enoughShapes = 12 // shapes are drawn large if this many then fit
)

// A shape is a picture at some scale. A terminal cell holds two square pixels,
// one above the other, and a square of the picture is scale pixels wide.
type shape struct {
	rows          []string
	scale         int
	width, height int // in cells
	style         Style
}

// Shapes draws pictures, given as rows of '#' and '.' joined by '/', in half
// blocks. It draws as many whole ones as fit, at double size if that leaves
// enough, and always in ASCII, which has no half blocks.
func (t *Theme) Shapes(pictures []string, width, height int) Block {
	if large, fitted := t.arrange(pictures, 2, width, height); fitted >= min(len(pictures), enoughShapes) || t.charset != style.Unicode {
		return large
	}
	small, _ := t.arrange(pictures, 1, width, height)
	return small
}

// arrange fills rows from the left, and says how many pictures fitted.
func (t *Theme) arrange(pictures []string, scale, width, height int) (block Block, fitted int) {
	var rows []Block
	var current []shape
	var x, y, tallest int
	for i, picture := range pictures {
		s := shape{rows: strings.Split(picture, "/"), scale: scale, style: t.series[i%len(t.series)]}
		for _, row := range s.rows {
			s.width = max(s.width, len(row)*scale)
		}
		s.height = (len(s.rows)*scale + 1) / 2
		top, wraps := y, x+s.width > width
		if wraps {
			top += tallest + 1
		}
		if s.width > width || top+s.height > height {
			continue
		}
		if wraps {
			rows = append(rows, shapeRow(current, tallest))
			current, x, y, tallest = nil, 0, top, 0
		}
		fitted++
		current, x, tallest = append(current, s), x+s.width+shapeGap, max(tallest, s.height)
	}
	return Sections(append(rows, shapeRow(current, tallest))...), fitted
}

func shapeRow(shapes []shape, height int) Block {
	return Lazy(height, func(i int) Text {
		strips := make([]Text, len(shapes))
		for k, s := range shapes {
			strips[k] = s.line(i - (height-s.height)/2)
		}
		return JoinWith(Space(shapeGap), strips...)
	})
}

func (s shape) line(i int) Text {
	var line strings.Builder
	for x := range s.width {
		line.WriteString([...]string{" ", "▀", "▄", "█"}[s.pixel(x, 2*i)+2*s.pixel(x, 2*i+1)])
	}
	return s.style.Glyphs(line.String(), s.width)
}

func (s shape) pixel(x, y int) int {
	if y >= 0 && y/s.scale < len(s.rows) {
		if row := s.rows[y/s.scale]; x/s.scale < len(row) && row[x/s.scale] == '#' {
			return 1
		}
	}
	return 0
}
