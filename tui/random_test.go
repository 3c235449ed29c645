package tui

import (
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
)

func TestRandomInputAndEventsLeaveEveryFrameWhole(t *testing.T) {
	keys := append(strings.Split("1239jjkkgGs xrRSX+-dyhe?/fnNoz素\r\r\r\t\x7f", ""), esc, esc, esc, esc, up, down, right, "\x1b[5~", "\x1b[6~")
	options := testOptions()
	options.Ready = []string{"primes 5"}
	for seed := range uint64(4) {
		random, jobs := rand.New(rand.NewPCG(seed, 0)), everyState()
		dashboardWith(t, options, jobs[:seed], func(s *session) {
			s.history, s.receipt.IDs = jobs, []engine.ID{1}
			if seed%2 == 0 {
				s.store(1, numberedLines(1, 50)...)
			}
			width, height := 80, 24
			for range 400 {
				switch job := jobs[random.IntN(len(jobs))]; random.IntN(14) {
				case 0:
					width, height = random.IntN(1+random.IntN(200)), random.IntN(1+random.IntN(60))
					s.resize(width, height)
				case 1:
					job.State = jobs[random.IntN(len(jobs))].State
					s.report(job)
				case 2:
					s.publish(engine.Event{Type: engine.Removed, Job: &job})
				case 3:
					s.log(job, strings.Repeat("z \x1b[31m素", random.IntN(40)))
				case 4:
					s.send(tea.MouseClickMsg{Button: tea.MouseLeft, X: random.IntN(200), Y: random.IntN(60)}, tea.MouseWheelMsg{Button: tea.MouseWheelDown})
					s.pass(awaitTimeout)
				default:
					s.press(keys[random.IntN(len(keys))] + keys[random.IntN(len(keys))])
				}
				lines := strings.Split(s.model.View().Content, "\n")
				for _, line := range lines {
					if len(lines) != max(height, 1) || ansi.StringWidthWc(line) > width {
						t.Fatalf("with seed %d, this is no %dx%d screen:\n%s", seed, width, height, s.screen())
					}
				}
			}
		})
	}
}
