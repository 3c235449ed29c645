package progress

import (
	"fmt"
	"slices"
	"strings"
)

func (s *barSet) sideBySide() bool {
	return s.topRestarted && s.stacked || s.interleaved && (!s.stacked || !s.lowerRestarted)
}

// status is the progress of all the bars. There must be one.
func (s *barSet) status() status {
	whole := slices.IndexFunc(s.list, func(b *bar) bool { return isWhole(b.title) && !b.gone })
	epochs := slices.IndexFunc(s.list, func(b *bar) bool { return isEpochs(b.title) && !b.gone })
	switch {
	case whole >= 0:
		return s.list[whole].status()
	case s.stacked && epochs > 0:
		return s.statusFromBelow(s.list[epochs])
	case s.sideBySide():
		return s.sum()
	case !s.stacked:
		return s.latest.status()
	}
	outer := s.list[0]
	s.innerFraction = max(s.innerFraction, nested(s.list[1:]))
	// The size of a step is unknown until a bar that shows only a percentage has taken one.
	unsized := !outer.isCount() && outer.stepSize == 0 && outer.done == 0 && s.innerFraction > 0
	return status{known: !unsized, fraction: outer.fractionWith(s.innerFraction), step: outer.step}
}

// statusFromBelow is the progress of an outer bar that is drawn below its inner one.
func (s *barSet) statusFromBelow(outer *bar) status {
	result := outer.status()
	if i := slices.IndexFunc(s.list, func(b *bar) bool { return b.row < outer.row && !b.gone }); i >= 0 && !s.list[i].ofEarlierStep {
		result.fraction = outer.fractionWith(s.list[i].fraction())
	}
	return result
}

func (b *bar) status() status { return status{known: true, fraction: b.fraction(), step: b.step} }

// fractionWith is b's fraction, given that of its present step.
func (b *bar) fractionWith(inner float64) float64 {
	return min((b.done+inner*max(b.stepSize, 1))/b.total, 1)
}

// nested is the fraction of the first bar that is current, counting those inside it.
func nested(list []*bar) float64 {
	for i, b := range list {
		if !b.ofEarlierStep && !b.gone {
			return b.fractionWith(nested(list[i+1:]))
		}
	}
	return 0
}

// sum adds up the bars: by their counts if all have one, and otherwise as equals.
func (s *barSet) sum() status {
	var done, total, fractions, n float64
	counted, whole := true, true
	for _, b := range s.list {
		if !s.stacked && b.done == 0 && b.title == "" && b != s.latest { // it was given a title later
			continue
		}
		reached := b.done
		if b.gone {
			reached = b.total
		}
		done, total, fractions, n = done+reached, total+b.total, fractions+reached/b.total, n+1
		counted, whole = counted && b.isCount(), whole && b.isCount() && strings.Trim(b.step, "0123456789") == "/"
	}
	result := status{known: true, fraction: fractions / n}
	if counted {
		result.fraction = done / total
	}
	if whole {
		result.step = fmt.Sprintf("%.0f/%.0f", done, total)
	}
	return result
}
