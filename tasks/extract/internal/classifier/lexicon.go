package classifier

import "math"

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

// Word is the hash by which a word is known, in either case.
func Word(word []byte) uint32 {
	sum := uint32(2166136261)
	for _, c := range word {
		if c-'A' < 26 {
			c |= 0x20
		}
		sum = (sum ^ uint32(c)) * 16777619
	}
	return sum
}

func (b *Bag) key(word uint32) uint32 { return word + uint32(b.Source)*0x9E3779B9 }

// scale keeps a long bag from outweighing a short one.
func (b *Bag) scale() float32 { return float32(1 / math.Sqrt(float64(len(b.Words)+1))) }

// A lexicon has the weights of words, by key.
type lexicon map[uint32]float32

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
func (l lexicon) scores(p *Page, pace Pace) []wordScores {
	scores := make([]wordScores, len(p.Sizes))
	for i := 0; i < len(p.Bags) && pace(); i++ {
		bag := &p.Bags[i]
		var score float32
		for _, word := range bag.Words {
			score += l[bag.key(word)]
		}
		score *= bag.scale()
		for block := bag.First; block < bag.End && (block%64 != 0 || pace()); block++ {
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
