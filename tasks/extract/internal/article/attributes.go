package article

import (
	"bytes"
	"math"
	"strconv"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// attributes are what matters of a start tag.
type attributes struct {
	class
	idHints hints
	id      uint32    // a hash of its letters, or 0
	field   metaField // what its text or value says of the page

	link         bool // it has an address
	internalLink bool // which is another page of the same site

	number           int32 // start or value, or else unnumbered
	colspan, rowspan int32
	maximum          float64 // of a <progress>
	numbering        numbering
	reversed         bool
	on               bool // it is checked, selected or open, or a shadow root
	conditional      bool // a style sheet is for some media only
}

const unnumbered = math.MinInt32

// An attributeReader remembers classes, since a page repeats a few of them.
type attributeReader struct {
	classes map[string]*class
	sheet   styleSheet
	folded  []byte
	site    []byte // the page's own, if it says

	// These are of the latest tag. The values are as written.
	attributes
	address, alternative, value, typeName []byte
	idWords, roleWords                    []uint32
}

// read reads the attributes of a start tag. They last until the next call.
func (r *attributeReader) read(s *markup.Scanner, t *tag) *attributes {
	a := &r.attributes
	*a = attributes{number: unnumbered, colspan: 1, rowspan: 1, maximum: 1}
	r.address, r.alternative, r.value, r.typeName = r.address[:0], r.alternative[:0], r.value[:0], r.typeName[:0]
	r.idWords, r.roleWords = r.idWords[:0], r.roleWords[:0]
	var hints hints
	var styled, inline appearance
	var slug, shown bool
	for key, value, ok := s.Attribute(); ok; key, value, ok = s.Attribute() {
		switch string(key) {
		case "class":
			a.class = *r.readClass(value)
		case "id":
			a.idHints, slug = nameHints(value), bytes.ContainsAny(value, "-_")
			a.id, r.idWords = hashLetters(value), appendNameWords(r.idWords, value)
			styled |= when(r.sheet.hides('#', value), undisplayed)
		case "href":
			a.link, a.internalLink, r.address = true, r.isInternal(value), append(r.address[:0], value...)
		case "hidden":
			styled |= undisplayed | when(string(r.fold(value)) == "until-found", panel)
		case "popover":
			styled |= undisplayed | popup
		case "aria-hidden":
			styled |= when(string(r.fold(value)) == "true", decorative)
		case "aria-labelledby", "aria-expanded":
			styled |= panel
		case "style":
			style := r.fold(value)
			inline = styleAppearance(style)
			shown = inline&undisplayed == 0 && containsAny(style, "display:")
			a.numbering = max(a.numbering, styleNumbering(style))
		case "role", "itemprop", "rel":
			role := r.fold(value)
			hints, styled = hints|when(string(key) != "rel", roleHints(role)), styled|roleAppearance(role)
			a.field, r.roleWords = max(a.field, fieldOfRole(role)), appendNameWords(r.roleWords, value)
		case "itemtype", "data-testid", "data-test", "data-component", "data-section-type", "data-widget_type":
			r.roleWords = appendNameWords(r.roleWords, value[bytes.LastIndexByte(value, '/')+1:])
		case "alt", "aria-label":
			r.alternative = append(r.alternative[:0], value...)
		case "start", "value", "datetime", "content":
			a.number, r.value = integer(value, unnumbered), append(r.value[:0], value...)
		case "type":
			r.typeName = append(r.typeName[:0], r.fold(value)...)
			if len(value) == 1 && a.numbering == inherited {
				a.numbering = typeNumbering(value[0])
			}
		case "max":
			a.maximum, _ = strconv.ParseFloat(string(value), 64)
		case "colspan":
			a.colspan = integer(value, 1)
		case "rowspan":
			a.rowspan = integer(value, 1)
		case "media":
			a.conditional = string(value) != "all" && string(value) != "screen"
		case "reversed":
			a.reversed = true
		case "checked", "selected", "open", "shadowrootmode", "shadowroot":
			a.on = true
		}
	}
	if slug && (t.traits&titled != 0 || (hints|a.hints)&content != 0) || t.kind >= preformatted || t.name == "dt" {
		a.idHints &^= weakHints | caption | when(t.kind != loose, discussion) // it spells a heading, such as "the-social-contract"
		r.idWords = r.idWords[:0]
	}
	a.hints |= hints
	a.appearance = (a.appearance|styled|t.appearance)&^when(shown, undisplayed) | inline
	return a
}

func roleAppearance(role []byte) appearance {
	switch string(role) {
	case "tabpanel", "region":
		return panel
	case "dialog", "alertdialog", "tooltip", "menu":
		return popup
	case "presentation", "none":
		return layout
	case "math":
		return symbolic
	}
	return 0
}

// fold returns value in lower case and without spaces, until the next call.
func (r *attributeReader) fold(value []byte) []byte {
	r.folded = r.folded[:0]
	for _, c := range value {
		if c > ' ' {
			r.folded = append(r.folded, c|0x20)
		}
	}
	return r.folded
}
