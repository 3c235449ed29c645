package article

import (
	"bytes"
	"math/bits"
)

// A fragmentSet finds up to 64 strings, each of three bytes or more, in one pass over a text.
type fragmentSet struct {
	count    int
	texts    [64]string
	meanings [64]meanings
	// starts has, for each of the first three places and each byte, a bit for each string that has that byte there.
	starts [3][256]uint64
}

func (s *fragmentSet) add(m meanings, texts ...string) {
	for _, text := range texts {
		s.texts[s.count], s.meanings[s.count] = text, m
		for place := range s.starts {
			s.starts[place][text[place]] |= 1 << s.count
		}
		s.count++
	}
}

// find returns the meanings of all the strings that text contains.
func (s *fragmentSet) find(text []byte) (found meanings) {
	for ; len(text) >= len(s.starts); text = text[1:] {
		for likely := s.starts[0][text[0]] & s.starts[1][text[1]] & s.starts[2][text[2]]; likely != 0; likely &= likely - 1 {
			i := bits.TrailingZeros64(likely)
			found |= when(bytes.HasPrefix(text, []byte(s.texts[i])), s.meanings[i])
		}
	}
	return found
}
