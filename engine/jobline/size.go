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

// CheckLimitName says why name cannot be that of a limit of the user's own.
func CheckLimitName(name string) error {
	const longest = 64
	allowed := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r) }
	switch {
	case name == "cores":
		return fmt.Errorf("%s has a flag of its own, --weight", name)
	case name == "memory":
		return fmt.Errorf("%s has a flag of its own, --memory", name)
	case name == "" || len(name) > longest || strings.TrimFunc(name, allowed) != "" || strings.ContainsRune("-.", rune(name[0])):
		return fmt.Errorf("%q is not a name for a limit; use up to %d letters, digits, - and _", name, longest)
	}
	return nil
}
