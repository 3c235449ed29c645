package article

import (
	_ "embed"
	"sync"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// weights are written by package fit.
//
//go:embed weights.bin
var weights []byte

var model = sync.OnceValue(func() *classifier.Model { return classifier.Decode(weights) })

const (
	// stride is how many blocks or boxes are visited between two calls of the Step.
	stride = 2048
	// mostClassified is the most blocks that the classifier is given, which bounds its memory.
	mostClassified = 20_000

	none = ^uint32(0)
)

// A chooser picks the main text's blocks from a page.
type chooser struct {
	*page
	bestTitle    string
	headline     uint32 // a block, or none
	repeatsTitle bool   // the headline is the title, and so need not be in the text
	anchor       uint32 // the headline, or else the block that best stands for it
	story        span   // the <article> that holds the headline and a text, or else the page
	leadEnd      uint32 // the end of a text that comes straight after the headline, or none
	best         uint32 // the box that is most like an article

	step              Step
	visits, untilStep int
	err               error // from step; once it is set, every loop ends at once
}

func newChooser(p *page, step Step) *chooser {
	c := &chooser{page: p, step: step}
	c.bestTitle = c.findHeadline()
	return c
}

// choose returns the span of the text, in which it has marked the blocks to drop.
func (c *chooser) choose(all bool) (span, error) {
	if all {
		return span{0, c.blocks.len}, c.err
	}
	c.followRules()
	switch keptByRules := c.kept(span{0, c.blocks.len}); {
	case c.isBook() && keptByRules > c.text.len-c.text.len/50: // there is nothing left to judge
	case !c.classifiable():
		if keptByRules < c.text.len/2 { // so large a page is a list or a thread, and most of it is main text
			c.keepAllButLandmarks()
		}
		c.keepHeadings(func(uint32) bool { return true })
	default:
		if s := c.measure(); c.err == nil {
			c.decide(s, model().Predict(&s.input, c.proceedSlow))
			s.rows.release()
		}
	}
	return c.keptSpan(), c.err
}

// followRules marks the blocks that are no part of the page's article, if it is one.
func (c *chooser) followRules() {
	c.findStory()
	c.findLeadEnd()
	c.best = c.findBestBox()
	chosen := c.prune(c.extend(c.best), c.best)
	for _, outside := range [...]span{{0, chosen.first}, {chosen.end, c.blocks.len}} {
		c.mark(outside, true)
	}
	if c.anchor == none {
		c.anchor = c.boxes.at(c.best).first
	}
}

func (c *chooser) keepAllButLandmarks() {
	for i := uint32(0); i < c.blocks.len && c.proceed(); i++ {
		b := c.blocks.at(i)
		b.drop = b.hints&(landmark|sidebar|advert) != 0 || b.within&inButton != 0 || b.drop && i <= c.headline && c.headline != none
	}
	c.dropBoxes(span{0, c.blocks.len}, func(b *box) bool { return b.hints&(landmark|sidebar|advert) != 0 && c.size(b.span) < c.text.len/2 })
}

func (c *chooser) mark(s span, drop bool) {
	for i := s.first; i < s.end && c.proceed(); i++ {
		c.blocks.at(i).drop = drop
	}
}

// keptSpan is the span of the blocks that are kept. If there are none, it keeps them all.
func (c *chooser) keptSpan() span {
	all := span{0, c.blocks.len}
	if kept := c.trim(all); kept.first < kept.end {
		return kept
	}
	c.mark(all, false)
	return all
}

// proceed is called for each visit to a block or a box, and says whether to make it.
func (c *chooser) proceed() bool {
	c.visits++
	if c.untilStep--; c.untilStep < 0 && c.err == nil {
		c.untilStep = stride
		const sweeps = 3
		c.err = c.step(min(1, float64(c.visits)/sweeps/float64(c.blocks.len+c.boxes.len)))
	}
	return c.err == nil
}

// proceedSlow is proceed for a visit that takes some microseconds.
func (c *chooser) proceedSlow() bool {
	c.untilStep -= stride / 64
	return c.proceed()
}
