package progress

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// maxSeries is how many earlier bars are remembered.
const maxSeries = 16

// A barSeries notices when a bar is like earlier ones, as those of files or
// epochs are, or begins below one that is full. Such a bar shows one of an unknown number of parts.
type barSeries struct {
	generation int
	earlier    []barKind
	repeatedAt time.Duration // when the present bar began, if it is a repeat; otherwise zero
}

// A barKind is a bar's title, without its digits, and its total.
type barKind struct {
	title string
	total float64
}

// see must be called each time that the bars have changed.
func (s *barSeries) see(g *barSet, now time.Duration) {
	if s.generation == g.generation {
		return
	}
	kind := barKind{strings.Join(strings.FieldsFunc(g.latest.title, unicode.IsDigit), ""), g.latest.total}
	sameTitle := 0
	for _, other := range s.earlier {
		if other.title == kind.title {
			sameTitle++
		}
	}
	if s.generation, s.repeatedAt = g.generation, 0; sameTitle > 1 || slices.Contains(s.earlier, kind) || g.latest.below && len(s.earlier) > 0 {
		s.repeatedAt = now
	}
	s.earlier = append(s.earlier[max(len(s.earlier)-maxSeries+1, 0):], kind)
}
