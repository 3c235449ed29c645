package jobline

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// A Size is a [pflag.Value] for a number of bytes: 512M, 8GB, 1.5GiB.
type Size uint64

// Set parses text.
func (s *Size) Set(text string) error {
	number := strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(text)), " ", "")
	hasUnit := strings.TrimRightFunc(number, unicode.IsLetter) != number
	value, err := ParseNumber(strings.Replace(strings.TrimSuffix(number, "B"), "I", "i", 1))
	switch {
	case err != nil:
		return fmt.Errorf("%q is not a size; write it like 512M, 8GB or 1.5GiB", text)
	case !hasUnit && value > 0 && value < 1e6:
		return fmt.Errorf("%q needs a unit, as in %[2]dM or %[2]dG", text, value)
	}
	*s = Size(value)
	return nil
}

func (s *Size) String() string { return strconv.FormatUint(uint64(*s), 10) }

// Type is the value's name in help.
func (s *Size) Type() string { return "SIZE" }
