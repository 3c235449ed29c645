package paint

// A Grid is a layout for a list of numbers: equal cells, in lines of even length.
type Grid struct {
	Lines     int
	across    int
	fitting   int // the most that a line could hold
	itemWidth int
}

// GridFor lays out items, which are ASCII, in as few lines of that width as it can.
func GridFor(items []string, width int) (g Grid) {
	for _, item := range items {
		g.itemWidth = max(g.itemWidth, len(item))
	}
	g.fitting = max((width+columnGap)/(g.itemWidth+columnGap), 1)
	g.Lines = (len(items) + g.fitting - 1) / g.fitting
	g.across = (len(items) + g.Lines - 1) / max(g.Lines, 1)
	return g
}

// OneLine is the grid cut down to one full line.
func (g Grid) OneLine() Grid {
	g.Lines, g.across = 1, g.fitting
	return g
}

// Draw draws the latest items that fit, the last one in lastStyle.
func (g Grid) Draw(items []string, style, lastStyle Style) Block {
	items = items[len(items)-min(len(items), g.Lines*g.across):]
	return Lazy(g.Lines, func(line int) Text {
		var cells []Text
		for i := line * g.across; i < min((line+1)*g.across, len(items)); i++ {
			text := style.Text(items[i])
			if i == len(items)-1 {
				text = lastStyle.Text(items[i])
			}
			cells = append(cells, text.Right(max(g.itemWidth, text.width)))
		}
		return JoinWith(Space(columnGap), cells...)
	})
}
