package article

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/quern-tui/quern/tasks/extract/internal/markup"
)

// oneOrMany is a value of JSON-LD, where any may be a list. What does not fit T is left out.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	_ = json.Unmarshal(data, (*[]T)(list)) // it fills in all that fits
	return nil
}

// A schemaObject is an object of schema.org.
type schemaObject struct {
	ID            string                     `json:"@id"`
	Type          oneOrMany[string]          `json:"@type"`
	Name          string                     `json:"name"`
	Author        oneOrMany[json.RawMessage] `json:"author"`
	DatePublished string                     `json:"datePublished"`
}

// readLinkedData reads the JSON-LD in a script. Pages often have it wrong, which is no fault of their text.
func (m *metadata) readLinkedData(data []byte) {
	var documents oneOrMany[struct {
		schemaObject
		Graph      oneOrMany[schemaObject] `json:"@graph"`
		MainEntity oneOrMany[schemaObject] `json:"mainEntity"`
	}]
	const mostValues = 2000 // more would take too long between two steps
	if data = bytes.TrimSpace(data); len(data) > 0 && bytes.Count(data, []byte{','}) < mostValues {
		_ = documents.UnmarshalJSON(data)
	}
	var things []schemaObject
	for _, d := range documents {
		things = append(append(append(things, d.schemaObject), d.Graph...), d.MainEntity...)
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
			var author schemaObject
			if json.Unmarshal(raw, &author.Name) != nil {
				_ = json.Unmarshal(raw, &author)
			}
			authors = joinNames(authors, authorName(cleanLine([]byte(markup.Unescape([]byte(cmp.Or(author.Name, names[author.ID])))))))
		}
		m.linked = attribution{cmp.Or(m.linked.author, authors), cmp.Or(m.linked.date, calendarDate(t.DatePublished))}
	}
}
