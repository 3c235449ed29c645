// Package classifier estimates, for each block of a page, the chance that it is
// part of the main text.
//
// It works in three stages. One logistic regression over words scores the names
// around a block and the text in it, and another tells the page's genre. A forest
// of boosted trees takes those scores and the block's features. A second forest
// takes all that again, with the first one's estimates for the blocks nearby and alike.
package classifier

import (
	"math"
	"slices"
)

// A Page is what is known of the blocks of a page. Each slice but Bags and Words has an entry for each block.
type Page struct {
	Sizes []float32 // of their text
	// Features are extended in place if they have capacity for AddedFeatures more.
	Features [][]float32
	// Scopes are the runs of blocks that each is part of, and Groups number the sets of blocks that are alike.
	Scopes [][ScopeCount]Span
	Groups [][GroupCount]uint32 // each is less than the number of blocks
	Bags   []Bag
	// Words tell the genre of the whole page. None is there twice.
	Words []uint32
	// Prior marks the blocks that a simpler method would keep.
	Prior []bool
}

// How many scopes and groups a block is in.
const (
	ScopeCount = 6
	GroupCount = 3
)

// A Span is the blocks from First up to End.
type Span struct{ First, End uint32 }

// A Proceed is called before each small piece of work, and says whether to go on.
// Once it has said no, results are meaningless.
type Proceed func() bool

// A Model is a fitted classifier.
type Model struct {
	words         wordModel
	genres        genreModel
	first, second forest
}

// A Prediction has the chance that each block is main text, and that the page is of each genre.
type Prediction struct {
	Blocks []float32
	Genres Genres
}

// Predict returns the prediction for a page.
func (m *Model) Predict(p *Page, proceed Proceed) Prediction {
	genres := m.genres.chances(p)
	rows := withWordScores(p, m.words, genres, proceed)
	addContext(p, rows, m.first.chances(rows, proceed), proceed)
	return Prediction{m.second.chances(rows, proceed), genres}
}

const contextCount = 24 + ScopeCount + GroupCount

// AddedFeatures is how many features the classifier adds to those of a block.
const AddedFeatures = len(wordScores{}) + len(Genres{}) + contextCount

// withWordScores returns the rows for the first forest, with room for the second's.
func withWordScores(p *Page, words wordModel, genres Genres, proceed Proceed) [][]float32 {
	scores := words.scores(p, proceed)
	rows := make([][]float32, len(scores))
	for i := 0; i < len(rows) && proceed(); i++ {
		rows[i] = append(append(slices.Grow(p.Features[i], AddedFeatures), scores[i][:]...), genres[:]...)
	}
	return rows
}

// addContext adds to each row the chances of its block and of the others.
func addContext(p *Page, rows [][]float32, chances []float32, proceed Proceed) {
	n := len(rows)
	size, kept := make([]float64, n+1), make([]float64, n+1) // of the blocks before each
	type mass struct{ size, kept float32 }
	groups := make([][GroupCount]mass, n)
	var prior mass
	for i, chance := range chances {
		if p.Prior[i] {
			prior = mass{prior.size + p.Sizes[i], prior.kept + p.Sizes[i]*chance}
		}
		size[i+1], kept[i+1] = size[i]+float64(p.Sizes[i]), kept[i]+float64(p.Sizes[i]*chance)
		for g, group := range p.Groups[i] {
			groups[group][g].size += p.Sizes[i]
			groups[group][g].kept += p.Sizes[i] * chance
		}
	}
	mean := func(first, end int) float32 {
		if first, end = max(first, 0), min(end, n); first >= end {
			return -1
		}
		return float32((kept[end] - kept[first]) / (size[end] - size[first]))
	}
	best, previous, next := slices.Max(chances), -1, 0 // the nearest likely blocks
	for i := 0; i < n && proceed(); i++ {
		for next <= i || next < n && chances[next] < 0.6 {
			next++
		}
		row := rows[i]
		row = append(row, chances[i], chances[i]/best,
			mean(i-1, i), mean(i+1, i+2), mean(i-2, i-1), mean(i+2, i+3), mean(i-4, i), mean(i+1, i+5), mean(i-15, i), mean(i+1, i+16),
			min(mean(i-4, i), mean(i+1, i+5)), mean(i-3, i+4), mean(0, n),
			prior.kept/(prior.size+1), prior.kept/float32(kept[n]), prior.kept/(prior.size+float32(kept[n])),
			float32(kept[n]), float32(kept[i]/kept[n]), float32(kept[i]), float32(kept[n]-kept[i+1]),
			distance(i-previous, previous >= 0), distance(next-i, next < n),
			distance(int(size[i]-size[previous+1]), previous >= 0), distance(int(size[next]-size[i+1]), next < n))
		for _, scope := range p.Scopes[i] {
			row = append(row, mean(int(scope.First), int(scope.End)))
		}
		for g, group := range p.Groups[i] {
			row = append(row, groups[group][g].kept/groups[group][g].size)
		}
		if rows[i] = row; chances[i] >= 0.6 {
			previous = i
		}
	}
}

func distance(d int, exists bool) float32 {
	if !exists {
		return math.MaxInt32
	}
	return float32(d)
}

func logistic(x float32) float32 { return float32(1 / (1 + math.Exp(-float64(x)))) }
