package progress

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

const (
	// maxLine is the longest line that may show progress or values, in bytes: a full row of a bar's cells.
	maxLine = screen.Columns * len("█") * 2
	// maxFigures is how many of a line's figures are looked at.
	maxFigures = 12
)

// A reading is one figure of progress.
type reading struct {
	done, total float64
	label       string // the word before it
	step        string // the count as it was written; empty for a percentage
}

func (r reading) fraction() float64 { return r.done / r.total }
func (r reading) complete() bool    { return r.done == r.total }
func (r reading) isCount() bool     { return r.step != "" }

func (f figure) reading() reading {
	r := reading{done: f.done, total: f.total, label: f.label()}
	if !f.percent {
		r.step = strings.Join(strings.Fields(string(f.text)), " ")
	}
	return r
}

// readings are the progress that one line shows.
type readings struct {
	found bool
	// outer are the counts of the rounds that the line is part of, as in "Epoch 3/10: 42%|██".
	outer []reading
	inner reading
	// start is where inner is in the line. What comes before it is the title.
	start int
	// drawn says that there is a bar, though perhaps one with no total.
	drawn bool
}

// read finds the progress in a line.
func read(line []byte, inPlace bool) (shown readings) {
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
	shown.found, shown.inner, shown.start = true, chosen.reading(), len(chosen.before)
	// A count that agrees with a percentage is the more exact.
	if k := slices.IndexFunc(figures[i+1:], chosen.agrees); chosen.percent && k >= 0 {
		exact := figures[i+1+k].reading()
		shown.inner.done, shown.inner.total, shown.inner.step = exact.done, exact.total, exact.step
	}
	for _, f := range figures[:i] {
		if isOuter(f) && (isRound(f.label()) || f.total != shown.inner.total && (shown.inner.isCount() || !chosen.agrees(f))) {
			shown.outer = append(shown.outer, f.reading())
		}
	}
	return shown
}

func (f figure) agrees(count figure) bool {
	return !count.percent && math.Abs(f.fraction()-count.fraction()) <= 0.01
}

// figureOfBar returns the index of the figure that belongs to a drawn bar, or -1.
// The end of a title may touch the bar too, so the last that does is taken.
func figureOfBar(figures []figure, inPlace bool) int {
	if i := slices.IndexFunc(figures, figure.opensBar); i >= 0 && (inPlace || hasTiming(figures[i].after) || !isMeasure(figures[i].label())) {
		return i
	}
	chosen := -1
	for i, f := range figures {
		if f.besideBar() && !measures(f) && f.sequel() != "of" && (f.percent || chosen < 0 || !figures[chosen].percent) {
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
		case measures(f) || measured && label == "":
			measured = true
		case chosen < 0 || isInPhrase(figures[chosen]) && !figures[chosen].agrees(f):
			if f.percent && showsPercent(f, inPlace) || !f.percent && showsCount(f, inPlace) {
				chosen = i
			}
		case !isOuter(figures[chosen]) || f.percent && f.agrees(figures[chosen]):
			return chosen
		case !f.percent && isStep(label), isProgress(label), isRound(figures[chosen].label()) && continuesRound(f, figures[chosen]):
			chosen = i
		}
	}
	return chosen
}

// isInPhrase reports whether f is a percentage between other words, as in the title "Keep 5% only".
func isInPhrase(f figure) bool {
	sequel := f.sequel()
	return f.percent && sequel != "" && !isProgress(sequel) && !isProgress(f.label()) && sequel != "of" && sequel != "eta"
}

// continuesRound reports whether f comes straight after the count of a round, as in "Epoch 1/3 [20/100]".
func continuesRound(f, round figure) bool {
	between := f.before[len(round.before)+len(round.text):]
	return len(bytes.Trim(between, " :,-|[]()")) == 0
}

// isOuter reports whether f may count parts of the work that have progress of their own.
func isOuter(f figure) bool {
	label := f.label()
	return !f.percent && f.total > 1 && (isStep(label) || isActivity(label) && f.sequel() == "" || f.first() && (f.within("[", "]") || f.within("(", ")")))
}

// measures reports whether f is a share of something other than the work.
func measures(f figure) bool {
	label := f.label()
	assigned := bytes.HasSuffix(bytes.TrimRight(f.before, " "), []byte("=")) && !bytes.Contains(f.before, []byte("=="))
	return isMeasure(label) || isMeasure(f.sequel()) || assigned && !isStep(label) && !isProgress(label)
}

func showsPercent(f figure, inPlace bool) bool {
	label := f.label()
	return inPlace || f.first() && f.last() || f.within("[", "]") && (f.first() || f.last()) ||
		isProgress(label) || isProgress(f.sequel()) || isActivity(label) && f.last()
}

func showsCount(f figure, inPlace bool) bool {
	label := f.label()
	return f.total > 1 && (inPlace || f.within("[", "]") || f.within("(", ")") && f.first() ||
		isStep(label) || isProgress(label) || isProgress(f.sequel()) || isActivity(label))
}

// IsBar reports whether a line has a drawn bar.
func IsBar(line string) bool { return read([]byte(line), false).drawn }
