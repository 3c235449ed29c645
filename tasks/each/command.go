package each

import (
	"errors"
	"strings"

	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/each/internal/template"
	"github.com/quern-tui/quern/tasks/program"
)

// A command is what each item runs. It has words or a script; and a builtIn, if the words are a kind of job.
type command struct {
	words   template.Words
	script  *template.Script
	builtIn *builtIn
}

// compile needs the name of each input, or "" for one that has none.
func (t typedCommand) compile(columns []string) (c command, err error) {
	if t.Words == nil {
		c.script, err = template.ParseScript(t.Script, columns)
	} else {
		c.words, err = template.ParseWords(t.Words, columns)
	}
	return c, err
}

func (j *job) compile(columns []string) (command, error) {
	if template.HasPlaceholder(j.input.Output, columns) {
		return command{}, errors.New("--output before the command is one file for all the items; " +
			"for a file each, redirect in a quoted command, as in 'sort {} > {.}.out', or give a built-in kind its own --output")
	}
	c, err := j.line.command.compile(columns)
	if err != nil || c.words == nil {
		return c, err
	}
	kind, found := findKind(j.input.Catalogue, c.words[0].Text)
	switch {
	case found && kind.PerItem:
		return c, errors.New("an item cannot have items of its own; give one each several ::: lists")
	case found:
		c.builtIn, err = newBuiltIn(kind, c.words[1:], j.program.Origin)
	}
	return c, err
}

// itemAt returns what an item's placeholders stand for, in the first slot.
func itemAt(inputs *items.Inputs, index int) (template.Item, error) {
	values, err := inputs.At(index)
	return template.Item{Inputs: values, Number: index + 1, Slot: 1}, err
}

// program fills in an item's words or script.
func (c command) program(base program.Command, item template.Item) program.Command {
	if c.script != nil {
		base.Script = c.script.Expand(item)
	} else {
		base.Words = c.words.Expand(item)
	}
	return base
}

// text is an item's command as it could be typed.
func (c command) text(item template.Item) string {
	if c.script != nil {
		return c.script.Expand(item)
	}
	return quoteAll(c.words.Expand(item))
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = jobline.Quote(word)
	}
	return strings.Join(quoted, " ")
}
