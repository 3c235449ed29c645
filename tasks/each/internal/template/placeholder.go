// Package template puts an item's inputs into a command, in GNU parallel's
// notation. An input is always text: it never becomes part of a shell's syntax.
package template

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// An Item is what placeholders stand for.
type Item struct {
	Inputs []string
	// Number and Slot count from 1.
	Number, Slot int
}

// What a placeholder may stand for, besides one input.
const (
	allInputs = -1 - iota
	itemNumber
	slotNumber
)

// A placeholder is one pair of braces in a text.
type placeholder struct {
	start, end int
	source     int    // the index of an input, or one of the constants above
	part       string // one of pathParts
}

// pathParts are the endings that pick a part of a path, the longer ones first.
var pathParts = [...]string{"/.", "//", "/", ".", ""}

func (p placeholder) isInput() bool { return p.source >= allInputs }

// values has one text, or one for each input.
func (p placeholder) values(item Item) []string {
	switch p.source {
	case itemNumber:
		return []string{strconv.Itoa(item.Number)}
	case slotNumber:
		return []string{strconv.Itoa(item.Slot)}
	}
	inputs := item.Inputs
	if p.source != allInputs {
		inputs = inputs[p.source : p.source+1]
	}
	if p.part == "" {
		return inputs
	}
	values := make([]string, len(inputs))
	for i, input := range inputs {
		values[i] = partOf(input, p.part)
	}
	return values
}

func (p placeholder) text(item Item) string { return strings.Join(p.values(item), " ") }

// partOf follows GNU parallel, which differs from package path on "dir/" and "a/../b".
func partOf(path, part string) string {
	if part == "//" {
		parent, _ := cutBase(strings.TrimRight(path, "/"))
		if dir := strings.TrimRight(parent, "/"); dir != "" {
			return dir
		} else if strings.HasPrefix(path, "/") {
			return "/"
		}
		return "."
	}
	parent, base := cutBase(path)
	if dot := strings.LastIndexByte(base, '.'); dot >= 0 && part != "/" {
		base = base[:dot]
	}
	if part == "." {
		return parent + base
	}
	return base
}

func cutBase(path string) (parent, base string) {
	i := strings.LastIndexByte(path, '/') + 1
	return path[:i], path[i:]
}

// HasPlaceholder reports whether a text has one, or what was surely meant as one.
func HasPlaceholder(text string, columns []string) bool {
	found, err := find(text, columns)
	return len(found) > 0 || err != nil
}

// find returns the placeholders of a text, given the name of each input ("" for one that has none).
func find(text string, columns []string) (found []placeholder, err error) {
	open := -1
	for i := range len(text) {
		switch {
		case text[i] == '{' && (i == 0 || text[i-1] != '$'):
			open = i
		case text[i] == '{':
			open = -1
		case text[i] == '}' && open >= 0:
			p, ok, err := parse(text[open+1:i], columns)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", text[open:i+1], err)
			}
			if p.start, p.end, open = open, i+1, -1; ok {
				found = append(found, p)
			}
		}
	}
	return found, nil
}

// parse reads what stands between braces. Without ok, they are the command's own.
func parse(name string, columns []string) (p placeholder, ok bool, err error) {
	switch name {
	case "#":
		return placeholder{source: itemNumber}, true, nil
	case "%":
		return placeholder{source: slotNumber}, true, nil
	}
	if i := slices.Index(columns, name); i >= 0 && name != "" {
		return placeholder{source: i}, true, nil
	}
	for _, p.part = range pathParts {
		if rest, found := strings.CutSuffix(name, p.part); found {
			name = rest
			break
		}
	}
	if name == "" {
		p.source = allInputs
		return p, true, nil
	}
	if p.source = slices.Index(columns, name); p.source >= 0 {
		return p, true, nil
	}
	if digits := strings.TrimPrefix(name, "-"); digits != "" && strings.Trim(digits, "0123456789") == "" {
		n, _ := strconv.Atoi(name) // an overflow is out of range too
		if p.source = n - 1; n < 0 {
			p.source = len(columns) + n
		}
		if p.source < 0 || p.source >= len(columns) {
			return p, false, outOfRange(len(columns))
		}
		return p, true, nil
	}
	for _, column := range columns {
		if column != "" && nearlyEqual(name, column) {
			return p, false, fmt.Errorf("no column has that name; did you mean {%s}?", column)
		}
	}
	return p, false, nil
}

func outOfRange(inputs int) error {
	if inputs == 1 {
		return errors.New("an item has only one input, {1}")
	}
	return fmt.Errorf("an item has only %d inputs, {1} to {%[1]d}", inputs)
}

// nearlyEqual allows for case, spaces and separators, and for a slip of the keys in all but the shortest names.
func nearlyEqual(typed, name string) bool {
	fold := func(s string) []rune {
		return slices.DeleteFunc([]rune(strings.ToLower(s)), func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' })
	}
	a, b := fold(typed), fold(name)
	if slices.Equal(a, b) {
		return true
	}
	if len(b) < 2 || strings.ContainsAny(typed, "$,:;=\"'\\") { // a program's own braces
		return false
	}
	return withinEdits(a, b, 1+min(len(b)/8, 1))
}

// withinEdits counts an added, dropped or changed character, or two that are swapped, as one edit.
func withinEdits(a, b []rune, edits int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || edits == 0 {
		return len(a)+len(b) <= edits
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1) || withinEdits(a[1:], b[1:], edits-1) ||
		swapped && withinEdits(a[2:], b[2:], edits-1)
}
