package progress

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

const (
	// maxLine is the longest line that may show progress or values, in bytes: a full row of a bar's cells.
	maxLine = screen.Columns * len("█") * 2
	// maxFigures is how many of a line's figures are looked at.
	maxFigures = 12
	// unitError covers the rounding of a figure with a unit, and the difference between 1,000 and 1,024.
	unitError = 0.035
)

// A lineProgress is the progress that one line shows.
type lineProgress struct {
	found bool
	// outer are the counts of the rounds that the line is part of, as in "Epoch 3/10: 42%|██".
	outer []ratio
	inner ratio
	// start is where inner is in the line. What comes before it is the title.
	start int
	// drawn says that there is a bar, though perhaps one with no total.
	drawn bool
	// tentative says that inner may be a remark, such as "Dropping 20%", unless it is seen to rise.
	tentative bool
}

// parseLine finds the progress in a line.
func parseLine(line []byte, inPlace bool) (shown lineProgress) {
	if percent, is := curlMeter(line, inPlace); is {
		return lineProgress{found: true, drawn: true, inner: ratio{done: percent, total: 100}}
	}
	if bytes.IndexByte(line, '%') < 0 && bytes.IndexByte(line, '/') < 0 && !bytes.Contains(line, []byte(" of ")) {
		return shown
	}
	var room [maxFigures]figure
	figures := room[:0]
	for f, end, ok := nextFigure(line, 0); ok && len(figures) < maxFigures; f, end, ok = nextFigure(line, end) {
		figures = append(figures, f)
	}

	i := figureOfBar(figures, inPlace)
	if shown.drawn = i >= 0 || hasTiming(line); !shown.drawn {
		i = figureOfText(figures, inPlace)
	} else if i < 0 { // of a bar with no total, only the rounds in its title tell anything
		i = slices.IndexFunc(figures, func(f figure) bool { return !f.percent && isRound(f.label()) && hasTiming(f.after) })
	}
	if i < 0 {
		return shown
	}

	chosen := figures[i]
	shown.found, shown.inner, shown.start = true, chosen.ratio(), len(chosen.before)
	shown.tentative = !shown.drawn && chosen.percent && mayBeRemark(chosen, inPlace)
	// A count that agrees with a percentage is the more exact.
	if k := slices.IndexFunc(figures[i+1:], chosen.agrees); chosen.percent && k >= 0 {
		exact := figures[i+1+k].ratio()
		shown.inner.done, shown.inner.total, shown.inner.step = exact.done, exact.total, exact.step
	}
	if epoch, _, _, found := findBareEpoch(line[:shown.start]); found && !isRound(chosen.label()) {
		shown.outer = append(shown.outer, bareEpoch(epoch))
	} else if found && !chosen.percent {
		shown.inner.label, shown.outer = "", append(shown.outer, bareEpoch(epoch))
	}
	for _, f := range figures[:i] {
		if isOuter(f) && (isRound(f.label()) || f.total != shown.inner.total && (shown.inner.isCount() || !chosen.agrees(f))) {
			outer := f.ratio()
			outer.label = cmp.Or(outer.label, "outer") // or it could be taken for an inner count that has no label
			shown.outer = append(shown.outer, outer)
		}
	}
	return shown
}

func (f figure) agrees(count figure) bool {
	tolerance := 0.01
	if bytes.ContainsAny(count.text, "kKMGT") {
		tolerance += unitError * f.fraction()
	}
	return !count.percent && math.Abs(f.fraction()-count.fraction()) <= tolerance
}

// figureOfBar returns the index of the figure that belongs to a drawn bar, or -1.
// The end of a title may touch the bar too, so the last that does is taken.
func figureOfBar(figures []figure, inPlace bool) int {
	for i, f := range slices.Backward(figures) {
		if f.opensBar() && hasTiming(f.after) {
			return i
		}
	}
	if i := slices.IndexFunc(figures, figure.opensBar); i >= 0 && (inPlace || !isMeasure(figures[i].label())) {
		return i
	}
	if i := slices.IndexFunc(figures, figure.precedesTiming); i >= 0 {
		return i
	}
	chosen := -1
	for i, f := range figures {
		if f.besideBar() && !isMeasurement(f) && f.nextWord() != "of" && (f.percent || chosen < 0 || !figures[chosen].percent) {
			chosen = i
		}
	}
	return chosen
}

// figureOfText returns the index of the innermost figure of progress in a line with no bar, or -1.
func figureOfText(figures []figure, inPlace bool) int {
	chosen := -1
	measured := false // the figure before was a measurement, which this one may restate
	for i, f := range figures {
		switch label := f.label(); {
		case isMeasurement(f) || measured && label == "":
			measured = true
		case chosen < 0 || isInPhrase(figures[chosen]) && !figures[chosen].agrees(f):
			if f.percent && showsPercent(f, inPlace) || !f.percent && showsCount(f, inPlace) {
				chosen = i
			}
		case !isOuter(figures[chosen]) || f.percent && f.agrees(figures[chosen]):
			return chosen
		case !f.percent && isStep(label), isProgress(label),
			(isRound(figures[chosen].label()) || figures[chosen].within("[", "]") && f.within("[", "]")) && continuesRound(f, figures[chosen]):
			chosen = i
		}
	}
	return chosen
}

// isInPhrase reports whether f is a percentage between other words, as in the title "Keep 5% only".
func isInPhrase(f figure) bool {
	next := f.nextWord()
	return f.percent && next != "" && !isProgress(next) && !isProgress(f.label()) && next != "of" && next != "eta"
}

// mayBeRemark reports whether a percentage has only the weakest signs of being progress.
func mayBeRemark(f figure, inPlace bool) bool {
	label := f.label()
	if inPlace {
		return label != "" && !isProgress(label) && f.nextWord() == "of" || isInPhrase(f) && label != ""
	}
	return isActivity(label) && bytes.HasSuffix(f.before, []byte("ing ")) && !isProgress(f.nextWord())
}

// continuesRound reports whether f comes straight after the count of a round, as in "Epoch 1/3 [20/100]".
func continuesRound(f, round figure) bool {
	between := f.before[len(round.before)+len(round.text):]
	return len(bytes.Trim(between, " :,-|[]()")) == 0
}

// isOuter reports whether f may count parts of the work that have progress of their own.
func isOuter(f figure) bool {
	label := f.label()
	isColumn := bytes.HasPrefix(f.after, []byte("  ")) && bytes.HasPrefix(f.before, []byte(" ")) // as YOLO's epoch is
	return !f.percent && f.total > 1 && (isStep(label) || isActivity(label) && f.nextWord() == "" ||
		f.first() && (f.within("[", "]") || f.within("(", ")") || isColumn))
}

// isMeasurement reports whether f is a share of something other than the work.
func isMeasurement(f figure) bool {
	label := f.label()
	assigned := bytes.HasSuffix(bytes.TrimRight(f.before, " "), []byte("=")) && !bytes.Contains(f.before, []byte("=="))
	return isMeasure(label) || isMeasure(f.nextWord()) || f.isCompressionRatio() || f.inCell() || assigned && !isStep(label) && !isProgress(label)
}

func showsPercent(f figure, inPlace bool) bool {
	label := f.label()
	return inPlace || f.first() && f.last() || f.within("[", "]") && (f.first() || f.last()) ||
		isProgress(label) || isProgress(f.nextWord()) || isActivity(label) && f.last()
}

func showsCount(f figure, inPlace bool) bool {
	label := f.label()
	return f.total > 1 && (inPlace || f.within("[", "]") || f.within("(", ")") && f.first() ||
		isStep(label) || isProgress(label) || isProgress(f.nextWord()) || isActivity(label))
}

// IsBar reports whether a line has a drawn bar.
func IsBar(line string) bool { return parseLine([]byte(line), false).drawn }
