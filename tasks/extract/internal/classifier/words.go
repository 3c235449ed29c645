package classifier

import (
	"math"
	"math/rand/v2"
)

// A Bag is words that bear on a run of blocks.
type Bag struct {
	Span
	Source Source
	Words  []uint32 // see Word
}

// A Source is where the words of a bag were found. A word has a weight for each.
type Source uint8

// The sources.
const (
	ElementNames Source = iota // the tag, class, id and role of an element around the blocks
	InlineNames                // those of the elements within a block
	ShortText
	LongText
	Heading // the heading above the blocks
	sourceCount
)

func (b *Bag) key(word uint32) uint32 { return word + uint32(b.Source)*0x9E3779B9 }

// scale keeps a long bag from outweighing a short one.
func (b *Bag) scale() float32 { return float32(1 / math.Sqrt(float64(len(b.Words)+1))) }

// A wordModel has the weights of words, by key.
type wordModel struct {
	vocabulary
	weights []float32
}

// wordScores are a block's sum for each source, their total, and then the
// lowest, the highest and the innermost of the elements' scores.
type wordScores [sourceCount + 4]float32

const (
	totalScore = sourceCount + iota
	lowestScore
	highestScore
	innermostScore
)

// scores takes time in the sum of the bags' spans, and needs inner elements before outer ones.
func (l wordModel) scores(p *Page, proceed Proceed) []wordScores {
	scores := make([]wordScores, len(p.Sizes))
	for i := 0; i < len(p.Bags) && proceed(); i++ {
		bag := &p.Bags[i]
		var score float32
		for _, word := range bag.Words {
			if n, known := l.number(bag.key(word)); known {
				score += l.weights[n]
			}
		}
		score *= bag.scale()
		for block := bag.First; block < bag.End && (block%64 != 0 || proceed()); block++ {
			s := &scores[block]
			if bag.Source == ElementNames {
				s[lowestScore], s[highestScore] = min(s[lowestScore], score), max(s[highestScore], score)
				if s[innermostScore] == 0 {
					s[innermostScore] = score
				}
			}
			s[bag.Source] += score
			s[totalScore] += score
		}
	}
	return scores
}

func (e *Example) keys() (keys []uint32) {
	for _, bag := range e.Bags {
		for _, word := range bag.Words {
			keys = append(keys, bag.key(word))
		}
	}
	return keys
}

// fitWords fits by AdaGrad, a page at a time.
func fitWords(examples []*Example) wordModel {
	const epochs, rate, damping = 3, 0.25, 0.003
	l := wordModel{vocabulary: commonWords(examples, (*Example).keys)}
	l.weights = make([]float32, len(l.words))
	squares := make([]float32, len(l.words))
	random := rand.New(rand.NewPCG(1, 1))
	for range epochs {
		for _, i := range random.Perm(len(examples)) {
			e := examples[i]
			errs := make([]float32, len(e.Labels)+1) // of the blocks before each
			for block, score := range l.scores(e.Page, always) {
				errs[block+1] = errs[block] + e.Weights[block]*(e.Labels[block]-logistic(score[totalScore]))
			}
			gradient := map[uint32]float32{}
			for _, bag := range e.Bags {
				slope := (errs[bag.End] - errs[bag.First]) * bag.scale()
				for _, word := range bag.Words {
					gradient[bag.key(word)] += slope
				}
			}
			for key, slope := range gradient {
				if n, known := l.number(key); known {
					squares[n] += slope * slope
					l.weights[n] += rate * slope / float32(math.Sqrt(float64(squares[n]+damping)))
				}
			}
		}
	}
	return l
}
