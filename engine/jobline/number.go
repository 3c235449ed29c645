package jobline

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
)

const (
	// maxNumberText and maxBits bound the work of reading a number.
	maxNumberText = 256
	maxBits       = 256
)

// Each of these reads as the end of a sentence that begins with the number.
var (
	errNotNumber = errors.New("is not a number; write it like 5000000, 5,000,000, 5e6, 5M or 2^32")
	errFraction  = errors.New("is not a whole number")
	errNegative  = errors.New("is negative")
	errTooLarge  = errors.New("is too large; the most is 2^64-1")
	errAmbiguous = errors.New("is ambiguous; a comma separates thousands and a point begins a fraction, as in 1,000 and 1.5e9")
)

// A Number is a [pflag.Value] read by [ParseNumber].
type Number uint64

// Set parses text.
func (n *Number) Set(text string) error {
	value, err := ParseNumber(text)
	*n = Number(value)
	return err
}

func (n *Number) String() string { return strconv.FormatUint(uint64(*n), 10) }

// Type is the value's name in help.
func (n *Number) Type() string { return "N" }

// ParseNumber reads a whole number exactly, never through a float: 5000000,
// 5,000,000, 5_000_000, 1.5e9, 5M, 4Gi, 2^32, 10**9, 3*2^40, 2^64-1e9.
// An error quotes the text and names the cause.
func ParseNumber(text string) (uint64, error) {
	if len(text) > maxNumberText {
		return 0, fmt.Errorf("%.20q… is too long for a number", text)
	}
	e := expression{strings.ReplaceAll(text, "**", "^")}
	n, err := e.sum()
	switch {
	case err != nil:
	case strings.TrimSpace(e.rest) != "":
		err = errNotNumber
	case n.Sign() < 0:
		err = errNegative
	case !n.IsUint64():
		err = errTooLarge
	default:
		return n.Uint64(), nil
	}
	return 0, fmt.Errorf("%q %w", text, err)
}

// An expression is read by recursive descent, with the usual precedence.
type expression struct{ rest string }

// take consumes an operator, if it comes next.
func (e *expression) take(operator string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(e.rest), operator)
	e.rest = strings.TrimSpace(rest)
	return found
}

func (e *expression) sum() (*big.Int, error) {
	total := new(big.Int)
	for first := true; ; first = false {
		subtract := e.take("-") || e.take("−")
		if !subtract && !e.take("+") && !first {
			return total, nil
		}
		term, err := e.product()
		if err != nil {
			return nil, err
		}
		if subtract {
			term.Neg(term)
		}
		total.Add(total, term)
	}
}

func (e *expression) product() (*big.Int, error) {
	product := big.NewInt(1)
	for more := true; more; more = e.take("*") || e.take("×") {
		factor, err := e.power()
		if err != nil {
			return nil, err
		}
		product.Mul(product, factor)
	}
	return product, nil
}

func (e *expression) power() (*big.Int, error) {
	base, err := e.literal()
	if err != nil || !e.take("^") {
		return base, err
	}
	if e.take("-") {
		return nil, errFraction
	}
	exponent, err := e.power()
	if err != nil {
		return nil, err
	}
	if base.BitLen() > 1 && (exponent.BitLen() > 16 || int64(base.BitLen()-1)*exponent.Int64() > maxBits) {
		return nil, errTooLarge
	}
	return base.Exp(base, exponent, nil), nil
}

// span consumes the longest prefix whose runes all satisfy in.
func (e *expression) span(in func(rune) bool) string {
	all := e.rest
	e.rest = strings.TrimLeftFunc(all, in)
	return all[:len(all)-len(e.rest)]
}

func (e *expression) literal() (*big.Int, error) {
	digits := strings.TrimSpace(e.span(func(r rune) bool { return isDigit(r) || r == '.' || isSeparator(r) }))
	if !strings.ContainsFunc(digits, isDigit) {
		return nil, errNotNumber
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	whole, err := ungroup(whole)
	if err != nil {
		return nil, err
	}
	scale, err := e.scale()
	if err != nil {
		return nil, err
	}
	if strings.TrimFunc(fraction, isDigit) != "" || scale == nil && len(fraction) == 3 && len(whole) <= 3 && strings.Trim(whole, "0") != "" {
		return nil, errAmbiguous
	}

	value, _ := new(big.Rat).SetString("0" + whole + "." + fraction + "0")
	if scale != nil {
		value.Mul(value, scale)
	}
	if !value.IsInt() {
		return nil, errFraction
	}
	return value.Num(), nil
}

// scale reads an exponent or a suffix. It returns nil if there is neither.
func (e *expression) scale() (*big.Rat, error) {
	suffix := strings.ToUpper(e.span(unicode.IsLetter))
	letter, binary := strings.CutSuffix(suffix, "I")
	if suffix == "B" { // billion
		letter = "G"
	}
	switch rank := strings.Index("KMGTP", letter) + 1; {
	case suffix == "":
		return nil, nil
	case suffix == "E":
		sign := e.span(func(r rune) bool { return r == '+' || r == '-' })
		exponent, err := strconv.ParseInt(sign+e.span(isDigit), 10, 16)
		switch {
		case errors.Is(err, strconv.ErrSyntax):
			return nil, errNotNumber
		case exponent > maxNumberText:
			return nil, errTooLarge
		case exponent < -maxNumberText:
			return nil, errFraction
		}
		scale, _ := new(big.Rat).SetString(fmt.Sprint("1e", exponent))
		return scale, nil
	case len(letter) != 1 || rank == 0:
		return nil, errNotNumber
	case binary:
		return big.NewRat(1<<(10*rank), 1), nil
	default:
		scale, _ := new(big.Rat).SetString(fmt.Sprint("1e", 3*rank))
		return scale, nil
	}
}

// ungroup takes the separators out of digits. Underscores may stand anywhere
// between them. Anything else must separate thousands, or lakhs and crores.
func ungroup(digits string) (string, error) {
	groups := strings.Split(strings.Map(func(r rune) rune {
		if isSeparator(r) {
			return ','
		}
		return r
	}, digits), ",")
	if len(groups) == 1 {
		return digits, nil
	}
	free := strings.Count(digits, "_") == len(groups)-1
	for i, group := range groups {
		var fits bool
		switch i {
		case 0:
			fits = len(group) <= 3 && !strings.HasPrefix(group, "0")
		case len(groups) - 1:
			fits = len(group) == 3
		default:
			fits = len(group) == len(groups[1]) && (len(group) == 2 || len(group) == 3)
		}
		if group == "" || !fits && !free && !strings.Contains(digits, ",") {
			return "", errNotNumber
		}
		if !fits && !free {
			return "", errAmbiguous
		}
	}
	return strings.Join(groups, ""), nil
}

func isDigit[C byte | rune](c C) bool { return '0' <= c && c <= '9' }

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",_'’", r) }
