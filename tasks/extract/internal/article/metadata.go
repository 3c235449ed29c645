package article

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// metadata is what a page says of itself.
type metadata struct {
	title, sharedTitle string // from <title>, and from <meta> for social media
	description        string
	base, address      string
	types              []string // of schema.org and Open Graph, in lower case

	// Linked data is trusted before a <meta>, and that before the visible text.
	linked, meta credit
	mentions     []mention
}

type credit struct{ author, date string }

// A fact is something that an element may state.
type fact uint8

const (
	noFact fact = iota
	authorFact
	dateFact
)

// A mention is an author or a date in the visible text, which may be another story's.
type mention struct {
	fact      fact
	block     uint32
	text      string
	discussed bool // it is in a comment
}

const (
	mostMentions      = 4096
	longestName       = 100
	longestLinkedData = 64 << 10
)

func statedBy(role []byte) fact {
	switch string(role) {
	case "author":
		return authorFact
	case "datepublished", "datecreated":
		return dateFact
	}
	return noFact
}

// rawText returns the content of an element that holds no tags, and whether it is within the limit.
func (p *parser) rawText(references bool, limit int) (text []byte, whole bool) {
	p.scanner.Raw(references)
	for p.raw = p.raw[:0]; p.scanner.Next() == markup.Text; {
		if len(p.raw) <= limit {
			p.raw = append(p.raw, p.scanner.Text...)
		}
	}
	return p.raw, len(p.raw) <= limit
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
		if t.name == "meta" && !p.top().discussed {
			m.meta.author = cmp.Or(m.meta.author, authorName(text()))
		}
	case "citation_author":
		m.meta.author = joinNames(m.meta.author, authorName(text()))
	case "article:published_time", "og:published_time", "datepublished", "date", "pubdate", "publishdate", "publish_date", "publish-date",
		"dc.date", "dc.date.issued", "dcterms.date", "dcterms.issued", "dcterms.created", "citation_publication_date", "citation_date",
		"parsely-pub-date", "sailthru.date":
		if !p.top().discussed {
			m.meta.date = cmp.Or(m.meta.date, calendarDate(text()))
		}
	}
}

func (m *metadata) addType(name string) {
	if name = strings.ToLower(name); len(m.types) < 32 && !slices.Contains(m.types, name) {
		m.types = append(m.types, name)
	}
}

// oneOrMany is a value of JSON-LD, where any may be a list. What does not fit T is left out.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	_ = json.Unmarshal(data, (*[]T)(list)) // it fills in all that fits
	return nil
}

// A thing is an object of schema.org.
type thing struct {
	ID            string                     `json:"@id"`
	Type          oneOrMany[string]          `json:"@type"`
	Name          string                     `json:"name"`
	Author        oneOrMany[json.RawMessage] `json:"author"`
	DatePublished string                     `json:"datePublished"`
}

// readLinkedData reads the JSON-LD in a script. Pages often have it wrong, which is no fault of their text.
func (m *metadata) readLinkedData(data []byte) {
	var documents oneOrMany[struct {
		thing
		Graph      oneOrMany[thing] `json:"@graph"`
		MainEntity oneOrMany[thing] `json:"mainEntity"`
	}]
	const mostValues = 2000 // more would take too long between two steps
	if data = bytes.TrimSpace(data); len(data) > 0 && bytes.Count(data, []byte{','}) < mostValues {
		_ = documents.UnmarshalJSON(data)
	}
	var things []thing
	for _, d := range documents {
		things = append(append(append(things, d.thing), d.Graph...), d.MainEntity...)
	}
	names := map[string]string{}
	for _, t := range things {
		if t.ID != "" && t.Name != "" {
			names[t.ID] = t.Name
		}
	}
	for _, t := range things {
		for _, name := range t.Type {
			m.addType(name)
		}
		if slices.Contains(t.Type, "Review") || slices.Contains(t.Type, "Comment") || slices.Contains(t.Type, "ImageObject") {
			continue
		}
		var authors string
		for _, raw := range t.Author {
			var author thing
			if json.Unmarshal(raw, &author.Name) != nil {
				_ = json.Unmarshal(raw, &author)
			}
			authors = joinNames(authors, authorName(cleanLine([]byte(markup.Unescape([]byte(cmp.Or(author.Name, names[author.ID])))))))
		}
		m.linked = credit{cmp.Or(m.linked.author, authors), cmp.Or(m.linked.date, calendarDate(t.DatePublished))}
	}
}

func joinNames(names, name string) string {
	if names == "" || name == "" || len(names) > 10*longestName {
		return cmp.Or(names, name)
	}
	if strings.Contains(name, ",") { // as in "Byron, Ada"
		return names + "; " + name
	}
	return names + ", " + name
}

// mention notes an author or a date that the text of a closing element states.
func (p *parser) mention(e *element) {
	if size := p.page.text.len - e.start; size > 0 && size <= longestName && len(p.page.mentions) < mostMentions {
		p.page.mentions = append(p.page.mentions, mention{e.states, e.first, cleanLine(p.page.text.appendTo(nil, e.start, e.start+size)), e.discussed})
	}
}

// credit returns the author and date that the page states for the text that follows a headline.
func (m *metadata) credit(headline uint32) credit {
	c := credit{cmp.Or(m.linked.author, m.meta.author), cmp.Or(m.linked.date, m.meta.date)}
	const before, after = 4, 12 // blocks
	for _, seen := range m.mentions {
		switch {
		case seen.discussed || headline == none || seen.block+before < headline || seen.block > headline+after:
		case seen.fact == dateFact:
			c.date = cmp.Or(c.date, calendarDate(seen.text))
		case !strings.ContainsAny(seen.text, "0123456789:|"):
			c.author = cmp.Or(c.author, authorName(seen.text))
		}
	}
	return c
}

// authorName is the name in such text as "By Ada Byron", or "" if there is none.
func authorName(text string) string {
	for _, lead := range [...]string{"written by", "posted by", "by", "author"} {
		if len(text) >= len(lead) && strings.EqualFold(text[:len(lead)], lead) && (len(text) == len(lead) || !isLetter(text[len(lead)]) && text[len(lead)] < 0x80) {
			text = text[len(lead):]
		}
	}
	if len(text) > 2*longestName || strings.Contains(text, "://") || !strings.ContainsFunc(text, unicode.IsLetter) {
		return ""
	}
	return strings.Trim(text, " :,")
}

// calendarDate returns the day in text as 2006-01-02, or "" if it is in doubt, as 03/04/2020 is.
func calendarDate(text string) string {
	if text = strings.TrimSpace(text); !strings.ContainsAny(text, "12") {
		return ""
	}
	for _, layout := range [...]string{
		time.DateOnly, "2006/01/02", "2006-1-2", "2006/1/2", "20060102", "2006年1月2日",
		"January 2, 2006", "Jan 2, 2006", "Jan. 2, 2006", "2 January 2006", "2 Jan 2006", "Mon, 2 Jan 2006",
	} {
		// A time may follow the day, after a character that is no digit.
		for end := min(len(text), len(layout)+4); end >= 8; end-- {
			if end < len(text) && text[end]-'0' < 10 {
				continue
			}
			if day, err := time.Parse(layout, text[:end]); err == nil && day.Year() > 1000 {
				return day.Format(time.DateOnly)
			}
		}
	}
	return ""
}
