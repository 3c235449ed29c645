package app

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

func (p *program) format() printer.Format {
	if p.json {
		return printer.JSON
	}
	return printer.Plain
}

// showLines runs jobs in this process and prints their events, as plain lines or JSON, until none is alive.
func (s *session) showLines(start launch) error {
	if err := s.runHere(); err != nil {
		return err
	}
	events := s.local.Subscribe(engine.Lossless)
	ids, err := s.launch(start)
	if err != nil {
		return err
	}
	return s.run(view{show: func() error {
		err := s.printEvents(events)
		if err == nil {
			fmt.Fprint(os.Stderr, s.stacks(), s.resumeHint())
		}
		return err
	}}, ids)
}

func (s *session) printEvents(events *engine.Subscription) error {
	const writeSize = 64 << 10
	defer events.Close()
	lines := printer.New(s.format(), time.Duration(s.interval))
	var text []byte
	for {
		batch, err := events.Next(context.Background())
		if err != nil {
			return nil // the jobs have stopped
		}
		now := time.Now()
		for i, event := range batch {
			s.record(event)
			s.showWarnings(event.Job)
			batch[i], text = engine.Event{}, lines.Append(text, event, now) // a batch may be huge
			if len(text) >= writeSize || len(text) > 0 && i == len(batch)-1 {
				if _, err := os.Stdout.Write(text); err != nil && !s.isTerminalLoss(err) {
					return err
				}
				text = text[:0]
			}
		}
	}
}
