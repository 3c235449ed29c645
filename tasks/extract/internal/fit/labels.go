package main

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' })
}

func count(words []string) map[string]int {
	counts := map[string]int{}
	for _, word := range words {
		counts[word]++
	}
	return counts
}

// f1 compares two bags of words.
func f1(want, got []string) float64 {
	left, hits := count(want), 0
	for _, word := range got {
		if left[word]--; left[word] >= 0 {
			hits++
		}
	}
	return 2 * float64(hits) / float64(max(1, len(want)+len(got)))
}

// A phrase is up to four words in a row.
type phrase [4]string

func phraseOf(words []string) (p phrase) {
	copy(p[:], words)
	return p
}

// label returns the share of each block that is in the expected text, and what
// it weighs in the page's F1. Each expected word is given to one block, the
// surest first, so a text that the page repeats counts once.
func label(texts []string, expected string) (labels, weights []float32) {
	want := words(expected)
	blocks := make([][]string, len(texts))
	for i, text := range texts {
		blocks[i] = words(text)
	}
	matched, confidence := match(blocks, want)
	order := make([]int, len(blocks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(confidence[b], confidence[a]) })

	labels, weights = make([]float32, len(blocks)), make([]float32, len(blocks))
	left, found := count(want), 0
	for _, i := range order {
		var taken []string
		for _, word := range matched[i] {
			if left[word] > 0 {
				left[word]--
				taken = append(taken, word)
			}
		}
		if 3*len(taken) < len(blocks[i]) { // they match by chance
			for _, word := range taken {
				left[word]++
			}
			continue
		}
		labels[i], found = float32(len(taken))/float32(max(1, len(blocks[i]))), found+len(taken)
	}
	// A page counts for less if its expected text is not to be found in it.
	weight := float32(found) / float32(max(1, len(want)))
	for i, block := range blocks {
		if len(block) > 0 {
			weights[i] = weight * weight * min(0.3, float32(max(len(block), len(texts[i])/12)+1)/float32(max(len(want), len(expected)/12)+100))
		}
	}
	return labels, weights
}

// ignoreOmissions gives no weight to a block that is left out though many like
// it are in. Some expected texts stop after a few posts or entries, and that is not to be learnt.
func ignoreOmissions(e *classifier.Example) {
	const path, text = 0, 2 // the groups
	in, last := map[uint32]int{}, 0
	for i, label := range e.Labels {
		if label > 0.5 {
			in[e.Groups[i][path]]++
			last = i
		}
	}
	for i, label := range e.Labels {
		alike, repeated := in[e.Groups[i][path]], e.Groups[i][text] != uint32(i)
		pastEnd := i > last && alike >= 10 && e.Groups[i][path] == e.Groups[last][path] && e.Sizes[i] > 60
		if label < 0.5 && !repeated && (pastEnd || alike >= 3 && e.Genre == classifier.Thread) {
			e.Weights[i] = 0
		}
	}
}

// match returns the words of each block that are in a phrase of the expected text, and how sure that makes the block.
func match(blocks [][]string, want []string) (matched [][]string, confidence []float32) {
	phrases := map[phrase]bool{}
	for i := range want {
		for n := 1; n <= len(phrase{}) && i+n <= len(want); n++ {
			phrases[phraseOf(want[i:i+n])] = true
		}
	}
	all := slices.Concat(blocks...)
	inPhrase := make([]bool, len(all))
	for i := 0; i+len(phrase{}) <= len(all); i++ {
		if phrases[phraseOf(all[i:])] {
			copy(inPhrase[i:], []bool{true, true, true, true})
		}
	}
	share := func(first, end int) float32 {
		first, end = max(first, 0), min(end, len(all))
		var n float32
		for _, in := range inPhrase[first:end] {
			if in {
				n++
			}
		}
		return n / float32(max(1, end-first))
	}
	matched, confidence = make([][]string, len(blocks)), make([]float32, len(blocks))
	start := 0
	for i, block := range blocks {
		end := start + len(block)
		whole := len(block) < len(phrase{}) && phrases[phraseOf(block)]
		for j, word := range block {
			if inPhrase[start+j] || whole && share(start-20, end+20) > 0.2 {
				matched[i] = append(matched[i], word)
			}
		}
		confidence[i] = share(start, end) + share(start-10, end+10) + share(start-60, end+60)
		start = end
	}
	return matched, confidence
}
