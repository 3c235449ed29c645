package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A measurement is one run of something.
type measurement struct {
	wall   time.Duration
	peak   int64 // bytes of memory; zero if it is unknown
	output string
}

// A contender runs a program once and measures it. It is nil for a peer that is not installed.
type contender func() (measurement, error)

// command is quern with a new, empty store.
func (b *bench) command(args ...string) *exec.Cmd {
	home, _ := os.MkdirTemp(b.dir, "home-") // if this fails, so will saving, which quern reports
	return b.commandIn(home, args...)
}

func (b *bench) commandIn(home string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.quern, args...)
	cmd.Env = append(os.Environ(), "QUERN_HOME="+home, "TERM=xterm-256color", "COLORTERM=truecolor")
	return cmd
}

// Whether a contender's standard output is kept, or goes to the null device.
const (
	keep    = true
	discard = false
)

// ours runs quern with the words of line and then more.
func (b *bench) ours(kept bool, line string, more ...string) contender {
	return func() (measurement, error) { return measure(b.command(append(strings.Fields(line), more...)...), kept) }
}

// peer runs the peer of that name, and is nil if it was not given.
func (b *bench) peer(name string, kept bool, args ...string) contender {
	path, present := b.peers[name]
	if !present {
		return nil
	}
	return func() (measurement, error) { return measure(exec.Command(path, args...), kept) }
}

func measure(cmd *exec.Cmd, kept bool) (measurement, error) {
	var stdout, stderr bytes.Buffer
	if cmd.Stderr = &stderr; kept {
		cmd.Stdout = &stdout
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return measurement{}, fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return measurement{wall: time.Since(start), peak: peakMemory(cmd.ProcessState), output: stdout.String()}, nil
}

func peakMemory(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" { // where it is in KiB
		peak <<= 10
	}
	return peak
}

// alternate runs the contenders in turn until the budget is spent, and returns
// the run of each that took its median time. Taking turns makes any change in
// the machine's load affect them all alike.
func (b *bench) alternate(contenders ...contender) ([]measurement, error) {
	const mostRounds = 201
	runs := make([][]measurement, len(contenders))
	// The number of rounds is odd, so that there is a median.
	for round, start := 0, time.Now(); round%2 == 0 || round < mostRounds && time.Since(start) < b.budget; round++ {
		for i, run := range contenders {
			var m measurement
			if run != nil {
				var err error
				if m, err = run(); err != nil {
					return nil, err
				}
			}
			runs[i] = append(runs[i], m)
		}
	}
	medians := make([]measurement, len(runs))
	for i, ms := range runs {
		slices.SortFunc(ms, func(a, b measurement) int { return int(a.wall - b.wall) })
		medians[i] = ms[len(ms)/2]
	}
	return medians, nil
}

// compare times ours beside a rival. If agree is set, it checks their outputs.
func (b *bench) compare(ours contender, rivalName string, rival contender, agree func(ours, theirs string) bool) func() (string, error) {
	return func() (string, error) {
		medians, err := b.alternate(ours, rival)
		if err != nil {
			return "", err
		}
		us, them := medians[0], medians[1]
		if rival == nil {
			return us.String(), nil
		}
		if agree != nil && !agree(us.output, them.output) {
			return "", fmt.Errorf("the results differ:\n%s\n%s", us.output, them.output)
		}
		return fmt.Sprintf("%s   ratio %.3f   %s %s", us, us.wall.Seconds()/them.wall.Seconds(), rivalName, them), nil
	}
}

func (m measurement) String() string {
	text := fmt.Sprintf("%9s", brief(m.wall))
	if m.peak > 0 {
		text += fmt.Sprintf(" %4d MB", m.peak/1e6)
	}
	return text
}

func brief(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// spread describes many samples of a delay.
func spread(samples []time.Duration) string {
	slices.Sort(samples)
	n := len(samples)
	return fmt.Sprintf("median %s, p99 %s, worst %s of %d", brief(samples[n/2]), brief(samples[(n*99+99)/100-1]), brief(samples[n-1]), n)
}

func onCores(n int) string {
	if n == 1 {
		return ", 1 core"
	}
	return fmt.Sprintf(", %d cores", n)
}
