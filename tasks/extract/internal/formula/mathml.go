package formula

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A formula that is deeper or longer than these is ended there.
const (
	maxDepth = 64
	maxSize  = 8 << 10
)

// A MathML is given the tags and text of one <math> element, and writes it as a line.
type MathML struct {
	open []element
	size int
}

type element struct {
	name        string
	open, close string // the brackets of an <mfenced>
	noLine      bool   // an <mfrac> has no line
	text        []byte
	children    []string
}

// Open reports whether a formula has begun and not ended.
func (m *MathML) Open() bool { return len(m.open) > 0 }

// Full reports whether the formula is at its limits, and must be finished.
func (m *MathML) Full() bool { return len(m.open) > maxDepth || m.size > maxSize }

// Start opens an element, the first being "math".
func (m *MathML) Start(name string) {
	m.open, m.size = append(m.open, element{name: name, open: "(", close: ")"}), m.size+1
}

// Attribute gives an attribute of the element that has just started.
func (m *MathML) Attribute(key, value string) {
	switch e := &m.open[len(m.open)-1]; key {
	case "open":
		e.open = value
	case "close":
		e.close = value
	case "linethickness":
		e.noLine = strings.Trim(value, "0.ptxem") == ""
	}
}

// Text adds text to the innermost element.
func (m *MathML) Text(text []byte) {
	e := &m.open[len(m.open)-1]
	if !e.isHidden() {
		e.text, m.size = append(e.text, text...), m.size+len(text)
	}
}

// End closes the innermost element of that name, if there is one inside the <math>.
func (m *MathML) End(name string) {
	for depth := len(m.open) - 1; depth > 0; depth-- {
		if m.open[depth].name == name {
			m.closeTo(depth)
			return
		}
	}
}

// Finish closes all the elements, and returns the formula.
func (m *MathML) Finish() string {
	m.closeTo(1)
	line := m.open[0].line()
	m.open, m.size = m.open[:0], 0
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(strings.Fields(line), " "), " )", ")"), "( ", "(")
}

func (m *MathML) closeTo(depth int) {
	for last := len(m.open) - 1; last >= depth; last-- {
		outer := &m.open[last-1]
		outer.children = append(outer.children, m.open[last].line())
	}
	m.open = m.open[:depth]
}

func (e *element) isHidden() bool {
	return e.name == "annotation" || e.name == "annotation-xml" || e.name == "mphantom"
}

// child is the line of a child, which a faulty formula may lack.
func (e *element) child(i int) string {
	if i >= len(e.children) {
		return ""
	}
	return strings.TrimSpace(e.children[i])
}

// prescripts stands for <mprescripts> among the children of <mmultiscripts>.
const prescripts = "\x00"

func (e *element) line() string {
	if e.isHidden() {
		return ""
	}
	switch e.name {
	case "msup":
		return e.base() + Superscript(withoutSpaces(e.child(1))) + e.afterScripts()
	case "msub", "munder":
		return e.base() + Subscript(withoutSpaces(e.child(1))) + e.afterScripts()
	case "msubsup", "munderover":
		return e.base() + Subscript(withoutSpaces(e.child(1))) + Superscript(withoutSpaces(e.child(2))) + e.afterScripts()
	case "mover":
		if mark, name := accent(e.child(1)); name != "" {
			if utf8.RuneCountInString(e.child(0)) == 1 {
				return e.child(0) + mark
			}
			return " " + name + "(" + e.child(0) + ")"
		}
		return e.base() + Superscript(withoutSpaces(e.child(1)))
	case "mprescripts":
		return prescripts
	case "mmultiscripts":
		return e.multiscripts()
	case "mfrac":
		if e.noLine {
			return e.child(0) + " choose " + e.child(1)
		}
		return fractionEdge + group(e.child(0)) + "/" + group(e.child(1)) + fractionEdge
	case "msqrt":
		return "√" + group(strings.TrimSpace(e.row())) + " "
	case "mroot":
		return group(e.child(0)) + "^(1/" + group(e.child(1)) + ")"
	case "mfenced":
		return e.open + strings.Join(e.children, ", ") + e.close
	case "mtable":
		return strings.Join(e.children, "; ")
	case "mtr", "mlabeledtr":
		return strings.Join(e.children, " ")
	case "maction":
		return e.child(0)
	case "mspace":
		return " "
	case "mtext", "ms":
		return string(e.text) + e.row()
	}
	return token(e.name, strings.TrimSpace(string(e.text))) + e.row()
}

// fractionEdge is a space that marks the ends of a fraction until its row is joined.
const fractionEdge = "\u2009"

// row joins the children. A fraction that touches a factor gets brackets, lest (1/2)x read as 1/(2x).
func (e *element) row() string {
	var line strings.Builder
	for i, child := range e.children {
		if inner := strings.Trim(child, fractionEdge); len(inner)+2*len(fractionEdge) == len(child) {
			before, _ := utf8.DecodeLastRuneInString(line.String())
			after, _ := utf8.DecodeRuneInString(e.child(i + 1))
			switch {
			case isOperand(before) || before == ')' || isOperand(after) || after == '(':
				child = "(" + inner + ")"
			case len(e.children) > 1:
				child = inner
			}
		}
		line.WriteString(child)
	}
	return line.String()
}

func isOperand(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '√' || r == '/'
}

func (e *element) base() string {
	base := e.child(0)
	if strings.ContainsAny(base, "/+−-^ ") {
		return group(base)
	}
	return base
}

// afterScripts returns the space that separates a script written with ^ or _ from the next symbol.
func (e *element) afterScripts() string {
	last := withoutSpaces(e.child(max(1, len(e.children)-1)))
	if strings.Trim(last, "0123456789′") == "" {
		return ""
	}
	return " "
}

func (e *element) multiscripts() string {
	var before, after string
	side, lower := &after, true
	for i := 1; i < len(e.children); i++ {
		switch script := withoutSpaces(e.child(i)); {
		case script == prescripts:
			side, lower = &before, true
		case lower:
			*side, lower = *side+Subscript(script), false
		default:
			*side, lower = *side+Superscript(script), true
		}
	}
	return before + e.base() + after
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

// token spaces relations and the names of functions, and drops invisible operators.
func token(name, text string) string {
	switch {
	case text == "\u2061": // a function is applied
		return " "
	case text == "\u2062" || text == "\u2063":
		return ""
	case text == "\u2064":
		return "+"
	case name == "mo" && text == ",":
		return ", "
	case name == "mo" && utf8.RuneCountInString(text) == 1 && strings.ContainsAny(text, "=≠<>≤≥≈≡∼∝→⇒⇔↦∈∉⊂⊆"):
		return " " + text + " "
	case name != "mn" && utf8.RuneCountInString(text) > 1:
		return " " + text + " "
	}
	return text
}

// accent returns the combining form of an accent, and its name for where it spans several characters.
func accent(text string) (mark, name string) {
	switch text {
	case "^", "ˆ":
		return "\u0302", "hat"
	case "~", "˜":
		return "\u0303", "tilde"
	case "¯", "‾", "―", "ˉ":
		return "\u0304", "bar"
	case "˙", ".":
		return "\u0307", "dot"
	case "¨":
		return "\u0308", "ddot"
	case "→", "\u20d7":
		return "\u20d7", "vec"
	}
	return "", ""
}
