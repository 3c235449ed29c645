package article

import (
	"math"
	"math/bits"
	"slices"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// A decider turns the classifier's prediction into the blocks to drop. The
// classifier judges blocks one at a time, but a reader is misled by a text that
// lacks a paragraph, a thread that lacks a post, or a table that lacks a cell.
type decider struct {
	*chooser
	*measurements
	classifier.Prediction
	keptByRules float32 // the size of what the rules keep
	agreement   float32 // the mean chance of that
}

func (c *chooser) decide(measured *measurements, prediction classifier.Prediction) {
	s := decider{chooser: c, measurements: measured, Prediction: prediction}
	for i, chance := range prediction.Blocks {
		if size := s.input.Sizes[i]; s.input.Prior[i] {
			s.keptByRules, s.agreement = s.keptByRules+size, s.agreement+size*chance
		}
	}
	s.agreement /= s.keptByRules + 1

	chances := s.blendWithRules()
	least := threshold(s.input.Sizes, chances)
	for i, chance := range chances {
		c.blocks.at(uint32(i)).drop = chance < least
	}
	s.keepBody()
	s.keepEntries()
	s.keepPrice()
	s.dropNonContent()
	s.dropLandmarks()
	s.keepWholeFrames()
	if s.Genres[classifier.Thread] > 0.5 {
		s.keepAuthors()
	}
	s.keepInserts()
	s.trimTail()
	s.keepHeadings(func(i uint32) bool { return s.byText[i].first == i })
	if c.repeatsTitle && (!c.isBook() || c.kept(span{0, c.headline}) < 4*longParagraph) {
		c.blocks.at(c.headline).drop = true
	}
}

// proseChance is the chance that the page is one text.
func (s *decider) proseChance() float32 {
	return s.Genres[classifier.Article] + s.Genres[classifier.Documentation]
}

// newsScore weighs the signs that the page is a news story, from 0.2 to 1.5.
func (s *decider) newsScore() float32 {
	return 0.2 + 0.3*flag(s.linked.date+s.meta.date != "") + flag(slices.Contains(s.types, "newsarticle"))
}

// hintsAt are the hints of a block, and of the boxes around it that do not hold the article.
func (s *decider) hintsAt(i uint32) hints {
	return s.blocks.at(i).hints | s.nodes[s.holder[i]].nearHints
}

// blendWithRules returns the chances, moved toward what the rules say as far as the
// page is news and the two agree on its text. The rules are more exact at its edges.
func (s *decider) blendWithRules() []float32 {
	article := s.Genres[classifier.Article]
	weight := float64(s.newsScore() * article * article * article * max(0, min(1, 5*s.agreement-3)))
	up, down := float32(math.Exp(weight)), float32(math.Exp(-3*weight))
	chances := make([]float32, len(s.Blocks))
	for i, chance := range s.Blocks {
		odds := chance * down
		if s.input.Prior[i] {
			odds = chance * up
		}
		chances[i] = odds / (odds + 1 - chance)
	}
	return chances
}

// threshold is the chance above which keeping a block raises the expected F1. That chance is half of the best expected F1.
func threshold(sizes, chances []float32) (least float32) {
	const steps = 50
	var size, wanted [steps + 1]float32
	var allWanted, kept, found float32
	for i, chance := range chances {
		size[int(chance*steps)] += sizes[i]
		wanted[int(chance*steps)] += sizes[i] * chance
		allWanted += sizes[i] * chance
	}
	for step := steps; step >= 0; step-- {
		kept, found = kept+size[step], found+wanted[step]
		least = max(least, found/(kept+allWanted))
	}
	return least
}

// keepBody keeps all that the rules found in a book, or in an article's body of which most is kept.
func (s *decider) keepBody() {
	body := s.boxes.at(s.best).span
	if s.isBook() || s.proseChance() > 0.5 {
		body = span{0, s.blocks.len}
	}
	var keptByRules, agreed uint32
	for i := body.first; i < body.end && s.proceed(); i++ {
		size := when(s.input.Prior[i], s.size(span{i, i + 1}))
		keptByRules, agreed = keptByRules+size, agreed+when(!s.blocks.at(i).drop || !s.blocks.at(s.byText[i].first).drop, size)
	}
	if ratio(agreed, keptByRules) < 0.9-0.4*s.proseChance() && !s.isBook() {
		return
	}
	for i := body.first; i < body.end && s.proceed(); i++ {
		b := s.blocks.at(i)
		b.drop = b.drop && !s.input.Prior[i]
	}
}

// keepEntries keeps the same element in every post or entry, if it is kept in many of them.
func (s *decider) keepEntries() {
	s.keepAlike(s.byPath, func(i uint32) bool { return s.nodes[s.holder[i]].record != none && s.byText[i].first == i })
	s.keepAlike(s.byRole, func(i uint32) bool {
		inPost := s.Genres[classifier.Thread] > 0.3 || s.nodes[s.holder[i]].hinted[bits.TrailingZeros(uint(discussion))] >= 0
		return inPost && 2*s.byRole[i].prose > s.byRole[i].size
	})
}

// keepAuthors keeps the first name in each post that is kept.
func (s *decider) keepAuthors() {
	named := none
	for _, seen := range s.mentions {
		if seen.field != authorField || seen.block >= s.blocks.len || !s.proceed() {
			continue
		}
		post := s.nodes[s.holder[seen.block]].record
		if post == none || post == named || s.texts[seen.block].count > 2*shortText {
			continue
		}
		if rest := (span{seen.block, min(s.boxes.at(post).end, seen.block+4*longestGap)}); s.kept(rest) > 0 {
			s.blocks.at(seen.block).drop, named = false, post
		}
	}
}

// keepPrice keeps the price that stands by the name of a product.
func (s *decider) keepPrice() {
	reach := 4 + uint32(12*s.Genres[classifier.Product])
	for i := s.anchor + 1; i < min(s.anchor+reach, s.blocks.len); i++ {
		if b := s.blocks.at(i); s.texts[i].price && s.texts[i].numbers > 0 && s.texts[i].count <= shortText && b.linked == 0 && s.hintsAt(i)&nonContent&^header == 0 {
			b.drop = false
			return
		}
	}
}

func (s *decider) keepAlike(groups []*group, eligible func(block uint32) bool) {
	kept := make([]uint32, s.blocks.len)
	for i := uint32(0); i < s.blocks.len && s.proceed(); i++ {
		kept[groups[i].first] += when(!s.blocks.at(i).drop, s.size(span{i, i + 1}))
	}
	for i := uint32(0); i < s.blocks.len && s.proceed(); i++ {
		if b, g := s.blocks.at(i), groups[i]; ratio(kept[g.first], g.size) >= 0.4 && eligible(i) {
			b.drop = false
		}
	}
}

// trimTail drops the labels and links at the end of an article, if they are unlikely to be main text.
func (s *decider) trimTail() {
	if s.newsScore() < 0.5 || s.Genres[classifier.Article] < 0.8 || s.agreement < 0.85 || s.isBook() {
		return
	}
	text := s.trim(span{0, s.blocks.len})
	for i := text.end - 1; i > text.first && i < text.end && s.proceed(); i-- {
		b := s.blocks.at(i)
		if !b.drop && (s.Blocks[i] > 0.85 || b.isSentence && b.linked == 0 || b.kind == cell || b.kind == preformatted || b.kind == item && b.linked == 0) {
			return
		}
		b.drop = true
	}
}

// dropLandmarks drops navigation, footers, dialogs and sidebars, unless they are most of what is kept.
func (s *decider) dropLandmarks() {
	isApart := func(i uint32) bool {
		b := s.blocks.at(i)
		hints := b.hints | s.nodes[s.holder[i]].apartHints
		return hints&landmark != 0 && b.within&(inNavigation|inFooter|inPopup) != 0 || hints&sidebar != 0 && b.within&(inArticle|inMain) == 0
	}
	var apart, rest uint32
	for i := uint32(0); i < s.blocks.len && s.proceed(); i++ {
		if size := when(!s.blocks.at(i).drop, s.size(span{i, i + 1})); isApart(i) {
			apart += size
		} else {
			rest += size
		}
	}
	for i := uint32(0); i < s.blocks.len && apart < 2*rest && s.proceed(); i++ {
		s.blocks.at(i).drop = s.blocks.at(i).drop || isApart(i)
	}
}

// dropNonContent drops what the classifier has added to an article, if the page plainly marks it as something else.
func (s *decider) dropNonContent() {
	article := s.proseChance() > 0.6 && s.agreement > 0.85 && s.keptByRules > 2*longParagraph
	body := s.boxes.at(s.best).span
	for i := uint32(0); i < s.blocks.len && s.proceed(); i++ {
		b, hints, size := s.blocks.at(i), s.hintsAt(i), s.size(span{i, i + 1})
		switch {
		case b.drop || s.input.Prior[i]:
		case s.isAdvertLabel(i), hints&discussion != 0 && !s.story.holds(i) && s.proseChance() > 0.5 && s.agreement > 0.5:
			b.drop = true
		case article:
			hinted := hints&(discussion|landmark) != 0 || hints&caption != 0 && size < longParagraph ||
				hints&boilerplate != 0 && size < longLine && body.holds(i) && s.nodes[s.holder[i]].alikeSiblings < 2
			leadsAway := !s.story.holds(i) || s.isCallToAction(i) || b.linkOnly && b.kind <= paragraph
			unlikely := s.Blocks[i] < 0.5 && s.newsScore() >= 0.5 && (b.linked > 0 || s.isLabel(i))
			b.drop = hinted || leadsAway || unlikely
		}
	}
}
