package itemtable

import (
	"slices"
	"strings"
)

// A term is one word of a filter: text to find anywhere in a row, or a test such as loss<0.3.
type term struct {
	text     string // in lower case
	column   *column
	operator byte
}

func parseFilter(filter string, columns []column) (terms []term) {
	for word := range strings.FieldsSeq(strings.ToLower(filter)) {
		t := term{text: word}
		if at := strings.IndexAny(word, "=<>"); at > 0 {
			if i := slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.heading, word[:at]) }); i >= 0 {
				t = term{word[at+1:], &columns[i], word[at]}
			}
		}
		if t.text != "" { // a test that is still being typed hides nothing
			terms = append(terms, t)
		}
	}
	return terms
}

func (t term) matches(r *row, columns []column) bool {
	if t.column == nil {
		holds := func(text string) bool { return strings.Contains(strings.ToLower(text), t.text) }
		return holds(r.Reason) || slices.ContainsFunc(columns, func(c column) bool {
			return (c.field == stateField || c.field >= hostField) && holds(c.text(r))
		})
	}
	number, text := t.column.key(r)
	bound, orEqual := strings.CutPrefix(t.text, "=")
	switch wanted := parseNumber(bound); {
	case number == wanted:
		return t.operator == '=' || orEqual
	case t.operator == '<':
		return number < wanted
	case t.operator == '>':
		return number > wanted
	}
	return text != "" && strings.EqualFold(text, bound)
}
