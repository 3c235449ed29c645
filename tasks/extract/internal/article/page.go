package article

// A page is all the text of a document, in flat arrays.
type page struct {
	text   chunkedBytes
	blocks chunkedList[block]
	// boxes are in the order that they closed, so each follows those inside it,
	// and the last is the whole page.
	boxes chunkedList[box]

	frames    chunkedList[frame]
	footers   chunkedList[earlyFooter] // in order, and none inside the table of another
	runs      chunkedList[run]
	addresses chunkedList[string] // of links; a run has the index plus one
	languages chunkedList[string] // of listings; a frame has the index plus one

	names     chunkedList[nameWords]
	wordStore []uint32 // the names' words are cut from it
	rootWords []uint32

	mostProse   uint32 // in any box outside the comments
	hiddenProse uint32 // roughly, of the text that a script might show

	metadata
}

// A block is a paragraph, heading, list item or cell: text with no larger
// break in it than a line end. It starts where the block before it ends.
type block struct {
	end             uint32 // in the page's text
	linked          uint32 // how many of its bytes are in links
	frame           uint32
	path            uint32 // a hash of the tags from the page down to it, and of its class
	role            uint32 // a hash of the nearest classes around it, which is the same at any depth of a thread
	within          regions
	links, pictures uint8 // in it, and since the block before
	level           uint8 // of a heading
	inLink          bool  // it began inside a link
	hints           hints
	kind            kind
	gap             gap  // before it
	isSentence      bool // it ends as a sentence does
	linkOnly        bool // it is a link to another page, perhaps after a label such as "Read more:"
	formula         bool // it has one
	drop            bool
}

// A kind is what a block is, by the element around it.
type kind uint8

const (
	loose kind = iota // text directly in a container
	paragraph
	item
	cell
	preformatted
	heading
	topHeading
)

// regions are the sorts of element that a block is inside.
type regions uint16

const (
	inMain regions = 1 << iota
	inArticle
	inNavigation
	inHeader
	inFooter
	inAside
	inForm
	inButton
	inFigure
	inQuote
	inTable
	inNote
	inPopup
	inPanel    // a tab, an accordion or a <details>
	inRevealed // it is hidden until a click or a script shows it
	inDecoration

	regionCount = iota
)

// A gap is white space to be written before the next text. Of several, the widest is used.
type gap uint8

const (
	noGap gap = iota
	spaceGap
	lineGap
	paragraphGap
	ruleGap // a horizontal rule
)

func (g gap) String() string { return [...]string{"", " ", "\n", "\n\n", "\n\n"}[g] }

// A box is an element that holds several blocks, or a long one. Nested elements
// with the same text share one box, so deep nesting costs no memory.
type box struct {
	span
	firstBox uint32 // the boxes from here up to this one are inside it
	style    uint32 // a hash of its tag and class
	ownStyle uint32 // the same, of the innermost of its elements
	hints    hints

	// These leave out whatever inside the box is hinted to be no part of an article.
	textStats
	proseScore float32 // prose, discounted by how deep in the box it lies
}

func (b *box) prosePerBlock() uint32 { return b.prose / (b.end - b.first) }

// A span is the blocks from first up to end.
type span struct{ first, end uint32 }

func (s span) holds(block uint32) bool { return s.first <= block && block < s.end }

func (s span) covers(other span) bool { return s.first <= other.first && other.end <= s.end }

// textStats measure text in bytes. That suits ideographs too, which take more bytes and say more.
type textStats struct {
	size, linked, prose uint32
}

func (m *textStats) add(other textStats) {
	m.size += other.size
	m.linked += other.linked
	m.prose += other.prose
}

func (m textStats) linkDensity() float32  { return float32(m.linked) / float32(max(m.size, 1)) }
func (m textStats) proseDensity() float32 { return float32(m.prose) / float32(max(m.size, 1)) }

// start is where a block begins in the text. It may be the one after the last.
func (p *page) start(block uint32) uint32 {
	if block == 0 {
		return 0
	}
	return p.blocks.at(block - 1).end
}

func (p *page) size(s span) uint32 { return p.start(s.end) - p.start(s.first) }

const (
	longLine      = 100 // bytes that make a block prose, however it ends
	longParagraph = 250
)

// stats measures a block. Labels, headings and links count as little or no prose.
func (p *page) stats(i uint32) textStats {
	b := p.blocks.at(i)
	m := textStats{size: b.end - p.start(i), linked: b.linked}
	unlinked := m.size - m.linked
	switch {
	case b.linkOnly, m.linked > unlinked && (!b.isSentence || unlinked < longLine/2):
	case b.kind >= heading || !b.isSentence && !b.formula && unlinked < longLine:
		m.prose = unlinked / 4
	default:
		m.prose = unlinked
	}
	return m
}
