package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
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

// launch starts the command's jobs. A signal that comes meanwhile stops them in
// good order, unless their inputs are being read: then it ends the process, with nothing stored.
func (s *session) launch(start launch) ([]engine.ID, error) {
	if !s.readsInputs {
		s.catchSignals()
	}
	return start()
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
			s.advise(event.Job)
			batch[i], text = engine.Event{}, lines.Append(text, event, now) // a batch may be huge
			if len(text) >= writeSize || len(text) > 0 && i == len(batch)-1 {
				if _, err := os.Stdout.Write(text); err != nil && !s.wentWithTerminal(err) {
					return err
				}
				text = text[:0]
			}
		}
	}
}

// wentWithTerminal reports whether a write failed because the terminal is lost, and any pipeline on it.
func (s *session) wentWithTerminal(err error) bool {
	if (errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EPIPE)) && !s.terminalLost.Load() && s.signals.terminalHasGone() {
		s.loseTerminal()
	}
	return s.terminalLost.Load()
}

// stacks tells where any tasks panicked.
func (s *session) stacks() string {
	var text strings.Builder
	for _, job := range s.undoneJobs() {
		if job.stack != "" {
			text.WriteString(printer.Label(&engine.Status{ID: job.id, Name: job.name}) + " panicked:\n" + job.stack)
		}
	}
	return text.String()
}

// write prints a command's whole output.
func write(text string) error {
	_, err := os.Stdout.WriteString(text)
	return failed(err)
}
