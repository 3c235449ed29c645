package article

import (
	"bytes"
	"slices"
	"sync"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// A class is what the value of a class attribute says.
type class struct {
	hints      hints
	appearance appearance
	style      uint32
	author     bool
	words      []uint32 // for the classifier
	language   string   // of a listing
}

const mostClasses = 4096

func (r *attributeReader) readClass(value []byte) *class {
	c := r.classes[string(value)]
	if c != nil {
		return c
	}
	if len(r.classes) == mostClasses {
		clear(r.classes)
	}
	var words [mostNameWords + 1]uint32
	c = &class{style: hash(0, value), words: slices.Clone(appendNameWords(words[:0], value))}
	var all meanings
	var hiddenBySheet bool
	fragments := classFragments()
	for name := range bytes.FieldsSeq(value) {
		r.folded = append(r.folded[:0], name...)
		lower := markup.Lower(r.folded)
		found := fragments.find(lower)
		if found&forScreenReaders != 0 && containsAny(lower, "not-sr-only", ":") {
			found &^= forScreenReaders
		}
		all |= found | when(bytes.HasPrefix(lower, []byte("d-")) && !bytes.HasSuffix(lower, []byte("-none")), shownWhenWide)
		c.hints |= nameHints(name)
		c.appearance |= classAppearance(lower)
		hiddenBySheet = hiddenBySheet || r.sheet.hides('.', name)
		if found&namesLanguage != 0 {
			c.readLanguage(name)
		}
	}
	c.appearance = c.appearance&^when(all&shownWhenWide != 0, undisplayed) | all.appearance() | when(hiddenBySheet, undisplayed)
	c.author = all&namesAuthor != 0
	r.classes[string(value)] = c
	return c
}

func (c *class) readLanguage(name []byte) {
	for _, prefix := range [...]string{"language-", "lang-", "highlight-source-"} {
		if language, found := bytes.CutPrefix(name, []byte(prefix)); found && isLanguage(language) {
			c.language = string(language)
		}
	}
}

func isLanguage(name []byte) bool {
	return len(name) < 24 && len(bytes.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#-")) == 0
}

// classAppearance knows the classes that widely used style sheets and libraries define.
func classAppearance(class []byte) appearance {
	switch string(class) {
	case "hidden", "hide", "d-none", "is-hidden", "u-hidden":
		return undisplayed
	case "invisible":
		return invisible
	case "headerlink", "hash-link", "anchorjs-link", "linenos", "lineno", "line-numbers-rows", "mw-editsection":
		return icon
	case "list-unstyled", "list-none", "list-inline":
		return unmarked
	case "line-through", "strike", "strikethrough":
		return struck
	case "whitespace-pre-wrap":
		return keepsLines | keepsIndent
	case "whitespace-pre-line":
		return keepsLines
	case "katex-html", "mathjax", "mathjax_preview", "mathjax_chtml", "mathjax_svg":
		return drawing
	case "tex":
		return symbolic
	case "tab", "tabs":
		return collapsible
	}
	return 0
}

// meanings are what fragments of a class's name say.
type meanings uint8

const (
	forScreenReaders meanings = 1 << iota
	namesIcon
	namesPanels
	namesPopup
	namesSymbol
	shownWhenWide // as "md:block" and "d-lg-flex" are
	namesAuthor
	namesLanguage
)

func (m meanings) appearance() appearance {
	return when(m&forScreenReaders != 0, offscreen) | when(m&namesIcon != 0, icon) | when(m&namesPanels != 0, collapsible) |
		when(m&namesPopup != 0, popup) | when(m&namesSymbol != 0, symbolic)
}

var classFragments = sync.OnceValue(func() *fragmentSet {
	var s fragmentSet
	s.add(forScreenReaders, "sr-only", "visually-hidden", "visuallyhidden", "screen-reader", "screenreader", "offscreen", "show-for-sr", "element-invisible")
	s.add(namesIcon, "material-icons", "material-symbols")
	s.add(namesPanels, "accordion", "collaps", "tab-", "tabs-", "tabs_", "tabpane", "tabitem", "tabbed", "faq", "spoiler", "expand", "toggle")
	s.add(namesPopup, "modal", "popup", "dialog", "cookie", "consent", "tooltip", "dropdown")
	s.add(namesSymbol, "math", "latex", "equation", "formula", "emoji", "smilie", "smiley")
	s.add(shownWhenWide, ":block", ":flex", ":grid", ":inline", ":table", ":contents")
	s.add(namesAuthor, "author", "byline", "username", "user-name")
	s.add(namesLanguage, "language-", "lang-", "highlight-source-")
	return &s
})
