package paint

import "strings"

// A Block is lines that are drawn only when asked for, so that a long list or
// log costs no more than the part of it on the screen.
type Block struct {
	height int
	line   func(i int) Text
}

// Lazy is a block of height lines, which line draws.
func Lazy(height int, line func(i int) Text) Block { return Block{max(height, 0), line} }

// Lines is a block of lines that are already drawn.
func Lines(lines ...Text) Block { return Lazy(len(lines), func(i int) Text { return lines[i] }) }

// blank is a block of n empty lines.
func blank(n int) Block { return Block{}.Fit(n) }

// Height is the number of lines.
func (b Block) Height() int { return b.height }

// Width is that of the widest line. It draws them all.
func (b Block) Width() (width int) {
	for i := range b.height {
		width = max(width, b.line(i).width)
	}
	return width
}

// Line draws line i, which is empty if there is no such line.
func (b Block) Line(i int) Text {
	if i < 0 || i >= b.height {
		return Text{}
	}
	return b.line(i)
}

// Fit cuts or pads the block to exactly height lines.
func (b Block) Fit(height int) Block { return Lazy(height, b.Line) }

// Head is at most the first n lines.
func (b Block) Head(n int) Block { return b.Fit(min(n, b.height)) }

// Tail is at most the last n lines.
func (b Block) Tail(n int) Block { return b.From(max(b.height-n, 0)) }

// From is the lines from number first on.
func (b Block) From(first int) Block {
	return Lazy(b.height-first, func(i int) Text { return b.Line(first + i) })
}

// Map passes each line through change.
func (b Block) Map(change func(Text) Text) Block {
	return Lazy(b.height, func(i int) Text { return change(b.line(i)) })
}

// Centre indents the block to the middle of width cells.
func (b Block) Centre(width int) Block { return Beside(Block{}, (width-b.Width())/2, b) }

// Middle lowers the block to the middle of height lines.
func (b Block) Middle(height int) Block { return Stack(blank((height-b.height)/2), b) }

// Render draws every line, cut to width.
func (b Block) Render(width int) string {
	lines := make([]string, b.height)
	for i := range lines {
		lines[i] = b.line(i).Cut(width).styled
	}
	return strings.Join(lines, "\n")
}

// Stack puts blocks one below another.
func Stack(blocks ...Block) Block {
	height := 0
	for _, b := range blocks {
		height += b.height
	}
	return Lazy(height, func(i int) Text {
		for _, b := range blocks {
			if i < b.height {
				return b.line(i)
			}
			i -= b.height
		}
		return Text{}
	})
}

// Sections stacks the blocks that are not empty, with a blank line between them.
func Sections(blocks ...Block) Block {
	var spaced []Block
	for _, b := range blocks {
		if b.height > 0 {
			spaced = append(spaced, blank(min(len(spaced), 1)), b)
		}
	}
	return Stack(spaced...)
}

// Beside puts right next to left, starting at column.
func Beside(left Block, column int, right Block) Block {
	return Lazy(max(left.height, right.height), func(i int) Text {
		return Join(left.Line(i).Left(column), right.Line(i))
	})
}
