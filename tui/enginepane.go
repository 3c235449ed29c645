package tui

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// meter is "▰▰▱▱ 2/4".
func meter(t *paint.Theme, used, size int) paint.Text {
	marks := min(size, maxCoreMarks)
	lit := min((used*marks+size-1)/max(size, 1), marks)
	return paint.Join(t.Busy.Repeat("▰", lit), t.Muted.Repeat("▱", marks-lit), t.Muted.Text(fmt.Sprintf(" %d/%d", used, size)))
}

func (m *inspector) view(width int) paint.Block {
	t, in := m.c.theme, m.last
	alive := fmt.Sprintf("%d running · %d paused · %d waiting · %d being saved", in.Running, in.Paused, in.Waiting, in.Writes)
	memory := format.Bytes(in.Memory) + " of " + format.Bytes(in.Limits.Memory) + " set aside"
	facts := []paint.Fact{
		{Label: "alive", Lines: paint.Lines(t.Plain.Text(alive))},
		{Label: "memory", Lines: paint.Lines(t.Plain.Text(memory))},
		{Label: "loop lag", Lines: paint.Lines(t.Plain.Text(format.Duration(in.Lag)))},
		{},
		{Label: "cores", Lines: m.holdersView(width)},
	}
	for _, limit := range in.Named {
		facts = append(facts, paint.Fact{Label: limit.Name, Lines: paint.Lines(meter(t, limit.Used, limit.Size))})
	}
	facts = append(facts, paint.Fact{}, paint.Fact{Label: "timers", Lines: m.timersView()})
	if len(in.Machines) > 0 {
		facts = append(facts, paint.Fact{}, paint.Fact{Label: "machines", Lines: m.machinesView(width)})
	}
	return t.Facts(facts...)
}

// holdersView has a line for each job that holds cores, and one for the idle cores.
func (m *inspector) holdersView(width int) paint.Block {
	t, holders, cores := m.c.theme, m.coreHolders(), m.last.Limits.Cores
	marks := min(cores, maxCoreMarks)
	line := func(style paint.Style, mark string, n int, who paint.Text) paint.Text {
		return paint.Join(style.Repeat(mark, min(n, marks)).Left(marks), t.Plain.Text(fmt.Sprintf(" %*d  ", len(format.Count(cores)), n)), who)
	}
	var lines []paint.Text
	typeahead := map[engine.ID]int{}
	for _, id := range holders {
		typeahead[id]++
	}
	for _, id := range slices.Sorted(maps.Keys(typeahead)) {
		lines = append(lines, line(t.Busy, "▰", typeahead[id], t.Plain.Text(m.label(id)).Cut(width/2)))
	}
	if idle := cores - len(holders); idle > 0 {
		lines = append(lines, line(t.Muted, "▱", idle, t.Muted.Text("idle")))
	}
	// The holders change with every time slice. A fixed height keeps the lines below still.
	return paint.Lines(lines...).Fit(max(len(lines), min(cores, m.last.Running+1)))
}

func (m *inspector) timersView() paint.Block {
	t, timers := m.c.theme, m.last.Timers
	if len(timers) == 0 {
		return paint.Lines(t.Muted.Text("none"))
	}
	return paint.Lazy(len(timers), func(i int) paint.Text {
		return paint.Join(t.Plain.Text(format.Countdown(timers[i].In)).Left(9), t.Muted.Text(timers[i].Kind).Left(12), t.Plain.Text(m.label(engine.ID(timers[i].Job))))
	})
}

// machinesView sums up the cluster, and then has a line for each machine.
func (m *inspector) machinesView(width int) paint.Block {
	t, machines := m.c.theme, m.last.Machines
	var usable, cores, busy, nameWidth int
	for _, machine := range machines {
		nameWidth = max(nameWidth, t.Plain.Text(machine.Name).Width())
		if machine.Problem == "" {
			usable, cores, busy = usable+1, cores+machine.Cores, busy+machine.Busy
		}
	}
	total := fmt.Sprintf("%d of %d usable · %d of %d cores busy", usable, len(machines), busy, cores)
	return paint.Stack(paint.Lines(t.Plain.Text(total)), paint.Lazy(len(machines), func(i int) paint.Text {
		machine := machines[i]
		name := t.Plain.Text(machine.Name).Left(min(nameWidth, width/3) + 2)
		if machine.Problem != "" {
			return paint.Join(name, t.Bad.Text("✗ "+machine.Problem))
		}
		var rate paint.Text
		if machine.Rate > 0 {
			rate = t.Muted.Text(format.Rate(machine.Rate, ""))
		}
		return paint.Join(name, paint.JoinWith(paint.Space(2), meter(t, machine.Busy, machine.Cores), rate))
	}))
}

func (m *inspector) label(id engine.ID) string {
	if j := m.c.set.Get(id); j != nil {
		return j.Label
	}
	return fmt.Sprint("job ", id)
}
