package paint

import (
	"strings"

	"charm.land/bubbles/v2/progress"
)

// A BarState chooses a bar's colours.
type BarState int

// The states of a bar.
const (
	BarRunning BarState = iota
	BarPaused
	BarStopped
)

// maxBars bounds the cache of bars, which grows with each new window width.
const maxBars = 1024

type barKey struct {
	halves, width int
	barState      BarState
}

// Bar is a progress bar in steps of half a cell. It is empty only at 0 and full
// only at 1. Blending its colours is slow, so each bar is drawn once and kept.
func (t *Theme) Bar(fraction float64, width int, barState BarState) Text {
	if width <= 0 {
		return Text{}
	}
	key := barKey{min(max(int(fraction*float64(2*width)), 0), 2*width), width, barState}
	if fraction > 0 {
		key.halves = max(key.halves, 1)
	}
	if bar, drawn := t.bars[key]; drawn {
		return bar
	}
	model := progress.New(progress.WithWidth(width), progress.WithoutPercentage(),
		progress.WithColors(t.barColours[barState]...), progress.WithFillCharacters('━', '─'))
	model.EmptyColor = t.track
	styled := model.ViewAs(float64((key.halves+1)/2) / float64(width))
	if key.halves%2 == 1 {
		last := strings.LastIndex(styled, "━")
		styled = styled[:last] + "╸" + styled[last+len("━"):]
	}
	if len(t.bars) >= maxBars {
		clear(t.bars)
	}
	t.bars[key] = Text{styled: styled, width: width}
	return t.bars[key]
}
