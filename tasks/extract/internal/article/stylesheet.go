package article

import "bytes"

// A styleSheet knows the classes and ids that a page's <style> elements hide.
// It takes only what is beyond doubt: a rule for a lone class or id, outside
// any @media, that no other rule contradicts.
type styleSheet struct {
	// hidden is by selector, such as ".note". It is false if any rule may show the element.
	hidden map[string]bool
	key    []byte
}

const (
	longestSheet  = 64 << 10
	mostSelectors = 1 << 14
)

func (s *styleSheet) hides(sign byte, name []byte) bool {
	if len(s.hidden) == 0 {
		return false
	}
	s.key = append(append(s.key[:0], sign), name...)
	return s.hidden[string(s.key)]
}

// read takes in the rules of a style sheet, and reports whether that changed what is hidden.
func (s *styleSheet) read(sheet []byte, fold func([]byte) []byte) (changed bool) {
	var selectors []byte
	for depth := 0; len(s.hidden) < mostSelectors; {
		i := bytes.IndexAny(sheet, "{}")
		if i < 0 {
			break
		}
		if sheet[i] == '{' {
			selectors = sheet[:i]
			depth++
		} else {
			if declarations := sheet[:i]; containsAny(declarations, "display", "visibility") {
				changed = s.rule(selectors, styleAppearance(fold(declarations))&(undisplayed|invisible) != 0, depth == 1) || changed
			}
			selectors, depth = nil, max(0, depth-1)
		}
		sheet = sheet[i+1:]
	}
	return changed
}

func (s *styleSheet) rule(selectors []byte, hides, unconditional bool) (changed bool) {
	if s.hidden == nil {
		s.hidden = map[string]bool{}
	}
	if i := bytes.LastIndex(selectors, []byte("*/")); i >= 0 {
		selectors = selectors[i+2:]
	}
	for selector := range bytes.SplitSeq(selectors, []byte(",")) {
		selector = bytes.TrimSpace(selector)
		for rest := selector[bytes.LastIndexAny(selector, " >+~")+1:]; ; {
			start := bytes.IndexAny(rest, ".#")
			if start < 0 {
				break
			}
			name := rest[start:]
			if end := bytes.IndexAny(name[1:], ".#:[)"); end >= 0 {
				name = name[:1+end]
			}
			hidden, known := s.hidden[string(name)]
			if !hides || !known && unconditional && len(name) == len(selector) {
				s.hidden[string(name)], changed = hides, changed || hides != hidden
			}
			rest = rest[start+len(name):]
		}
	}
	return changed
}
