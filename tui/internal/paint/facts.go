package paint

// MaxLabelWidth is the most cells that a fact's label gets.
const MaxLabelWidth = 20

// A Fact is lines under a label. The zero Fact is a blank line.
type Fact struct {
	Label string
	Lines Block
}

// Facts draws labels in one column, and their lines in another.
func (t *Theme) Facts(facts ...Fact) Block {
	column := 0
	for _, f := range facts {
		column = max(column, t.LabelColumn(f.Label))
	}
	blocks := make([]Block, len(facts))
	for i, f := range facts {
		blocks[i] = Beside(Lines(t.Muted.Text(f.Label).Cut(MaxLabelWidth)), column, f.Lines)
	}
	return Stack(blocks...)
}

// LabelColumn is where the lines start after a label.
func (t *Theme) LabelColumn(label string) int {
	return min(t.Plain.Text(label).Width(), MaxLabelWidth) + 2
}

// InlineFacts draws the first line of each fact after its label, as many to a line as fit.
func (t *Theme) InlineFacts(width int, facts ...Fact) Block {
	const gap = 3
	var lines []Text
	for _, f := range facts {
		text := Join(t.Muted.Text(f.Label).Cut(MaxLabelWidth), Space(1), f.Lines.Line(0))
		if last := len(lines) - 1; last >= 0 && lines[last].width+gap+text.width <= width {
			lines[last] = Join(lines[last], Space(gap), text)
		} else {
			lines = append(lines, text)
		}
	}
	return Lines(lines...)
}
