package classifier

import "slices"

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

// A vocabulary numbers words. A map would take longer to build than a page takes to read.
type vocabulary struct {
	words  []uint32 // in order
	starts []uint32 // by bucket, the first of its words
}

const bucketBits = 14

func bucket(word uint32) uint32 { return word >> (32 - bucketBits) }

// newVocabulary needs words to be sorted.
func newVocabulary(words []uint32) vocabulary {
	v := vocabulary{words, make([]uint32, 1<<bucketBits+1)}
	for _, word := range words {
		v.starts[bucket(word)+1]++
	}
	for i := range 1 << bucketBits {
		v.starts[i+1] += v.starts[i]
	}
	return v
}

func (v *vocabulary) number(word uint32) (n int, known bool) {
	first := v.starts[bucket(word)]
	n = slices.Index(v.words[first:v.starts[bucket(word)+1]], word)
	return int(first) + n, n >= 0
}

// fewestSites is on how many sites a word must be found to get a weight, so that none stands for a site.
const fewestSites = 8

// commonWords returns the vocabulary of the words that many sites use.
func commonWords(examples []*Example, wordsOf func(*Example) []uint32) vocabulary {
	type use struct {
		word uint32
		site string
	}
	var common []uint32
	seen, sites := map[use]bool{}, map[uint32]int{}
	for _, e := range examples {
		for _, word := range wordsOf(e) {
			if u := (use{word, e.Site}); sites[word] < fewestSites && !seen[u] {
				seen[u] = true
				if sites[word]++; sites[word] == fewestSites {
					common = append(common, word)
				}
			}
		}
	}
	slices.Sort(common)
	return newVocabulary(common)
}
