package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/quern-tui/quern/cmd/internal/ptytest"
	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

const keyPresses = 400

// saturating are eight jobs that outlast any trial.
var saturating = []string{
	"primes 1e14", "polyominoes 44", "primes 1e15 2e15", "polyominoes 43",
	"primes 1e19 --count-only", "polyominoes 42", "primes 1e13 --every-count 1e9", "primes 1e17 2e17",
}

func (b *bench) dashboardTrials() []trial {
	trials := []trial{
		{name: "dashboard, first frame with a queue to start", run: b.compare(func() (measurement, error) {
			defer queuetest.Stop(b.runtimeDir) //nolint:errcheck // the trial's end reports it
			return b.firstFrame(filepath.Join(b.dir, "empty"))()
		}, "", nil, nil)},
		{name: "dashboard, idle", run: b.idleCost},
		{name: "dashboard, key to screen under eight jobs", run: func() (string, error) { return b.timeKeys(saturating, moveSelection) }},
		{name: "dashboard, cancel to screen under eight jobs", run: func() (string, error) { return b.timeKeys(saturating, cancelJob) }},
		{name: "dashboard, key to screen with 100,000 jobs", long: true, run: b.keysInLongList},
		{name: "dashboard, key to screen beside a flood", run: func() (string, error) {
			return b.timeKeys([]string{"exec yes a line of a program that floods its terminal", "exec --weight 0 sleep 1000"}, moveSelection)
		}},
	}
	for _, line := range []string{"primes 5e10", "polyominoes 34"} {
		trials = append(trials, trial{name: "dashboard, " + line, run: b.compare(b.inDashboard(line), "plain", b.ours(discard, "run", line), nil)})
	}
	return trials
}

// onTerminal runs cmd on a pty while use does, and then ends it as a user would.
func onTerminal(cmd *exec.Cmd, use func(*ptytest.Terminal) error) (*os.ProcessState, error) {
	terminal, err := ptytest.Start(cmd, 80, 24)
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	useErr := use(terminal)
	if err := terminal.Process().Signal(syscall.SIGTERM); err != nil {
		return nil, err
	}
	state, err := terminal.Wait()
	if useErr != nil {
		return nil, useErr
	}
	return state, err
}

// rowShows reports whether the row with that key has a word.
func rowShows(key int, word string) func(screen string) bool {
	return func(screen string) bool {
		for line := range strings.Lines(screen) {
			if strings.HasPrefix(strings.TrimLeft(line, " ›"), fmt.Sprint(key, " ")) {
				return strings.Contains(line, word)
			}
		}
		return false
	}
}

// until times cmd from its start to a screen.
func until(cmd *exec.Cmd, shows func(string) bool) (m measurement, err error) {
	start := time.Now()
	_, err = onTerminal(cmd, func(terminal *ptytest.Terminal) error {
		shown, err := terminal.Await(shows)
		m.wall = shown.Sub(start)
		return err
	})
	return m, err
}

func (b *bench) firstFrame(home string) contender {
	return func() (measurement, error) { return until(b.commandIn(home), rowShows(2, "ready")) }
}

func (b *bench) inDashboard(line string) contender {
	return func() (measurement, error) { return until(b.command("run", line), rowShows(1, "done")) }
}

// idleCost is the processor time that ten seconds of doing nothing add.
func (b *bench) idleCost() (string, error) {
	var used [2]time.Duration
	for i, stay := range []time.Duration{time.Second, 11 * time.Second} {
		state, err := onTerminal(b.command(), func(terminal *ptytest.Terminal) error {
			_, err := terminal.Await(rowShows(2, "ready"))
			time.Sleep(stay)
			return err
		})
		if err != nil {
			return "", err
		}
		used[i] = state.UserTime() + state.SystemTime()
	}
	return fmt.Sprintf("processor time %s over 1 s, %s over 11 s", brief(used[0]), brief(used[1])), nil
}

// A keystroke times the ith key of a trial.
type keystroke func(terminal *ptytest.Terminal, i int) (time.Duration, error)

func press(terminal *ptytest.Terminal, key string, shows func(string) bool) (time.Duration, error) {
	start := time.Now()
	if err := terminal.Type(key); err != nil {
		return 0, err
	}
	shown, err := terminal.Await(shows)
	return shown.Sub(start), err
}

func moveSelection(terminal *ptytest.Terminal, i int) (time.Duration, error) {
	return press(terminal, []string{"j", "k"}[i%2], rowShows(2-i%2, "›"))
}

// cancelJob also continues the job. The screen says cancelled only once the job's workers have stopped.
func cancelJob(terminal *ptytest.Terminal, i int) (time.Duration, error) {
	key := i%len(saturating) + 1
	delay, err := press(terminal, fmt.Sprint(key), rowShows(key, "cancelled"))
	if err != nil {
		return 0, err
	}
	_, err = press(terminal, fmt.Sprint(key), rowShows(key, "running"))
	return delay, err
}

func (b *bench) timeKeys(lines []string, stroke keystroke) (string, error) {
	delays, random := make([]time.Duration, keyPresses), b.random(3)
	state, err := onTerminal(b.command(append([]string{"run"}, lines...)...), func(terminal *ptytest.Terminal) error {
		_, err := terminal.Await(rowShows(len(lines), "running"))
		for i := 0; i < len(delays) && err == nil; i++ {
			time.Sleep(20*time.Millisecond + time.Duration(random.Int64N(int64(40*time.Millisecond)))) // a key held down
			delays[i], err = stroke(terminal, i)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s; %d MB", spread(delays), peakMemory(state)/1e6), nil
}
