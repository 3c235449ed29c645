package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Script is a command for the shell.
//
// Every input goes into it in single quotes, where no character but the quote
// means anything in any locale. Other quotes are closed before it and opened
// again after it. Wherever that would not be enough, the script is refused.
type Script struct {
	text  string
	holes []hole
}

// A hole is a placeholder, and what its place in the script calls for.
type hole struct {
	placeholder
	before, after string // close and reopen the quotes around it
	argument      bool   // it is a whole, unquoted argument, and may become several
	plainIsSafe   bool   // an input of letters and digits needs no quotes here
	literal       bool   // it is escaped or in a comment, and stays as it is
}

// ParseScript is [ParseWords] for a script.
func ParseScript(text string, columns []string) (*Script, error) {
	s, err := parseScript(text, columns)
	if err != nil || len(s.holes) > 0 {
		return s, err
	}
	if s, err = parseScript(strings.TrimRight(text, " \t\n")+" {}", columns); errors.Is(err, errInnerShell) {
		return nil, err
	} else if err != nil || len(s.holes) == 0 || !s.holes[0].argument {
		return nil, errors.New("the command has no placeholder, and the input cannot go at its end; put {} where it belongs")
	}
	return s, nil
}

func parseScript(text string, columns []string) (*Script, error) {
	placeholders, err := find(text, columns)
	if err != nil {
		return nil, err
	}
	a := analysis{text: text, masked: mask(text, placeholders)}
	for _, p := range placeholders {
		a.holes = append(a.holes, hole{placeholder: p})
	}
	file, err := Parse(a.masked)
	if err != nil {
		digits := slices.Clone(placeholders)
		for i := range digits {
			digits[i].source = itemNumber
		}
		if _, stillErr := Parse(mask(text, digits)); stillErr == nil { // so the shell wants a number there
			return nil, errArithmetic
		}
		return nil, err
	}
	for i := range a.holes {
		if err := a.place(&a.holes[i], file); err != nil {
			return nil, err
		}
	}
	return &Script{text, slices.DeleteFunc(a.holes, func(h hole) bool { return h.literal })}, nil
}

// Parse parses a script as bash does.
func Parse(script string) (*syntax.File, error) {
	// The parser takes only UTF-8, and to a shell any other byte is a letter.
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(ascii(script)), "")
	if err != nil {
		return nil, fmt.Errorf("the shell could not read the command: %w", err)
	}
	return file, nil
}

func ascii(text string) string {
	if strings.ToValidUTF8(text, "") == text {
		return text
	}
	masked := []byte(text)
	for i, b := range masked {
		if b >= 0x80 {
			masked[i] = '.'
		}
	}
	return string(masked)
}

// Masked is a script that parses as it will once its placeholders, but for any that name columns, are filled in.
func Masked(script string) string {
	const inputs = 99                                       // more than any line has lists
	placeholders, _ := find(script, make([]string, inputs)) // ParseScript tells of any error
	return mask(script, placeholders)
}

// mask writes over each placeholder with what parses as it will once it is filled in.
func mask(text string, placeholders []placeholder) string {
	masked := []byte(text)
	for _, p := range placeholders {
		filler := "1"
		if p.isInput() {
			filler = "."
		}
		copy(masked[p.start:], strings.Repeat(filler, p.end-p.start))
	}
	return string(masked)
}

type analysis struct {
	text, masked string
	holes        []hole
}

func holds(node syntax.Node, p placeholder) bool {
	return int(node.Pos().Offset()) <= p.start && p.end <= int(node.End().Offset())
}

func (a *analysis) holdsInput(node syntax.Node) bool {
	return slices.ContainsFunc(a.holes, func(h hole) bool { return h.isInput() && holds(node, h.placeholder) })
}

// pathTo returns the nodes from the file down to the text that holds p, or nil if there is none.
// It looks everywhere, since a here-document lies outside its command.
func pathTo(file *syntax.File, p placeholder) (found []syntax.Node) {
	var path []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		switch node.(type) {
		case *syntax.Lit, *syntax.SglQuoted, *syntax.Comment:
			if holds(node, p) {
				found = slices.Clone(path)
			}
		}
		return true
	})
	return found
}

// place works out how h is filled in, or why it cannot be.
func (a *analysis) place(h *hole, file *syntax.File) error {
	path := pathTo(file, h.placeholder)
	if len(path) == 0 {
		return unsafeIn("that place")
	}
	leaf, parent := path[len(path)-1], path[len(path)-2]
	backslashes := h.start - len(strings.TrimRight(a.masked[:h.start], `\`))
	escaped := backslashes%2 == 1
	_, inComment := leaf.(*syntax.Comment)
	_, inDouble := parent.(*syntax.DblQuoted)
	single, inSingle := leaf.(*syntax.SglQuoted)

	switch {
	case inComment || escaped && !inDouble && !inSingle:
		h.literal = true
		return nil
	case inDouble:
		h.before, h.after = `"`, `"`
	case inSingle && single.Dollar:
		h.before, h.after = `'`, `$'`
	case inSingle:
		h.before, h.after, escaped = `'`, `'`, false
	}
	if escaped {
		h.before = `\` + h.before
	}
	if !h.isInput() && !escaped && !a.followsName(h) {
		h.before, h.after, h.plainIsSafe = "", "", true // digits, which may also serve in arithmetic
		return nil
	}
	for i, node := range path[:len(path)-1] {
		if err := a.check(node, path[i+1]); err != nil {
			return err
		}
	}

	if word, ok := parent.(*syntax.Word); ok && !inSingle {
		text := a.masked[word.Pos().Offset():word.End().Offset()]
		if a.inSequence(h, word) {
			return errors.New("a placeholder cannot stand in a sequence such as {1..9}; use $(seq ...)")
		}
		beforeRedirect := strings.IndexAny(a.masked[word.End().Offset():], "<>") == 0
		_, redirected := path[len(path)-3].(*syntax.Redirect)
		call, called := path[len(path)-3].(*syntax.CallExpr)
		called = called && word != call.Args[0]
		h.argument = called && len(text) == h.end-h.start
		h.plainIsSafe = (called || redirected) && !beforeRedirect && !strings.ContainsAny(text, "$~{[")
	}
	return nil
}

// inSequence reports whether h is between braces that hold "..", where bash disregards some quotes.
func (a *analysis) inSequence(h *hole, word *syntax.Word) bool {
	start := int(word.Pos().Offset())
	open := start + strings.LastIndexAny(a.masked[start:h.start], "{}")
	length := strings.IndexByte(a.masked[h.end:word.End().Offset()], '}')
	return open >= start && a.masked[open] == '{' && length >= 0 && strings.Contains(a.text[open:h.end+length], "..")
}

// followsName reports whether h comes straight after a variable, as in $run{#}.
func (a *analysis) followsName(h *hole) bool {
	rest := strings.TrimRightFunc(a.masked[:h.start], func(r rune) bool { return syntax.ValidName("_" + string(r)) })
	return strings.HasSuffix(rest, "$")
}

var errArithmetic = errors.New("a placeholder in arithmetic could run the input as code; use expr, [ ] or awk -v")

// check refuses an input within child, where its parent node would do more with it than pass it on.
func (a *analysis) check(node, child syntax.Node) error {
	switch node := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return errArithmetic
	case *syntax.ParamExp:
		if !node.Short {
			return errors.New("a placeholder cannot stand inside ${...}; set a variable first, as in v={}")
		}
	case *syntax.CmdSubst:
		if node.Backquotes {
			return errors.New("a placeholder cannot stand inside backquotes; use $(...)")
		}
	case *syntax.ExtGlob:
		return unsafeIn("an extended pattern")
	case *syntax.FuncDecl:
		if child != node.Body {
			return unsafeIn("a function's name")
		}
	case *syntax.Redirect:
		switch node.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			return errors.New("a placeholder cannot stand in a here-document; set a variable first, as in v={}")
		case syntax.DplIn, syntax.DplOut: // bash expands their word twice
			return unsafeIn(node.Op.String())
		}
	case *syntax.Assign:
		if child == node.Index {
			return unsafeIn("a subscript")
		}
	case *syntax.ArrayElem:
		if child == node.Index {
			return unsafeIn("a subscript")
		}
	case *syntax.DeclClause:
		if slices.ContainsFunc(node.Args, func(assign *syntax.Assign) bool { return assign.Name == nil }) {
			return unsafeIn(node.Variant.Value) // a name, or a value under a flag such as -i
		}
	case *syntax.UnaryTest:
		if node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar {
			return unsafeIn("[[ -v ]]")
		}
	case *syntax.BinaryTest:
		if node.Op >= syntax.TsEql && node.Op <= syntax.TsGtr {
			return fmt.Errorf("%w; compare with [ ] instead", unsafeIn("the arithmetic of [[ "+node.Op.String()+" ]]"))
		}
	case *syntax.CallExpr:
		arguments := make([]argument, len(node.Args))
		for i, word := range node.Args {
			text := a.masked[word.Pos().Offset():word.End().Offset()]
			arguments[i] = argument{withoutQuotes(text), a.holdsInput(word)}
		}
		return checkArguments(arguments)
	}
	return nil
}

// withoutQuotes is enough to recognise a command's name or an option.
func withoutQuotes(word string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`'"\{}`, r) {
			return -1
		}
		return r
	}, word)
}

// Expand returns the script for an item.
func (s *Script) Expand(item Item) string {
	var script strings.Builder
	at := 0
	for _, h := range s.holes {
		script.WriteString(s.text[at:h.start])
		at = h.end
		values := h.values(item)
		if !h.argument {
			values = []string{strings.Join(values, " ")}
		}
		for i, value := range values {
			if i > 0 {
				script.WriteByte(' ')
			}
			script.WriteString(h.fill(value))
		}
	}
	script.WriteString(s.text[at:])
	return script.String()
}

func (h hole) fill(value string) string {
	if h.plainIsSafe && isPlain(value) {
		return value
	}
	inside := strings.ReplaceAll(value, "'", `'\''`)
	if h.before == "'" && h.after == "'" {
		return inside
	}
	return h.before + "'" + inside + "'" + h.after
}

func isPlain(value string) bool {
	return value != "" && !strings.ContainsFunc(value, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_./+", r)
	})
}
