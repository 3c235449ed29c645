// Package chart draws a job's curves: its values, and its use of cores and memory.
package chart

import (
	"math"
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/paint"
)

const (
	// The size of a panel counts its title and its axis.
	minWidth, minHeight = 30, 5
	// usageHeight is enough for cores and memory, which matter less than the job's own values.
	usageHeight = 6
	gap         = 3
	// minUsagePoints keeps a brief program from being charted.
	minUsagePoints = 5
	// A program that stays below idleCPU cores, and within idleMemory bytes, has nothing to chart.
	idleCPU, idleMemory = 0.2, 10e6
)

// View draws as many of the report's curves as fit, the values first. It is empty if none does.
func View(t *paint.Theme, report engine.Report, width, height int) paint.Block {
	values, usage := valuePanels(t, report.Curves), usagePanels(t, report.Usage)
	across := (width + gap) / (minWidth + gap)
	switch {
	case across == 0 || height < minHeight:
		return paint.Block{}
	case len(values) == 0:
		return row(t, usage, across, width, min(max(height*2/3, minHeight), usageHeight+1))
	case height < 2*minHeight+2 || len(values) <= across && len(usage) == 0:
		return row(t, slices.Concat(values, usage), max(min(across, len(values)), width/(2*minWidth)), width, height)
	}
	upper := min(len(values), across)
	lower, lowerHeight := slices.Concat(values[upper:], usage), min(usageHeight, (height-1)/2)
	if upper < len(values) {
		lowerHeight = (height - 1) / 2
	}
	return paint.Sections(row(t, values, across, width, height-1-lowerHeight), row(t, lower, across, width, lowerHeight))
}

// row puts the first few panels side by side.
func row(t *paint.Theme, panels []panel, most, width, height int) (block paint.Block) {
	panels = panels[:min(len(panels), most)]
	for i, p := range panels {
		from, to := i*(width+gap)/len(panels), (i+1)*(width+gap)/len(panels)-gap
		block = paint.Beside(block, from, p.view(t, to-from, height))
	}
	return block
}

// valuePanels makes a panel for each value. A pair such as loss and val_loss shares one.
func valuePanels(t *paint.Theme, curves []stats.Curve) (panels []panel) {
	for i, curve := range curves {
		if len(curve.Points) < 2 {
			continue
		}
		s := series{curve, t.Series(i)}
		at := slices.IndexFunc(panels, func(p panel) bool { return len(p.series) == 1 && measure(p.series[0].Name) == measure(s.Name) })
		if at < 0 {
			panels = append(panels, panel{series: []series{s}, format: number})
		} else {
			panels[at].series = append(panels[at].series, s)
		}
	}
	return panels
}

// measure returns a value's name without words such as train or val.
func measure(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" _/-.", r) })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"train", "training", "val", "valid", "validation", "test", "eval"}, word)
	}), " ")
}

func usagePanels(t *paint.Theme, usage stats.Usage) []panel {
	if len(usage.CPUCurve.Points) < minUsagePoints || len(usage.MemoryCurve.Points) < minUsagePoints {
		return nil
	}
	if usage.CPUCurve.Max < idleCPU && usage.MemoryCurve.Max-usage.MemoryCurve.Min < idleMemory {
		return nil
	}
	// The scale is whole cores, so that an idle program's noise stays flat.
	cores := max(math.Ceil(usage.CPUCurve.Max-0.1), 1)
	return []panel{
		{series: []series{{usage.CPUCurve, t.Busy}}, format: format.Cores, ceiling: cores},
		{series: []series{{usage.MemoryCurve, t.Busy}}, format: func(x float64) string { return format.Quantity(x, "B") }, ceiling: max(usage.MemoryCurve.Max, 1)},
	}
}
