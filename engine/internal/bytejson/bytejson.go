// Package bytejson is encoding/json for strings that need not be UTF-8, such
// as paths and arguments. Where encoding/json writes U+FFFD, it writes the byte
// 0xXX as the lone surrogate \udcXX, as Python does, and reads that back.
//
// A [json.RawMessage] passes through as it is, and a type with its own
// MarshalJSON or MarshalText answers for its own strings.
package bytejson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// encoding/json has no hook for strings. So while it works, each stray byte is
// a placeholder: a random marker, which stands for `\u`, and four hex digits.
func newMarker() string { return "\U0010FFFD" + strconv.FormatUint(rand.Uint64(), 36) }

// Marshal is [json.Marshal], but keeps the bytes of every string and map key.
func Marshal[T any](v T) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil || !bytes.Contains(data, []byte(`\ufffd`)) { // a true U+FFFD is not escaped
		return data, err
	}
	marker, copied := newMarker(), v
	rewriter{text: func(s string) string { return markBytes(s, marker) }, encoding: true}.walk(reflect.ValueOf(&copied).Elem())
	data, err = json.Marshal(copied)
	return bytes.ReplaceAll(data, []byte(marker), []byte(`\u`)), err
}

// Unmarshal is [json.Unmarshal] for what [Marshal] or [json.Marshal] wrote.
func Unmarshal[T any](data []byte, v *T) error {
	if !bytes.Contains(data, []byte(`\udc`)) {
		return json.Unmarshal(data, v)
	}
	marker := newMarker()
	err := json.Unmarshal(markEscapes(data, marker), v)
	rewriter{
		text: func(s string) string { return restoreBytes(s, marker) },
		raw:  func(raw []byte) []byte { return bytes.ReplaceAll(raw, []byte(marker), []byte(`\u`)) },
		seen: map[pointer]bool{},
	}.walk(reflect.ValueOf(v))
	return err
}

// markBytes replaces each byte of s that is not UTF-8 with a placeholder.
func markBytes(s, marker string) string {
	if utf8.ValidString(s) {
		return s
	}
	var marked []byte
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			marked = fmt.Appendf(marked, "%sdc%02x", marker, s[0])
		} else {
			marked = append(marked, s[:size]...)
		}
		s = s[size:]
	}
	return string(marked)
}

// restoreBytes undoes markBytes.
func restoreBytes(s, marker string) string {
	if !strings.Contains(s, marker) {
		return s
	}
	var restored []byte
	for {
		before, after, found := strings.Cut(s, marker)
		restored = append(restored, before...)
		if !found {
			return string(restored)
		}
		restored, s = append(restored, byte(codeUnit(after))), after[4:]
	}
}

// markEscapes replaces each lone \udc80 to \udcff in JSON with a placeholder.
func markEscapes(data []byte, marker string) []byte {
	marked := make([]byte, 0, len(data))
	for inPair := false; len(data) > 0; {
		size, unit := 1, uint64(0)
		if data[0] == '\\' && len(data) > 1 {
			if size = 2; data[1] == 'u' && len(data) >= 6 {
				size, unit = 6, codeUnit(string(data[2:6]))
			}
		}
		if 0xdc80 <= unit && unit <= 0xdcff && !inPair {
			marked = append(append(marked, marker...), data[2:6]...)
		} else {
			marked = append(marked, data[:size]...)
		}
		inPair, data = 0xd800 <= unit && unit <= 0xdbff, data[size:]
	}
	return marked
}

// codeUnit reads the four hex digits that begin s, or returns zero.
func codeUnit(s string) uint64 {
	unit, _ := strconv.ParseUint(s[:4], 16, 16)
	return unit
}
