// Package display shows the jobs of package work: as live rows at the foot of a
// terminal, or else as plain lines.
//
// The program may print, read its terminal, run others or exit at any moment.
// So the display takes none of its streams, and leaves the terminal's modes as
// they are; see [footer] and [keyboard].
package display

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

const (
	// firstFrame is the delay before the first drawing, so that quick jobs leave no flicker.
	firstFrame  = 150 * time.Millisecond
	framePeriod = 100 * time.Millisecond
	keyPeriod   = 20 * time.Millisecond
	// plainPeriod is the time between a job's plain lines.
	plainPeriod = 5 * time.Second

	cancelKeys = "123456789"
	pauseKey   = ' '
)

// A Job is something to show. Its methods must be quick.
type Job interface {
	Row() Row
	Cancel()
	SetPaused(bool)
}

// A Row is a job at one moment.
type Row struct {
	Status   *engine.Status
	Values   string // on one line
	Failure  string // the latest
	Pausable bool
	// Nested jobs run inside another. They have no key, and leave no line unless they fail.
	Nested bool

	key byte // zero if it has none
}

type entry struct {
	Job
	key    byte
	nested bool
}

// A Display shows jobs. Its methods may be called from any goroutine, and block while the output does.
type Display struct {
	out     *os.File
	closing chan struct{}
	loop    sync.WaitGroup

	mu       sync.Mutex
	entries  []entry
	renderer *renderer // nil for plain lines, like the next two
	footer   *footer
	keys     *keyboard
}

// Open starts a display on out. It must be closed.
func Open(out *os.File) *Display {
	d := &Display{out: out, closing: make(chan struct{})}
	if terminal.CanDraw(out) {
		d.renderer, d.footer, d.keys = newRenderer(), &footer{out: out}, openKeyboard()
		d.loop.Go(d.animate)
	} else {
		d.loop.Go(d.printPlainLines)
	}
	return d
}

// Add begins to show a job.
func (d *Display) Add(job Job) {
	row := job.Row()
	added := entry{Job: job, nested: row.Nested}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range []byte(cancelKeys) {
		if !added.nested && added.key == 0 && d.withKey(key) == nil {
			added.key = key
		}
	}
	d.entries = append(d.entries, added)
	if d.footer == nil && !added.nested {
		fmt.Fprintln(d.out, printable.Text(row.Status.Name), "running")
	}
}

func (d *Display) withKey(key byte) Job {
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return e.key == key }); i >= 0 {
		return d.entries[i].Job
	}
	return nil
}

// Remove stops showing a job that has ended, and prints how it did.
func (d *Display) Remove(job Job, last Row) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = slices.DeleteFunc(d.entries, func(e entry) bool { return e.Job == job })
	switch {
	case last.Nested && last.Status.State != engine.Failed:
	case d.footer == nil:
		fmt.Fprintln(d.out, plainLine(last))
	default:
		if len(d.entries) == 0 {
			d.footer.hide()
		}
		width, _ := d.footer.size()
		fmt.Fprintln(d.out, d.renderer.lastLine(last, width))
	}
}

// Close leaves the terminal as it was found.
func (d *Display) Close() {
	close(d.closing)
	d.loop.Wait()
	if d.footer != nil {
		d.footer.close()
		d.keys.close()
	}
}

// rows returns up to n rows, those of nested jobs last.
func (d *Display) rows(n int) (rows []Row) {
	for _, nested := range []bool{false, true} {
		for _, e := range d.entries {
			if e.nested == nested && len(rows) < n {
				row := e.Row()
				row.key = e.key
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// every calls step, with the mutex, until the display is closed.
func (d *Display) every(period time.Duration, step func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			d.mu.Lock()
			step()
			d.mu.Unlock()
		case <-d.closing:
			return
		}
	}
}

func (d *Display) printPlainLines() {
	d.every(plainPeriod, func() {
		for _, row := range d.rows(len(d.entries)) {
			if !row.Nested && row.Status.State.Alive() {
				fmt.Fprintln(d.out, plainLine(row))
			}
		}
	})
}

func (d *Display) animate() {
	defer onSuspend(d)()
	due := time.Now().Add(firstFrame)
	d.every(keyPeriod, func() {
		// Keys are left for the shell, as typed ahead, until there are rows to explain them.
		pressed := d.footer.showing() && d.handleKeys()
		if now := time.Now(); pressed || d.footer.resized() || now.After(due) {
			due = now.Add(framePeriod)
			d.draw()
		}
	})
}

func (d *Display) draw() {
	if terminal.InBackground(d.out) || d.keys.usedByOther() {
		d.footer.hide()
		return
	}
	width, height := d.footer.size()
	room := min(height/3, maxLines)
	d.footer.show(d.renderer.lines(d.rows(room), len(d.entries), d.keys != nil, width, room), width, height)
}

func (d *Display) handleKeys() (pressed bool) {
	keys, echoed := d.keys.read()
	d.footer.eraseEcho(echoed)
	for _, key := range keys {
		if key == pauseKey {
			d.togglePause()
		} else if job := d.withKey(key); job != nil && key != 0 {
			job.Cancel()
		}
	}
	return len(keys) > 0
}

// togglePause pauses every job that can be, or continues them if any is paused.
func (d *Display) togglePause() {
	pause := !slices.ContainsFunc(d.rows(len(d.entries)), isPaused)
	for _, e := range d.entries {
		if e.Row().Pausable {
			e.SetPaused(pause)
		}
	}
}

func isPaused(row Row) bool { return row.Status.State == engine.Paused }
