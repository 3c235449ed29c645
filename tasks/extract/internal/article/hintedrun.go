package article

// weakHints come from a word in a class, which may mean something else.
const weakHints = boilerplate | advert | sidebar | byline

// A hintedRun is a run of paragraphs that have one style and a weak hint.
// Several in a row are taken for main text with a misleading class, such as "shareable".
type hintedRun struct {
	style   uint32
	parent  [2]uint32 // its depth and first block
	members []hintedBlock
	prose   uint32
	cleared uint32 // the style that was last found to be the text's
}

type hintedBlock struct{ block, box uint32 }

// trackHintedRun follows the run with an element that has just closed.
func (p *parser) trackHintedRun(e *element) {
	if e.end-e.first != 1 || len(p.open) == 0 || e.prose <= e.size/2 {
		return
	}
	s, page, outer := &p.hintedRun, p.page, p.top()
	parent := [2]uint32{uint32(len(p.open)), outer.first}
	isDoubtful := e.style != e.tag.style && e.hints&weakHints != 0 && e.hints&nonContent&^weakHints == 0
	if !isDoubtful || s.style != e.style || s.parent != parent {
		s.style, s.parent, s.members, s.prose = e.style, parent, s.members[:0], 0
	}
	if !isDoubtful {
		return
	}
	s.members, s.prose = append(s.members, hintedBlock{e.first, e.firstBox}), s.prose+e.prose
	if len(s.members) < 3 || s.prose < 2*longParagraph {
		return
	}
	for _, member := range s.members {
		b := page.blocks.at(member.block)
		b.hints &^= weakHints
		if member.box < page.boxes.len && page.boxes.at(member.box).span == (span{member.block, member.block + 1}) {
			page.boxes.at(member.box).hints &^= weakHints
		}
		outer.count(b, page.stats(member.block))
	}
	s.cleared, s.members, s.prose = s.style, s.members[:0], 0
}
