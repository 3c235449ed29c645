package classifier

import (
	"math"
	"math/rand/v2"
)

// A Genre is a type of page. It decides, for one, whether comments are main text.
type Genre uint8

// The genres.
const (
	Article Genre = iota
	Documentation
	Thread
	Product
	Listing
	Service
	genreCount
)

// Genres has a number for each genre.
type Genres [genreCount]float32

// A genreModel is a multinomial regression over the words of a whole page.
type genreModel struct {
	vocabulary
	weights []Genres
}

// chances returns the chance of each genre.
func (l genreModel) chances(p *Page) (chances Genres) {
	var total, known float32
	for _, word := range p.Words {
		if n, ok := l.number(word); ok {
			known++
			for genre, weight := range l.weights[n] {
				chances[genre] += weight
			}
		}
	}
	for genre, score := range chances {
		chances[genre] = float32(math.Exp(min(30, max(-30, float64(score)/math.Sqrt(float64(known+50))))))
		total += chances[genre]
	}
	for genre := range chances {
		chances[genre] /= total
	}
	return chances
}

// fitGenres fits by stochastic gradient descent.
func fitGenres(examples []*Example) genreModel {
	const epochs, rate = 12, 0.08
	l := genreModel{vocabulary: commonWords(examples, func(e *Example) []uint32 { return e.Words })}
	l.weights = make([]Genres, len(l.words))
	random := rand.New(rand.NewPCG(3, 3))
	for range epochs {
		for _, i := range random.Perm(len(examples)) {
			e := examples[i]
			errs := l.chances(e.Page)
			errs[e.Genre]--
			for _, word := range e.Words {
				if n, known := l.number(word); known {
					for genre, err := range errs {
						l.weights[n][genre] -= rate * err
					}
				}
			}
		}
	}
	return l
}
