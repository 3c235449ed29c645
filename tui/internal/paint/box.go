package paint

// The cells that a box's border and padding take.
const (
	BoxColumns = 4
	BoxLines   = 2
)

// A Box is a rounded border with labels in it.
type Box struct {
	Border              Style
	Title, Corner, Foot Text // top left, top right, bottom right
}

// Around draws the box around content, width cells wide.
func (box Box) Around(content Block, width int) Block {
	left, right := box.Border.Glyphs("│ ", 2), box.Border.Glyphs(" │", 2)
	return Stack(
		Lines(box.edge("╭─", box.Title, box.Corner, "─╮", width)),
		content.Map(func(line Text) Text {
			line = line.Cut(width - BoxColumns)
			return Join(left, line, Space(width-BoxColumns-line.width), right)
		}),
		Lines(box.edge("╰─", Text{}, box.Foot, "─╯", width)),
	)
}

func (box Box) edge(start string, left, right Text, end string, width int) Text {
	label := func(text Text, room int) Text {
		if text = text.Cut(room - 2); text.width == 0 {
			return Text{}
		}
		return Join(Space(1), text, Space(1))
	}
	room := width - BoxColumns
	right = label(right, max(room/2, room-left.width))
	left = label(left, room-right.width)
	return Join(box.Border.Glyphs(start, 2), left, box.Border.Repeat("─", room-left.width-right.width),
		right, box.Border.Glyphs(end, 2))
}
