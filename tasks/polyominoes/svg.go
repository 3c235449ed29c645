package polyominoes

import (
	"bytes"
	"fmt"
	"math"

	"github.com/quern-tui/quern/tasks/polyominoes/internal/shapes"
)

const (
	svgStart = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-1 -1 %d %d">
<title>The %d %s polyominoes of size %d</title>
<g fill="#7d56f4" stroke="#fff" stroke-width=".08">
`
	svgEnd = "</g>\n</svg>\n"
)

// An svgGrid lays shapes out as an SVG picture, on a grid of tiles.
type svgGrid struct {
	start                          string
	columns, tileWidth, tileHeight uint64
	text                           []byte
}

func newSVGGrid(cells int, kind shapes.Kind, total uint64) svgGrid {
	s := svgGrid{tileWidth: uint64(cells) + 1, tileHeight: uint64(cells) + 1}
	if kind != shapes.Fixed {
		s.tileHeight = uint64(cells+1)/2 + 1 // these are never taller than wide
	}
	s.columns = min(total, uint64(math.Ceil(math.Sqrt(float64(total)*float64(s.tileHeight)/float64(s.tileWidth)))))
	rows := (total + s.columns - 1) / s.columns
	s.start = fmt.Sprintf(svgStart, s.columns*s.tileWidth+1, rows*s.tileHeight+1, total, kind, cells)
	return s
}

// place returns the elements for lines of path data, in the tiles from number
// first on. The text is valid until the next call.
func (s *svgGrid) place(paths []byte, first uint64) []byte {
	s.text = s.text[:0]
	for path := range bytes.Lines(paths) {
		if first == 0 {
			s.text = append(s.text, s.start...)
		}
		x, y := first%s.columns*s.tileWidth, first/s.columns*s.tileHeight
		s.text = fmt.Appendf(s.text, "<path d=\"M%d %d%s\"/>\n", x, y, path[:len(path)-1])
		first++
	}
	return s.text
}
