package shapes

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomWalker returns a walker two cells short of the given size, at the end of
// a random way down the tree. Early children keep many cells untried.
func randomWalker(random *rand.Rand, kind Kind, cells int) *Walker {
	w, _ := NewWalker(kind, cells, nil)
	for eager := random.IntN(8); w.depth < cells-2; {
		at := &w.levels[w.depth]
		untried := at.end - at.chosen - 1
		if untried == 0 {
			return randomWalker(random, kind, cells)
		}
		child := random.IntN(untried) >> eager
		if eager == 0 {
			child = untried - 1 - child/2 // late ones reach far
		}
		w.descend(at.chosen + 1 + child)
	}
	return w
}

func TestVectorRoutinesAgreeWithTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	got, want := make([]pair, 4096), make([]pair, 4096)
	gotText, wantText := make([]byte, 1<<20), make([]byte, 1<<20)
	for range 20000 {
		w := randomWalker(random, Kind(random.IntN(3)), 2+random.IntN(MaxCells-1))
		at := &w.levels[w.depth]
		got, want := got[:selectPairs(w, at, got)], want[:selectPairsGo(w, at, want)]
		if !slices.Equal(got, want) {
			t.Fatalf("%v at %v:\n got %v\nwant %v", w.kind, w.Path(), got, want)
		}
		gotText, wantText := gotText[:writeLines(w, at, got, gotText)], wantText[:writeLinesGo(w, at, got, wantText)]
		if !slices.Equal(gotText, wantText) {
			t.Fatalf("at %v:\n got %s\nwant %s", w.Path(), gotText, wantText)
		}
	}
}

// The straight shapes reach the edges of the board.
func TestTheLongestShapesFitOnTheBoard(t *testing.T) {
	for _, step := range []cell{1, 64} {
		w, _ := NewWalker(Fixed, MaxCells, []int{0})
		for c := root + step; w.depth < MaxCells-2; c += step {
			w.descend(slices.Index(w.queue[:], c))
		}
		want := strings.Repeat("#", MaxCells)
		if step == 64 {
			want = strings.Repeat("#/", MaxCells-1) + "#"
		}
		if lines := strings.Fields(string(w.appendGrandchildren(nil))); !slices.Contains(lines, want) {
			t.Errorf("%s is not among %v", want, lines)
		}
	}
}
