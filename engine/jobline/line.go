package jobline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A setting is a flag and the value that was typed for it.
type setting struct {
	flag  *pflag.Flag
	value string
}

// A recorder keeps what is typed for a flag, since a Value's String need not parse back.
type recorder struct {
	pflag.Value
	form *Form
	flag *pflag.Flag
}

func (r recorder) Set(text string) error {
	r.form.settings = append(r.form.settings, setting{r.flag, text})
	return r.Value.Set(text)
}

// line writes the job with its flags in a fixed order, and their values as typed.
func (f *Form) line(input Input) string {
	var head, flags, args []string
	prefixed := f.spec.Name != "" && strings.TrimFunc(f.spec.Name, isNameRune) == ""
	if prefixed {
		head = append(head, f.spec.Name+":")
	}
	head = append(head, f.kind.Name)

	slices.SortStableFunc(f.settings, func(a, b setting) int { return cmp.Compare(a.flag.Name, b.flag.Name) })
	for _, s := range f.settings {
		switch name := s.flag.Name; {
		case name == "force" || name == "no-shell" || name == "name" && prefixed:
		case s.flag.NoOptDefVal == "":
			flags = append(flags, "--"+name, Quote(s.value))
		case s.value == s.flag.NoOptDefVal:
			flags = append(flags, "--"+name)
		default:
			flags = append(flags, "--"+name+"="+Quote(s.value))
		}
	}

	for _, arg := range input.Args {
		args = append(args, Quote(arg))
	}
	ambiguous := input.Args // the words that could be misread
	if input.Script != "" {
		first, _, _ := cutWord(input.Script)
		args, ambiguous = []string{input.Script}, []string{first}
	} else if f.kind.Verbatim {
		flags, ambiguous = append(flags, "--no-shell"), ambiguous[:1]
	}

	switch {
	case slices.ContainsFunc(ambiguous, needsDashes):
		return strings.Join(slices.Concat(head, flags, []string{"--"}, args), " ")
	case f.kind.Verbatim:
		return strings.Join(slices.Concat(head, flags, args), " ")
	}
	return strings.Join(slices.Concat(head, args, flags), " ")
}

// needsDashes reports whether a word would pass for a flag, or make the kind before it a name.
func needsDashes(word string) bool {
	return len(word) > 1 && word[0] == '-' || strings.HasPrefix(word, ":")
}
