package progress

import (
	"bytes"
	"errors"
	"regexp"
)

// A Pattern is the user's own description of a line that shows progress.
type Pattern struct{ expression *regexp.Regexp }

// Compile reads a regular expression that has one group, a percentage, or two,
// a count and its total.
func Compile(expression string) (*Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	if groups := compiled.NumSubexp(); groups != 1 && groups != 2 {
		return nil, errors.New(`it needs one group for a percentage, or two for a count and its total, as in 'row (\d+) of (\d+)'`)
	}
	return &Pattern{compiled}, nil
}

func (p *Pattern) match(line []byte) (r ratio, found bool) {
	groups := p.expression.FindSubmatch(line)
	if groups == nil {
		return r, false
	}
	done := bytes.TrimSpace(groups[1])
	var rest []byte
	r.done, rest = cutQuantity(done)
	r.total = 100
	if len(groups) > 2 {
		total := bytes.TrimSpace(groups[2])
		r.total, _ = cutQuantity(total)
		r.step = string(done) + "/" + string(total)
	}
	return r, len(rest) < len(done) && r.total > 0 && r.done <= r.total
}
