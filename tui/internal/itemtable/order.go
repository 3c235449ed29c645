package itemtable

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
)

// A query says which items the table has, and in what order.
type query struct {
	sortBy     column
	descending bool
	filter     string
}

// hasFixedOrder reports whether no outcome can change the table's order.
func (q query) hasFixedOrder() bool {
	return q.filter == "" && (q.sortBy.field == numberField || q.sortBy.field == inputField)
}

// A sortKey is an item's cell in 16 bytes, since there may be millions.
type sortKey struct {
	value  uint64 // a float64's bits, or where a text is in its textSet
	index  int32
	length uint16 // of the text, without what it shares
	shared uint8
	rank   uint8
}

// Numbers come first and empty cells last, whichever way the rest are sorted.
const (
	rankNumber = iota
	rankText
	rankEmpty
)

// textBlock is the size of a textSet's blocks. Only the first sixteenth of that counts in sorting a
// text.
const textBlock = 1 << 16

// A textSet stores texts compactly. Of each it keeps only what follows the prefix that it shares with
// the first, since paths mostly begin alike.
type textSet struct {
	first  string
	blocks [][]byte
}

func (s *textSet) add(key *sortKey, text string) {
	if text = text[:min(len(text), textBlock/16)]; s.first == "" {
		s.first = text
	}
	for int(key.shared) < min(len(text), len(s.first), math.MaxUint8) && text[key.shared] == s.first[key.shared] {
		key.shared++
	}
	text = text[key.shared:]
	if n := len(s.blocks); n == 0 || len(s.blocks[n-1])+len(text) >= textBlock {
		s.blocks = append(s.blocks, make([]byte, 0, textBlock))
	}
	last := len(s.blocks) - 1
	key.value, key.length = uint64(last*textBlock+len(s.blocks[last])), uint16(len(text))
	s.blocks[last] = append(s.blocks[last], text...)
}

func (s *textSet) rest(key sortKey) []byte {
	return s.blocks[key.value/textBlock][key.value%textBlock:][:key.length]
}

func (s *textSet) compare(a, b sortKey) int {
	switch rest := s.rest(a); {
	case a.shared == b.shared:
		return bytes.Compare(rest, s.rest(b))
	case a.shared > b.shared:
		return -s.compare(b, a)
	case len(rest) == 0:
		return -1
	default: // here a differs from the first text, and b does not
		return cmp.Compare(rest[0], s.first[a.shared])
	}
}

// order returns the indexes of the items that a query picks.
func (l *loader) order(ctx context.Context, q query, columns []column) ([]int32, error) {
	terms := parseFilter(q.filter, columns)
	var keys []sortKey
	var texts textSet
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
		if slices.ContainsFunc(terms, func(t term) bool { return !t.matches(&r, columns) }) {
			continue
		}
		key := sortKey{index: int32(index), rank: rankEmpty}
		if number, text := q.sortBy.key(&r); !math.IsNaN(number) {
			key.rank, key.value = rankNumber, math.Float64bits(number)
		} else if text != "" {
			key.rank = rankText
			texts.add(&key, text)
		}
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b sortKey) (order int) {
		switch {
		case a.rank != b.rank:
			return cmp.Compare(a.rank, b.rank)
		case a.rank == rankNumber:
			order = cmp.Compare(math.Float64frombits(a.value), math.Float64frombits(b.value))
		case a.rank == rankText:
			order = texts.compare(a, b)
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
