package main

import (
	"fmt"
	"os/exec"
	"time"

	"github.com/quern-tui/quern/cmd/internal/ptytest"
)

// workTrials time whole programs on a terminal, so that both sides draw their bars.
func (b *bench) workTrials() []trial {
	const million = 1e6
	return []trial{
		{name: "work, a million trivial items", run: b.compare(b.loop("each"), "errgroup and mpb", b.loop("errgroup"), nil)},
		{name: "work, Resumable, more for each item", run: func() (string, error) {
			times, err := b.alternate(b.loop("each"), b.loop("resumable"), b.loop("map"))
			if err != nil {
				return "", err
			}
			return fmt.Sprintf("%v for Each, %v for Map", (times[1].wall-times[0].wall)/million, (times[2].wall-times[0].wall)/million), nil
		}},
		{name: "work, 10,000 sleeps of 100 ms at Limit(1000)", run: b.compare(b.loop("each-sleep"), "errgroup and mpb", b.loop("errgroup-sleep"), nil)},
	}
}

// loop runs one of the loops of ./loops.
func (b *bench) loop(name string) contender {
	return func() (measurement, error) {
		program, err := b.build("cmd/bench/loops")
		if err != nil {
			return measurement{}, err
		}
		cmd := exec.Command(program, name)
		cmd.Env = b.command().Env
		start := time.Now()
		terminal, err := ptytest.Start(cmd, 100, 30)
		if err != nil {
			return measurement{}, err
		}
		defer terminal.Close()
		state, err := terminal.Wait()
		if err != nil {
			return measurement{}, err
		}
		if !state.Success() {
			return measurement{}, fmt.Errorf("%s: %v: %s", name, state, terminal.Screen())
		}
		return measurement{wall: time.Since(start)}, nil
	}
}
