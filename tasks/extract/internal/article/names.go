package article

import (
	"slices"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// A nameRecorder collects, for the classifier, the words in the tags, classes,
// ids and roles around each block. It stops at the size that the classifier does.
type nameRecorder struct {
	words   []uint32 // the words of the open elements
	phrases []uint32 // those of the inline elements in the block that is being written
}

// elementNames are an element's words in nameRecorder.words. Those of its id come last.
type elementNames struct{ start, id int32 }

const mostNameWords = 32

func (p *page) classifiable() bool { return p.blocks.len < mostClassified }

func (n *nameRecorder) open(p *page, e *element, r *attributeReader, a *attributes) {
	e.names.start = int32(len(n.words))
	if !p.classifiable() || e.skipped != 0 {
		e.names.id = e.names.start
		return
	}
	n.words = append(append(append(n.words, e.tag.word), a.words...), r.roleWords...)
	e.names.id = int32(len(n.words))
	n.words = append(n.words, r.idWords...)
}

// close files the words of an element, with or without those of its id.
func (n *nameRecorder) close(p *page, e *element, withID bool) {
	words := n.words[e.names.start:]
	if n.words = n.words[:e.names.start]; !withID {
		words = words[:e.names.id-e.names.start]
	}
	bareDiv := len(words) == 1 && e.tag.name == "div"
	if e.first < e.end && len(words) > 0 && !bareDiv && p.names.len < 8*mostClassified {
		p.addNames(e.span, words, false)
	}
}

func (n *nameRecorder) phrase(p *page, t *tag, r *attributeReader, a *attributes) {
	if len(n.phrases) < mostNameWords && p.classifiable() {
		n.phrases = append(append(append(n.phrases, t.word), a.words...), r.roleWords...)
	}
}

// endBlock files the words of the inline elements in the last block, if it has just been written.
func (n *nameRecorder) endBlock(p *page, written bool) {
	if written && len(n.phrases) > 0 {
		p.addNames(span{p.blocks.len - 1, p.blocks.len}, n.phrases, true)
	}
	n.phrases = n.phrases[:0]
}

// page files the classes of <html> and <body>, which often name the type of the page.
func (n *nameRecorder) page(p *page, words []uint32) {
	if len(p.rootWords) < 2*mostNameWords {
		p.rootWords = append(p.rootWords, words...)
	}
}

// A nameWords is the words of one element, or of the inline elements in one block.
type nameWords struct {
	span
	words  []uint32
	inline bool
}

func (p *page) addNames(s span, words []uint32, inline bool) {
	if len(words) > cap(p.wordStore)-len(p.wordStore) {
		p.wordStore = make([]uint32, 0, max(len(words), 2048))
	}
	start := len(p.wordStore)
	p.wordStore = append(p.wordStore, words...)
	p.names.add(nameWords{s, p.wordStore[start:], inline})
}

// appendNameWords appends the hashes of the words in such names as "post-footer shareBar".
func appendNameWords(words []uint32, names []byte) []uint32 {
	var previous uint32
	var previousEnd int
	for start, end := nextWord(names, 0); start < end && len(words) < mostNameWords; start, end = nextWord(names, end) {
		word := classifier.Word(names[start:end])
		if end-start > 1 && !slices.Contains(words, word) {
			words = append(words, word)
		}
		// Two words of one name, as in "post-content", say more than each.
		if previous != 0 && start-previousEnd <= 2 && names[start-1] != ' ' && end-start > 1 {
			words = append(words, previous*31+word)
		}
		previous, previousEnd = word, end
	}
	return words
}

// nextWord finds the next word of a name, from an offset on. A capital begins one.
func nextWord(name []byte, from int) (start, end int) {
	for start = from; start < len(name) && !isLetter(name[start]); {
		start++
	}
	for end = min(start+1, len(name)); end < len(name) && isLetter(name[end]) && (name[end] >= 'a' || name[end-1] < 'a'); {
		end++
	}
	return start, end
}

// hashLetters is a hash of the ASCII letters of text, in either case.
func hashLetters(text []byte) (sum uint32) {
	for _, c := range text {
		if isLetter(c) {
			sum = (sum ^ uint32(c|0x20)) * 16777619
		}
	}
	return sum
}
