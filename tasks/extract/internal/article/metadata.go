package article

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// metadata is what a page says of itself.
type metadata struct {
	title, sharedTitle string // from <title>, and from <meta> for social media
	description        string
	base, address      string
	types              []string // of schema.org and Open Graph, in lower case

	// Linked data is trusted before a <meta>, and that before the visible text.
	linked, meta attribution
	mentions     []mention
}

// A metaField is something that an element may state.
type metaField uint8

const (
	noField metaField = iota
	authorField
	dateField
)

// A mention is an author or a date in the visible text, which may be another story's.
type mention struct {
	field      metaField
	block      uint32
	text       string
	inComments bool // it is in a comment
}

const (
	mostMentions      = 4096
	longestName       = 100
	longestLinkedData = 64 << 10
)

func fieldOfRole(role []byte) metaField {
	switch string(role) {
	case "author":
		return authorField
	case "datepublished", "datecreated":
		return dateField
	}
	return noField
}

// readMeta reads a <meta>, a <link> or a <base>.
func (p *parser) readMeta(t *tag) {
	var property string
	p.raw = p.raw[:0]
	for key, value, ok := p.scanner.Attribute(); ok; key, value, ok = p.scanner.Attribute() {
		switch string(key) {
		case "property", "name", "rel", "itemprop":
			property = cmp.Or(property, strings.ToLower(string(value)))
		case "content", "href":
			p.raw = append(p.raw[:0], value...)
		}
	}
	m := &p.page.metadata
	text := func() string { return cleanLine([]byte(markup.Unescape(p.raw))) }
	if t.name == "base" {
		m.base = cmp.Or(m.base, text())
	}
	switch property {
	case "og:title", "twitter:title":
		m.sharedTitle = cmp.Or(m.sharedTitle, text())
	case "description", "og:description":
		m.description = cmp.Or(m.description, text())
	case "og:url", "canonical":
		m.address = text()
		p.attributes.site = site([]byte(m.address))
	case "og:type":
		m.addType(text())
	case "author", "article:author", "dc.creator", "dcterms.creator", "parsely-author", "sailthru.author", "byl":
		if t.name == "meta" && !p.top().inComments {
			m.meta.author = cmp.Or(m.meta.author, authorName(text()))
		}
	case "citation_author":
		m.meta.author = joinNames(m.meta.author, authorName(text()))
	case "article:published_time", "og:published_time", "datepublished", "date", "pubdate", "publishdate", "publish_date", "publish-date",
		"dc.date", "dc.date.issued", "dcterms.date", "dcterms.issued", "dcterms.created", "citation_publication_date", "citation_date",
		"parsely-pub-date", "sailthru.date":
		if !p.top().inComments {
			m.meta.date = cmp.Or(m.meta.date, calendarDate(text()))
		}
	}
}

func (m *metadata) addType(name string) {
	if name = strings.ToLower(name); len(m.types) < 32 && !slices.Contains(m.types, name) {
		m.types = append(m.types, name)
	}
}
