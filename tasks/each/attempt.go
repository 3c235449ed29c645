package each

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/resource"
	"github.com/quern-tui/quern/tasks/each/internal/template"
)

// An attempt is one try at an item, wherever it runs.
type attempt struct {
	*run
	item   *items.Item
	fields template.Item
	log    *items.LogWriter
	stdout *spoolWriter // nil if the job has no output
}

// attempt records the start of an item, calls body, and keeps what the item printed.
func (r *run) attempt(item *items.Item, body func(*attempt) error) (err error) {
	a := &attempt{run: r, item: item}
	if a.fields, err = itemAt(r.inputs, item.Index); err != nil {
		return err
	}
	if a.log, err = r.recorder.Start(item.Index, item.Host); err != nil {
		return err
	}
	if !r.w.HasOutput() {
		return cmp.Or(body(a), a.copyLog())
	}
	a.stdout = &spoolWriter{spool: r.output.spool, began: a.noteOutput}
	if err = r.earlierOutput.begin(item.Index, a.stdout); err == nil {
		err = body(a)
	}
	return cmp.Or(a.endOutput(err), a.copyLog())
}

// noteOutput records where the output of a running program lies, so that it can be found after a kill.
func (a *attempt) noteOutput(at checkedExtent) error {
	if a.command.builtIn != nil {
		return nil
	}
	return a.recorder.Note(a.item.Index, items.Details{Host: a.item.Host, Data: at.encode()})
}

// endOutput disposes of the output of an attempt that ended with err, and returns the attempt's error.
func (a *attempt) endOutput(err error) error {
	output := a.stdout.close()
	if output == nil {
		return err
	}
	if err != nil {
		// Many programs say on standard output why they failed.
		if a.item.Context().Err() == nil && !errors.Is(err, items.ErrNotRun) {
			logText(a.log, lastLines(output))
		}
		if lost := a.keepUnfinished(a.item.Index, output); lost != nil {
			a.outputLost.Store(&lost)
		}
	}
	// The segment now goes to another item, whose output must not pass for this one's.
	if err = cmp.Or(err, a.noteOutput(checkedExtent{})); err != nil {
		a.stdout.discard()
		return err
	}
	a.item.Data = a.stdout.commit().encode()
	return nil
}

// keepUnfinished keeps an unfinished attempt's output, unless the item will start from its beginning and print it again.
func (r *run) keepUnfinished(index int, output *io.SectionReader) error {
	if !r.earlierOutput.joined && !r.checkpoints.holdsState(index) {
		return nil
	}
	return r.earlierOutput.keep(index, output)
}

// subtask gives a task the attempt's log, and its output unless the task has a file of its own.
func (a *attempt) subtask(spec engine.SubtaskSpec) *engine.Subtask {
	if spec.Log = a.log; a.stdout != nil {
		spec.Stdout = a.stdout
	}
	return a.w.NewSubtask(spec)
}

// copyLog shows the item's log in the job's.
func (a *attempt) copyLog() error {
	if a.log.Empty() {
		return nil
	}
	a.logMu.Lock()
	defer a.logMu.Unlock()
	return a.log.Replay(func(text []byte) { _, _ = jobLog{a.w}.Write(text) })
}

// A localPlace is room for an item on this machine.
type localPlace struct {
	run *run
	resource.Reservation
}

func (p localPlace) Run(item *items.Item) error {
	return p.run.attempt(item, func(a *attempt) error {
		a.fields.Slot = a.slots.Take()
		defer a.slots.Free(a.fields.Slot)
		if a.command.builtIn != nil {
			return a.runBuiltIn(p.Slots())
		}
		return a.runProgram(p.Slots())
	})
}

func (a *attempt) runProgram(slots []resource.Slot) (err error) {
	command := a.command.program(a.program, a.fields)
	command.WasKilled = a.earlier[a.item.Index] == items.Interrupted
	if command.CheckpointDir, err = a.checkpoints.take(a.item.Index); err != nil {
		return err
	}
	err = a.item.RunSubtask(a.subtask(engine.SubtaskSpec{Task: command.Task(), Slots: slots}))
	a.checkpoints.release(a.item.Index, err == nil)
	return err
}

func (a *attempt) runBuiltIn(slots []resource.Slot) error {
	a.item.ExitCode, a.item.Exited = 1, true // unless it is done, or has a status of its own
	job, err := a.command.builtIn.spec(a.fields)
	if err != nil {
		return err
	}
	spec := engine.SubtaskSpec{Task: job.Task, Output: job.Output, Force: job.Force, Umask: job.Umask, Slots: slots}
	if spec.Continued = a.earlier[a.item.Index] == items.Interrupted; spec.Continued {
		spec.Force = spec.Force || a.madeSinceSubmission(job.Output) // a kill may have come just after the rename
	}
	if a.stdout == nil && !a.command.builtIn.kind.Verbatim {
		text := &textLog{to: a.log}
		defer text.close()
		spec.Stdout = text
	}
	subtask := a.subtask(spec)

	// Ask for all its memory at once. Otherwise several items could each hold a part and wait for the rest.
	more := resource.Demand{Memory: max(subtask.Needs().Memory, a.input.Item.Memory)}
	if !a.weightGiven {
		more.Cores = float64(subtask.Needs().Cores)
	}
	if more.Memory > 0 || more.Cores > 0 {
		reservation, err := a.w.Reserve(a.item.Context(), more)
		if err != nil {
			return err
		}
		defer reservation.Release()
	}
	return a.item.RunSubtask(subtask)
}

func (a *attempt) madeSinceSubmission(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.ModTime().Before(a.inputs.Stored())
}

func logText(to io.Writer, text []byte) {
	log := textLog{to: to}
	_, _ = log.Write(text) // the recorder keeps the error
	log.close()
}
