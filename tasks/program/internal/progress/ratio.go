package progress

import (
	"strings"
)

// A ratio is one figure of progress: so much done, out of a total.
type ratio struct {
	done, total float64
	label       string // the word before it
	step        string // the count as it was written; empty for a percentage
	bare        bool   // it is an epoch that was printed without a total
}

func (r ratio) fraction() float64 { return r.done / r.total }

func (r ratio) complete() bool { return r.done == r.total }

func (r ratio) isCount() bool { return r.step != "" }

// hasUnit reports whether the count is written with a unit, as in 977k/2.86M.
func (r ratio) hasUnit() bool { return strings.ContainsAny(r.step, "kKMGT") }

// isBehind reports whether r is less than earlier. A prefix may stand for 1,024
// where it is read as 1,000, so a count can seem to fall a little when its unit changes.
func (r ratio) isBehind(earlier ratio) bool {
	return r.done < earlier.done && (!r.hasUnit() || r.done < earlier.done*(1-unitError))
}

func (f figure) ratio() ratio {
	r := ratio{done: f.done, total: f.total, label: f.label()}
	if !f.percent {
		r.step = strings.Join(strings.Fields(string(f.text)), " ")
	}
	return r
}
