package tui

import (
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/jobs"
)

// A submission is lines on their way to becoming jobs.
type submission struct {
	lines []string
	dir   string
	// adjust, if set, changes the Spec of line number i. It runs in a command.
	adjust func(i int, spec *engine.Spec)
	// again runs a job's line as a new job. The new job has the old one's prerequisites only if that is
	// still alive and has some.
	again bool
	// earlierDir is the result directory of the job that is run again, if any.
	earlierDir string
	// remark, if set, is shown once the lines are accepted.
	remark string
	// selects moves the selection to the new job.
	selects bool
	// answer, if set, takes the outcome in place of the status bar.
	answer func(error)
}

type submittedMsg struct {
	submission
	receipt manager.Receipt
	err     error
}

// submit parses and submits lines in a command. Keys wait until it has finished, as they may be meant
// for the new jobs.
func (c *controller) submit(s submission) tea.Cmd {
	c.submitting = true
	origin := c.options.Origin
	origin.Dir = s.dir
	return c.async(func() tea.Msg {
		msg := submittedMsg{submission: s}
		var specs []engine.Spec
		if specs, msg.err = s.parse(c.options.Catalogue, origin); msg.err == nil {
			msg.receipt, msg.err = c.manager.Submit(manager.Submission{Specs: specs, Again: s.again})
		}
		return msg
	})
}

func (s submission) parse(catalogue jobline.Catalogue, origin jobline.Origin) ([]engine.Spec, error) {
	specs := make([]engine.Spec, len(s.lines))
	for i, line := range s.lines {
		var err error
		if specs[i], err = catalogue.Parse(line, origin); err != nil && len(s.lines) > 1 {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		} else if err != nil {
			return nil, err
		}
		if task, ok := specs[i].Task.(jobline.RepeatChecker); ok && s.earlierDir != "" {
			if err := task.CheckRepeat(s.earlierDir); err != nil {
				return nil, err
			}
		}
		if s.adjust != nil {
			s.adjust(i, &specs[i])
		}
	}
	return specs, nil
}

func (c *controller) handleReceipt(msg submittedMsg) tea.Cmd {
	c.submitting = false
	if msg.answer != nil {
		msg.answer(msg.err)
	} else if msg.err != nil {
		c.bar.Fail(msg.err)
	}
	if msg.err != nil || len(msg.receipt.IDs) == 0 {
		return nil
	}
	if earlier := msg.receipt.Unfinished; len(earlier) > 0 && !msg.again {
		c.bar.Warn(fmt.Sprintf("job %d is this line, unfinished; select it and press %s to continue it", earlier[0], c.keys.Job.Start.Help().Key))
	}
	if msg.remark != "" {
		return tea.Batch(c.bar.Inform(msg.remark), c.await(msg.receipt.IDs[0], msg.selects))
	}
	return c.await(msg.receipt.IDs[0], msg.selects)
}

// submitSuggested starts those of some jobs that are only suggested.
func (c *controller) submitSuggested(all []*jobs.Job) tea.Cmd {
	var lines []string
	var priorities []int
	for _, j := range all {
		if j.Suggested() {
			lines, priorities = append(lines, j.Line), append(priorities, j.Priority)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	adjust := func(i int, spec *engine.Spec) { spec.Priority = priorities[i] }
	return c.submit(submission{lines: lines, dir: c.options.Origin.Dir, adjust: adjust})
}

// again runs a job's line as a new job: at once, unless the first is still waiting for others.
func (c *controller) again(j *jobs.Job) tea.Cmd {
	if j.Line == "" {
		c.bar.Fail(errors.New(j.Label + " has no job line to be run from"))
		return nil
	}
	waits := j.State.Alive() && len(j.After) > 0
	adjust := func(_ int, spec *engine.Spec) {
		if !waits {
			spec.After = nil
		}
	}
	s := submission{lines: []string{j.Line}, dir: j.Dir, adjust: adjust, again: true, earlierDir: c.manager.Dir(j.ID), selects: true}
	if j.External {
		s.remark = "The new job has this terminal's environment"
	}
	return c.submit(s)
}
