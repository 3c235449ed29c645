// Host is a Bubble Tea program of its own, with quern's job list inside it.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"charm.land/bubbles/v2/help"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui"
)

type bakery struct {
	oven manager.Manager
	list *tui.List
	help help.Model

	loaves int
	note   string
}

func (b *bakery) Init() tea.Cmd { return tea.Batch(b.list.Init(), b.bake()) }

func (b *bakery) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		b.list.SetSize(msg.Width-2, 5) // inside a border
	case tea.KeyPressMsg:
		switch key := msg.String(); {
		case key == "ctrl+c", key == "q" && !b.list.Capturing():
			return b, tea.Quit
		case key == "b" && !b.list.Capturing():
			return b, b.bake()
		}
	case tui.IdleMsg:
		b.note = "The oven is empty: " + msg.Summary + "."
	case error:
		b.note = msg.Error()
	}
	return b, b.list.Update(msg)
}

func (b *bakery) View() tea.View {
	box := lipgloss.NewStyle().Border(lipgloss.RoundedBorder())
	return tea.NewView("The bakery: b bakes a loaf, q quits. " + b.note + "\n" + box.Render(b.list.View()) + "\n" + b.help.View(b.list))
}

// bake starts a job. Submit may wait, so it runs in a command.
func (b *bakery) bake() tea.Cmd {
	b.loaves, b.note = b.loaves+1, ""
	spec := engine.Spec{Name: fmt.Sprint("loaf ", b.loaves), Task: engine.TaskFunc(loaf)}
	return func() tea.Msg {
		_, err := b.oven.Submit(manager.Submission{Specs: []engine.Spec{spec}})
		return err
	}
}

func loaf(w *engine.Worker) error {
	const steps = 3000
	for step := range steps {
		w.Progress(float64(step) / steps)
		_ = w.Wait(func(context.Context) error { time.Sleep(20 * time.Millisecond); return nil })
		if err := w.Yield(); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	e := engine.New(engine.Options{})
	oven := manager.FromEngine(e)
	list := tui.NewList(oven, tui.Options{Name: "bakery"})

	_, err := tea.NewProgram(&bakery{oven: oven, list: list, help: help.New()}).Run()
	list.Close()
	e.Close()
	if err != nil {
		log.Fatal(err)
	}
}
