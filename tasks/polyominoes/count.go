package polyominoes

import (
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/shapes"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/sweep"
)

// A countTask counts every size up to cells.
type countTask struct {
	cells  int
	kind   shapes.Kind
	format string
}

// parallelStrips returns how many strips to sweep at once. Small strips have too few
// buckets to keep every core busy, and large ones take too much memory to share.
func (c countTask) parallelStrips(limits engine.Limits) int {
	strip, _ := sweep.Memory(c.cells)
	return max(1, min(limits.Cores, int(min(256<<20, limits.Memory/2)/strip)))
}

func (c countTask) Needs(limits engine.Limits) engine.Needs {
	strip, core := sweep.Memory(c.cells)
	strips := c.parallelStrips(limits)
	// With several strips under way, some buckets wait for a core, half swept.
	buckets := min(strips, 2) * limits.Cores
	return engine.Needs{
		Memory:         uint64(strips)*strip + uint64(buckets)*core,
		Output:         engine.OutputWhole,
		OutputOptional: c.format == formatTable,
	}
}

func (c countTask) Run(w *engine.Worker) error {
	var t totals
	all, total := terms(c.cells), 0.0
	for _, term := range all {
		total += term.cost()
	}
	return engine.Divide(w, engine.Plan[totals, term, solved]{
		State: &t,
		Begin: func(w *engine.Worker) error { return c.publish(w, &t, 1) },
		Next: func(i int, _ term) (term, bool) {
			if i >= len(all) {
				return term{}, false
			}
			return all[i], true
		},
		Kernel: termKernel(sync.OnceValue(newPool)),
		Fold: func(w *engine.Worker, s solved) error {
			if final, err := t.add(s); err != nil || !final {
				return err
			}
			return c.reportFinalSize(w, &t)
		},
		Weight: term.cost,
		Total:  total,
		Lanes:  c.parallelStrips(w.Limits()),
	})
}

// reportFinalSize reports the size that has just become final.
func (c countTask) reportFinalSize(w *engine.Worker, t *totals) error {
	latest, err := t.counts(t.Final)
	if err != nil {
		return err
	}
	if err := c.publish(w, t, t.Final); err != nil {
		return err
	}
	return w.Milestone(latest.values()...)
}

// publish reports all final sizes, and writes those from first on.
func (c countTask) publish(w *engine.Worker, t *totals, first int) error {
	report := engine.Report{
		Table:    stats.Table{Header: []string{"n", "free", "one-sided", "fixed"}},
		Pictures: shapes.Sample(max(t.Final, min(c.cells, 5)), picturedShapes),
	}
	for size := 1; size <= t.Final; size++ {
		row, err := t.counts(size)
		if err != nil {
			return err
		}
		if size >= first {
			if _, err := w.Write([]byte(c.text(row))); err != nil {
				return err
			}
		}
		report.Table.Rows = append(report.Table.Rows,
			[]string{strconv.Itoa(size), row.free.String(), row.oneSided.String(), row.fixed.String()})
		if size == t.Final {
			report.Values, report.Step = row.values(), fmt.Sprintf("n = %d", size)
			report.Summary = fmt.Sprintf("%s %s of size %d", humanize.BigComma(sum(row.of(c.kind))), c.kind, size)
		}
	}
	if 0 < t.Final && t.Final < c.cells {
		report.Summary = fmt.Sprintf("through n = %d of %d", t.Final, c.cells)
	}
	w.Report(report)
	return nil
}

func (c counts) values() engine.Values {
	return engine.Values{
		engine.Int("n", c.cells), engine.BigInt("free", c.free),
		engine.BigInt("one_sided", c.oneSided), engine.BigInt("fixed", c.fixed),
	}
}

// text returns one size's line of output, after the header if it is the first.
func (c countTask) text(row counts) string {
	if c.format == formatBFile {
		return fmt.Sprintf("%d %v\n", row.cells, row.of(c.kind))
	}
	layout, oneSided := "%v,%v,%v,%v\n", "one_sided"
	if c.format == formatTable {
		oneSided = "one-sided"
		width := max(len(oneSided), int(math.Log10(roughCount(c.cells, shapes.Fixed)))+1)
		layout = fmt.Sprintf("%%2v  %%%[1]dv  %%%[1]dv  %%%[1]dv\n", width)
	}
	text := fmt.Sprintf(layout, row.cells, row.free, row.oneSided, row.fixed)
	if row.cells == 1 {
		return fmt.Sprintf(layout, "n", "free", oneSided, "fixed") + text
	}
	return text
}
