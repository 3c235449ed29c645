package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/quern-tui/quern/cmd/internal/ptytest"
	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

// keysInLongList times keys in a dashboard that is opened on a queue of 100,000 programs.
func (b *bench) keysInLongList() (result string, err error) {
	home, err := os.MkdirTemp(b.dir, "long-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, queuetest.Stop(home)) }()
	var lines strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&lines, "exec --no-shell sleep", 1000+i)
	}
	submit, open := b.commandIn(filepath.Join(home, "store"), "run", "--detach", "-f", "-"), b.commandIn(filepath.Join(home, "store"))
	submit.Env, open.Env = append(submit.Env, "QUERN_RUNTIME_DIR="+home), append(open.Env, "QUERN_RUNTIME_DIR="+home)
	submit.Stdin = strings.NewReader(lines.String())
	if out, err := submit.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %.200s", err, out)
	}

	delays, start := make([]time.Duration, keyPresses), time.Now()
	var listed time.Time
	state, err := onTerminal(open, func(terminal *ptytest.Terminal) (err error) {
		listed, err = terminal.Await(rowShows(1, "running"))
		for i := 0; i < len(delays) && err == nil; i++ {
			time.Sleep(30 * time.Millisecond) // a key held down
			delays[i], err = moveSelection(terminal, i)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s; listed in %s; %d MB", spread(delays), brief(listed.Sub(start)), peakMemory(state)/1e6), nil
}
