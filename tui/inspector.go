package tui

import (
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/paint"
)

type inspectionMsg engine.Inspection

func (m *Model) inspect() tea.Msg { return inspectionMsg(m.source.Inspect()) }

// inspectAgain keeps the engine pane's timers and machines up to date while no
// running job brings news.
func (m *Model) inspectAgain() tea.Cmd {
	in := m.inspection
	if !m.showEngine || m.inspecting || in.Running > 0 || len(in.Timers)+in.Writes+len(in.Machines) == 0 {
		return nil
	}
	m.inspecting = true
	return tea.Tick(time.Second, func(time.Time) tea.Msg { return m.inspect() })
}

func (m *Model) engineView(width int) paint.Block {
	t, in := m.theme, m.inspection
	alive := fmt.Sprintf("%d running · %d paused · %d waiting · %d being saved", in.Running, in.Paused, in.Waiting, in.Writes)
	memory := format.Quantity(float64(in.Memory), "B") + " of " + format.Quantity(float64(in.Limits.Memory), "B") + " set aside"
	facts := []fact{
		{"alive", paint.Lines(t.Plain.Text(alive))},
		{"memory", paint.Lines(t.Plain.Text(memory))},
		{"loop lag", paint.Lines(t.Plain.Text(format.Duration(in.Lag)))},
		{},
		{"cores", m.holdersView(width)},
		{},
		{"timers", m.timersView()},
	}
	if len(in.Machines) > 0 {
		facts = append(facts, fact{}, fact{"machines", m.machinesView(width)})
	}
	return m.labelled(facts...)
}

// holdersView has a line for each job that holds cores, and one for the idle cores.
func (m *Model) holdersView(width int) paint.Block {
	t, holders, cores := m.theme, m.coreHolders(), m.inspection.Limits.Cores
	marks := min(cores, maxCoreMarks)
	line := func(ink paint.Ink, mark string, n int, who paint.Text) paint.Text {
		return paint.Join(ink.Repeat(mark, min(n, marks)).Left(marks), t.Plain.Text(fmt.Sprintf(" %*d  ", len(format.Count(cores)), n)), who)
	}
	var lines []paint.Text
	for _, j := range slices.Compact(slices.Clone(holders)) {
		n := len(keep(holders, func(other *job) bool { return other == j }))
		lines = append(lines, line(t.Busy, "▰", n, t.Plain.Text(j.Name).Cut(width/2)))
	}
	if idle := cores - len(holders); idle > 0 {
		lines = append(lines, line(t.Muted, "▱", idle, t.Muted.Text("idle")))
	}
	// The holders change with every time slice: what is below must not jump.
	return paint.Lines(lines...).Fit(max(len(lines), min(cores, m.inspection.Running+1)))
}

func (m *Model) timersView() paint.Block {
	t, timers := m.theme, m.inspection.Timers
	if len(timers) == 0 {
		return paint.Lines(t.Muted.Text("none"))
	}
	return paint.Lazy(len(timers), func(i int) paint.Text {
		name := fmt.Sprint("job ", timers[i].Job)
		if j := m.byID[timers[i].Job]; j != nil {
			name = j.Name
		}
		return paint.Join(t.Plain.Text(format.Countdown(timers[i].In)).Left(9), t.Muted.Text(timers[i].Kind).Left(12), t.Plain.Text(name))
	})
}

// machinesView sums up the cluster, and then has a line for each machine.
func (m *Model) machinesView(width int) paint.Block {
	t, machines := m.theme, m.inspection.Machines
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
		return paint.Join(name, paint.JoinWith(paint.Space(2), m.coreMeter(machine.Busy, machine.Cores), rate))
	}))
}
