// Package formula writes what a page sets in two dimensions, from an exponent
// to a MathML fraction, on one line and with the same meaning.
package formula

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Superscript returns text as an exponent: "⁻³", or else "^x" or "^(x+y)".
func Superscript(text string) string {
	return script(text, "0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", "^")
}

// Subscript returns text as an index: "₂", or else "_x" or "_(max)".
func Subscript(text string) string {
	return script(text, "0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", "_")
}

func script(text, plain, shifted, sign string) string {
	if strings.Trim(text, "′″‴'*∗†‡§°®™©℠") == "" { // these stand high as they are
		return text
	}
	if strings.Trim(text, plain) != "" {
		if utf8.RuneCountInString(text) > 1 {
			return sign + "(" + text + ")"
		}
		return sign + text
	}
	forms := []rune(shifted)
	return strings.Map(func(r rune) rune {
		before, _, _ := strings.Cut(plain, string(r))
		return forms[utf8.RuneCountInString(before)]
	}, text)
}

// group puts text in brackets, unless it is one number, one symbol or in brackets already.
func group(text string) string {
	symbol := strings.TrimRightFunc(text, func(r rune) bool { return unicode.In(r, unicode.No, unicode.Lm, unicode.Mn) })
	if utf8.RuneCountInString(symbol) <= 1 || strings.Trim(symbol, "0123456789.") == "" || isBracketed(symbol) {
		return text
	}
	return "(" + text + ")"
}

func isBracketed(text string) bool {
	depth := 0
	for i, c := range text {
		switch c {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		if depth <= 0 {
			return i > 0 && i == len(text)-1
		}
	}
	return false
}
