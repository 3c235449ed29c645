package screen

import (
	"bytes"
	"strconv"
)

// A style is the state that SGR sequences set. The zero style is the default.
type style struct {
	attributes             uint16 // bit n is set by SGR n
	foreground, background colour
}

// A colour is the SGR parameters that select it: {31}, {38, 5, n} or {38, 2, r, g, b}.
type colour [5]uint8

const (
	bold, faint, italic, underline, reverse, struck = 1, 2, 3, 4, 7, 9

	extendedForeground, extendedBackground, extendedUnderline = 38, 48, 58
	indexed, direct                                           = 5, 2
)

// length is how many of the parameters count.
func (c colour) length() int {
	switch {
	case c[0] == 0:
		return 0
	case c[1] == indexed:
		return 3
	case c[1] == direct:
		return 5
	}
	return 1
}

// apply acts on the parameters of an SGR sequence. Blinking and hidden text are left out.
func (p *style) apply(parameters []byte) {
	for more := true; more; {
		var parameter []byte
		parameter, parameters, more = bytes.Cut(parameters, []byte(";"))
		parameter, details, hasDetails := bytes.Cut(parameter, []byte(":"))
		switch n := number(parameter); {
		case n == 0:
			*p = style{}
		case n == 24 || n == underline && string(details) == "0":
			p.attributes &^= 1 << underline
		case n <= underline || n == reverse || n == struck:
			p.attributes |= 1 << n
		case n == 22:
			p.attributes &^= 1<<bold | 1<<faint
		case n == 20+italic || n == 20+reverse || n == 20+struck:
			p.attributes &^= 1 << (n - 20)
		case n == extendedForeground || n == extendedBackground || n == extendedUnderline:
			if hasDetails { // 38:2::r:g:b has room for a colour space
				p.extend(n, bytes.Replace(details, []byte("::"), []byte(":"), 1), ":")
			} else {
				parameters = p.extend(n, parameters, ";")
				more = len(parameters) > 0
			}
		case n == 39:
			p.foreground = colour{}
		case n == 49:
			p.background = colour{}
		case n/10 == 3 || 90 <= n && n <= 97:
			p.foreground = colour{uint8(n)}
		case n/10 == 4 || 100 <= n && n <= 107:
			p.background = colour{uint8(n)}
		}
	}
}

// extend reads an indexed or direct colour, and returns the parameters after it.
func (p *style) extend(which int, parameters []byte, separator string) []byte {
	c := colour{uint8(which)}
	for i := 1; i < max(c.length(), 2); i++ {
		var parameter []byte
		parameter, parameters, _ = bytes.Cut(parameters, []byte(separator))
		c[i] = uint8(number(parameter))
	}
	switch {
	case c.length() == 1:
	case which == extendedForeground:
		p.foreground = c
	case which == extendedBackground:
		p.background = c
	}
	return parameters
}

// change appends the sequences that lead from p to next.
func (p style) change(to []byte, next style) []byte {
	if p != (style{}) {
		to = append(to, "\x1b[0m"...)
	}
	if next == (style{}) {
		return to
	}
	to = append(to, "\x1b["...)
	add := func(parameters ...uint8) {
		for _, n := range parameters {
			to = append(strconv.AppendUint(to, uint64(n), 10), ';')
		}
	}
	for n := range uint8(struck + 1) {
		if next.attributes&(1<<n) != 0 {
			add(n)
		}
	}
	add(next.foreground[:next.foreground.length()]...)
	add(next.background[:next.background.length()]...)
	to[len(to)-1] = 'm'
	return to
}
