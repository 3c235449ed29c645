package article

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// textFeatures are what the start and the end of a block's text are like.
type textFeatures struct {
	words                                    []uint32
	count, capitals, numbers, marks, topical uint32 // of the words, and the punctuation
	digest                                   uint32
	price                                    bool
	ending                                   uint8
}

const (
	sampledBytes = 300
	sampledWords = 32
	shortText    = 8 // words
)

// readWords describes a text. A number is the word "0", and a symbol such as "$" is a word.
func readWords(text []byte, words []uint32, topic map[uint32]bool) (f textFeatures) {
	for i := 0; i < len(text); {
		start := i
		for i < len(text) && isAlphanumeric(text[i]) {
			i++
		}
		if i == start {
			r, size := utf8.DecodeRune(text[i:])
			i += size
			f.price = f.price || r == '$' || r > 0x80 && unicode.Is(unicode.Sc, r)
			f.marks += when(r == ',' || r == '.' || r == '，' || r == '。', uint32(1))
			if r <= ' ' || r == ',' || r == '.' || r > 0x80 && unicode.IsLetter(r) {
				continue
			}
		}
		word := classifier.Word(text[start:i])
		if first := text[start]; isAlphanumeric(first) {
			f.count++
			f.capitals += when(first-'A' < 26, uint32(1))
			f.topical += when(i-start > 3 && topic[word], uint32(1))
			if first-'0' < 10 {
				f.numbers, word = f.numbers+1, classifier.Word([]byte("0000"[:min(i-start, 4)]))
			}
		}
		if len(words) < cap(words) {
			words = append(words, word)
		}
	}
	f.words = words
	return f
}

func (c *chooser) readTexts() []textFeatures {
	topic := map[uint32]bool{}
	for _, word := range readWords([]byte(c.bestTitle+" "+c.description), make([]uint32, 0, 2*sampledWords), nil).words {
		topic[word] = true
	}
	texts := make([]textFeatures, c.blocks.len)
	var text []byte
	var store []uint32 // each block's words are cut from it
	for i := uint32(0); i < c.blocks.len && c.proceedSlow(); i++ {
		start, end := c.start(i), c.blocks.at(i).end
		text = c.text.appendTo(text[:0], start, min(end, start+sampledBytes))
		if len(store) < sampledWords {
			store = make([]uint32, 32*sampledWords)
		}
		texts[i] = readWords(text, store[:0:min(sampledWords, len(text)/3+1)], topic)
		store = store[len(texts[i].words):]
		texts[i].digest = classifier.Word(text) + end - start
		text = c.text.appendTo(text[:0], max(start, end-min(end, 3)), end)
		texts[i].ending = ending(text)
	}
	return texts
}

// ending numbers the ways in which a text may end. The forms of an ellipsis share a number.
func ending(text []byte) uint8 {
	const lastEllipsis = 2
	for i, mark := range [...]string{"...", "…", "…]", "?", ":", "!", "."} {
		if bytes.HasSuffix(text, []byte(mark)) {
			return uint8(max(i, lastEllipsis))
		}
	}
	return 0
}
