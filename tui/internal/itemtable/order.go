package itemtable

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// A query says which items the table has, and in what order.
type query struct {
	sortBy     column
	descending bool
	filter     string
}

// A sortKey is an item's cell: a number, or else NaN and a range of the texts.
type sortKey struct {
	number   float64
	from, to int
	index    int32
}

// rank puts numbers first and empty cells last, whichever way the rest are sorted.
func (k sortKey) rank() int {
	switch {
	case !math.IsNaN(k.number):
		return 0
	case k.to > k.from:
		return 1
	}
	return 2
}

// order returns the indexes of the items that a query picks.
func (l *loader) order(ctx context.Context, q query, columns []column) ([]int32, error) {
	terms := parseFilter(q.filter, columns)
	var keys []sortKey
	var texts []byte
	if len(terms) == 0 {
		keys = make([]sortKey, 0, l.results.Len())
	}
	var r row
	for index := range l.results.Len() {
		if index%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err := l.read(&r, index); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(terms, func(t term) bool { return !t.matches(&r, columns) }) {
			number, text := q.sortBy.key(&r)
			keys = append(keys, sortKey{number, len(texts), len(texts) + len(text), int32(index)})
			texts = append(texts, text...)
		}
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		if ranks := a.rank() - b.rank(); ranks != 0 {
			return ranks
		}
		order := cmp.Compare(a.number, b.number)
		if order == 0 {
			order = bytes.Compare(texts[a.from:a.to], texts[b.from:b.to])
		}
		if q.descending {
			order = -order
		}
		return cmp.Or(order, int(a.index-b.index))
	})
	order := make([]int32, len(keys))
	for i, key := range keys {
		order[i] = key.index
	}
	return order, nil
}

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
