package tui

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

const tmuxTimeout = 5 * time.Second

type copiedMsg struct {
	label string
	err   error
}

// copyResult copies a job's result. No terminal confirms OSC 52, so the notice says only that it was
// asked. tmux drops OSC 52 by default, so there the copy goes through a tmux command.
func (c *controller) copyResult(j *jobs.Job) tea.Cmd {
	result, label, env := j.Result(), j.Label, terminal.Environ(c.options.Environ)
	switch {
	case result == "":
		return c.bar.Inform(label + " has no result to copy")
	case env.InTmux():
		return c.async(func() tea.Msg { return copiedMsg{label, copyToTmux(c.ctx, env, result)} })
	case env.DropsClipboard():
		c.bar.Warn(fmt.Sprintf("This terminal may ignore the request to copy; '%s show %d' prints the result", c.options.Name, j.ID))
		return tea.SetClipboard(result)
	}
	return tea.Batch(tea.SetClipboard(result), c.bar.Inform("Asked the terminal to copy the result of "+label))
}

// copyToTmux fills tmux's paste buffer. From version 3.2, -w passes it on to the terminal's clipboard.
func copyToTmux(ctx context.Context, env []string, text string) error {
	ctx, cancel := context.WithTimeout(ctx, tmuxTimeout)
	defer cancel()
	load := func(args ...string) error {
		command := exec.CommandContext(ctx, "tmux", args...)
		command.Env, command.Stdin = env, strings.NewReader(text)
		output, err := command.CombinedOutput()
		if err != nil && len(output) > 0 {
			return errors.New(strings.TrimSpace(string(output)))
		}
		return err
	}
	if load("load-buffer", "-w", "-") == nil {
		return nil
	}
	return load("load-buffer", "-")
}

func (c *controller) handleCopied(msg copiedMsg) tea.Cmd {
	if msg.err != nil {
		c.bar.Fail(fmt.Errorf("copying through tmux: %w", msg.err))
		return nil
	}
	return c.bar.Inform("Copied the result of " + msg.label + " to tmux's paste buffer")
}
