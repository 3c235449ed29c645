package each

import (
	"fmt"
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/each/internal/template"
)

// A builtIn is a kind of job as the command. Which words are flags is settled
// from the line as it was typed, so that no input can become one.
type builtIn struct {
	kind     jobline.Kind
	origin   jobline.Origin
	settings []setting
	args     template.Words
}

// A setting is a flag and its value, which is what follows prefix in word.
type setting struct {
	name   string
	word   template.Word
	prefix int
}

func (s setting) value(item template.Item) string { return s.word.Expand(item)[s.prefix:] }

func newBuiltIn(kind jobline.Kind, words template.Words, origin jobline.Origin) (*builtIn, error) {
	b, form := &builtIn{kind: kind, origin: origin}, kind.NewForm()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(form.Own)
	flags.AddFlagSet(form.Common)
	for len(words) > 0 {
		word := words[0]
		if !strings.HasPrefix(word.Fixed(), "-") || word.Text == "-" {
			if kind.Verbatim {
				break
			}
			b.args, words = append(b.args, word), words[1:]
			continue
		}
		if words = words[1:]; word.Text == "--" {
			break
		}
		flag, prefix := lookUp(flags, word)
		switch {
		case flag == nil && word.Varies():
			return nil, fmt.Errorf("%s: an input cannot name a flag of %s", word.Text, kind.Name)
		case flag == nil:
			return nil, fmt.Errorf("%s has no flag %s", kind.Name, word.Text)
		case form.Own.Lookup(flag.Name) == nil && flag.Name != "output" && flag.Name != "force":
			return nil, fmt.Errorf("--%s belongs to each, so it goes before %s", flag.Name, kind.Name)
		case prefix > 0:
		case flag.NoOptDefVal != "":
			word = template.Word{Text: flag.NoOptDefVal}
		case len(words) == 0:
			return nil, fmt.Errorf("--%s needs a value", flag.Name)
		default:
			word, words = words[0], words[1:]
		}
		b.settings = append(b.settings, setting{flag.Name, word, prefix})
	}
	b.args = append(b.args, words...)
	return b, nil
}

// lookUp returns the flag that a word begins with, and where in the word any value begins.
func lookUp(flags *pflag.FlagSet, word template.Word) (flag *pflag.Flag, prefix int) {
	fixed := word.Fixed()
	if long, found := strings.CutPrefix(fixed, "--"); found {
		if name, _, joined := strings.Cut(long, "="); joined {
			return flags.Lookup(name), len(name) + len("--=")
		} else if !word.Varies() {
			return flags.Lookup(name), 0
		}
		return nil, 0
	}
	switch {
	case len(fixed) < 2:
		return nil, 0
	case len(word.Text) == 2:
	case strings.HasPrefix(fixed[2:], "="):
		prefix = 3
	default:
		prefix = 2
	}
	return flags.ShorthandLookup(fixed[1:2]), prefix
}

// spec makes an item's job, of which only the task and the output count.
func (b *builtIn) spec(item template.Item) (engine.Spec, error) {
	form := b.kind.NewForm()
	for _, s := range b.settings {
		flags := form.Own
		if flags.Lookup(s.name) == nil {
			flags = form.Common
		}
		if err := flags.Set(s.name, s.value(item)); err != nil {
			return engine.Spec{}, jobline.Explain(err)
		}
	}
	return form.Spec(b.args.Expand(item), b.origin)
}

// checkOutputs refuses items that would write the same file.
func (b *builtIn) checkOutputs(inputs *items.Inputs) error {
	last := -1
	for i, s := range b.settings {
		if s.name == "output" {
			last = i
		}
	}
	if last < 0 {
		return nil
	}
	folders := map[string]string{} // without their symbolic links
	output := func(index int) (typed, resolved string, err error) {
		item, err := itemAt(inputs, index)
		if err != nil {
			return "", "", err
		}
		typed = b.settings[last].value(item)
		folder, name := filepath.Split(typed)
		real, known := folders[folder]
		if !known {
			if real, err = filepath.EvalSymlinks(b.origin.Path(folder + ".")); err != nil {
				real = filepath.Clean(b.origin.Path(folder + ".")) // an earlier job may make it
			}
			if len(folders) >= 1<<16 {
				clear(folders)
			}
			folders[folder] = real
		}
		return typed, real + "/" + name, nil
	}

	// Hashes stand in for the paths, of which there may be millions.
	seed, hashes := maphash.MakeSeed(), make([]uint64, inputs.Len())
	for index := range hashes {
		_, resolved, err := output(index)
		if err != nil {
			return err
		}
		hashes[index] = maphash.String(seed, resolved)
	}
	slices.Sort(hashes)
	for i := 1; i < len(hashes); i++ {
		if hashes[i] != hashes[i-1] || i > 1 && hashes[i] == hashes[i-2] {
			continue
		}
		writers := map[string]int{}
		for index := range hashes {
			typed, resolved, err := output(index)
			if err != nil {
				return err
			}
			if other, taken := writers[resolved]; taken && resolved != "/dev/null" {
				return sharedOutput(other, index, typed)
			} else if maphash.String(seed, resolved) == hashes[i] {
				writers[resolved] = index
			}
		}
	}
	return nil
}

func sharedOutput(first, second int, path string) error {
	return fmt.Errorf("items %d and %d would both write %s; give --output a placeholder that differs, or put it before the command for one file of them all",
		first+1, second+1, jobline.Quote(path))
}
