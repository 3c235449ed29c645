package jobline

import (
	"fmt"
	"strings"
	"unicode"
)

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
