package engine

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/quern-tui/quern/engine/printable"
)

// ValueKind says how to read a [Value].
type ValueKind string

// The kinds of value.
const (
	KindInt  ValueKind = "int"  // Text is an exact decimal integer
	KindInts ValueKind = "ints" // List holds exact decimal integers
	KindText ValueKind = "text" // Text is any text
	KindJSON ValueKind = "json" // Text is valid JSON: a fraction, a boolean, an object
)

// A Value is one named result.
type Value struct {
	Name string    `json:"name"`
	Kind ValueKind `json:"kind"`
	Text string    `json:"text,omitempty"`
	List []string  `json:"list,omitempty"`
}

// Int is an exact integer.
func Int[N ~int | ~int64 | ~uint64](name string, n N) Value {
	if n < 0 {
		return Value{Name: name, Kind: KindInt, Text: strconv.FormatInt(int64(n), 10)}
	}
	return Value{Name: name, Kind: KindInt, Text: strconv.FormatUint(uint64(n), 10)}
}

// BigInt is an exact integer of any size.
func BigInt(name string, n *big.Int) Value {
	return Value{Name: name, Kind: KindInt, Text: n.String()}
}

// Ints is a list of exact integers.
func Ints(name string, ns []uint64) Value {
	list := make([]string, len(ns))
	for i, n := range ns {
		list[i] = strconv.FormatUint(n, 10)
	}
	return Value{Name: name, Kind: KindInts, List: list}
}

// Float is an inexact number. NaN and the infinities become text, as JSON has none.
func Float(name string, x float64) Value {
	encoded, err := json.Marshal(x)
	if err != nil {
		return Text(name, fmt.Sprint(x))
	}
	return Value{Name: name, Kind: KindJSON, Text: string(encoded)}
}

// Text is a piece of text.
func Text(name, text string) Value { return Value{Name: name, Kind: KindText, Text: text} }

// String is the value without its name, safe to print. A list is joined with commas.
func (v Value) String() string {
	if v.Kind == KindInts {
		return printable.Text(strings.Join(v.List, ","))
	}
	return printable.Text(v.Text)
}

// Values are results, in the order to show them.
type Values []Value

// Get returns the value with that name, or the zero Value.
func (vs Values) Get(name string) Value {
	for _, v := range vs {
		if v.Name == name {
			return v
		}
	}
	return Value{}
}

// String is the values on one line, as name=value, safe to print.
func (vs Values) String() string {
	pairs := make([]string, len(vs))
	for i, v := range vs {
		pairs[i] = printable.Text(v.Name) + "=" + v.String()
	}
	return strings.Join(pairs, " ")
}

// Lines is the values one a line, aligned, safe to print.
func (vs Values) Lines() string {
	width := 0
	for _, v := range vs {
		width = max(width, utf8.RuneCountInString(v.Name))
	}
	var lines strings.Builder
	for _, v := range vs {
		fmt.Fprintf(&lines, "%-*s  %s\n", width, printable.Text(v.Name), v)
	}
	return lines.String()
}

// JSON is the values as one object. Exact integers are decimal strings, since
// many readers round above 2^53.
func (vs Values) JSON() json.RawMessage {
	object := []byte{'{'}
	for i, v := range vs {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(appendQuoted(object, v.Name), ':')
		switch v.Kind {
		case KindJSON:
			object = append(object, v.Text...)
		case KindInts:
			object = append(object, '[')
			for k, item := range v.List {
				if k > 0 {
					object = append(object, ',')
				}
				object = appendQuoted(object, item)
			}
			object = append(object, ']')
		default:
			object = appendQuoted(object, v.Text)
		}
	}
	return append(object, '}')
}

func appendQuoted(to []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(to, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(to, quoted...)
}
