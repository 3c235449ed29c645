package classifier

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// Encode returns a model in 32-bit little-endian words: the number of words and
// each key and weight, the same for the genres, then for each forest the number of trees and each tree.
func (m *Model) Encode() (data []byte) {
	put := func(word uint32) { data = binary.LittleEndian.AppendUint32(data, word) }
	put(uint32(len(m.lexicon)))
	for _, key := range slices.Sorted(maps.Keys(m.lexicon)) {
		put(key)
		put(math.Float32bits(m.lexicon[key]))
	}
	put(uint32(len(m.genres)))
	for _, key := range slices.Sorted(maps.Keys(m.genres)) {
		put(key)
		for _, weight := range m.genres[key] {
			put(math.Float32bits(weight))
		}
	}
	for _, f := range []forest{m.first, m.second} {
		put(uint32(len(f)))
		for _, t := range f {
			data = append(data, t.features[:]...)
			for i := range leafCount {
				put(math.Float32bits(t.thresholds[i]))
				put(math.Float32bits(t.leaves[i]))
			}
		}
	}
	return data
}

// Decode is the reverse of Encode. It panics on anything else.
func Decode(data []byte) *Model {
	take := func() uint32 {
		word := binary.LittleEndian.Uint32(data)
		data = data[4:]
		return word
	}
	words := take()
	m := &Model{lexicon: make(lexicon, words)}
	for range words {
		key := take()
		m.lexicon[key] = math.Float32frombits(take())
	}
	words = take()
	m.genres = make(genreLexicon, words)
	for range words {
		key, weights := take(), Genres{}
		for genre := range weights {
			weights[genre] = math.Float32frombits(take())
		}
		m.genres[key] = weights
	}
	for _, f := range []*forest{&m.first, &m.second} {
		*f = make(forest, take())
		for i := range *f {
			t := &(*f)[i]
			data = data[copy(t.features[:], data):]
			for j := range leafCount {
				t.thresholds[j] = math.Float32frombits(take())
				t.leaves[j] = math.Float32frombits(take())
			}
		}
	}
	return m
}
