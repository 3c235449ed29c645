package main

import (
	"os/exec"
	"strings"
)

// releaseTrials show whether any kind of work has become slower on this processor, with its fastest kernels.
func (b *bench) releaseTrials() (trials []trial) {
	add := func(line string, agree func(ours, theirs string) bool) {
		trials = append(trials, trial{name: "beside the release: " + line + onCores(b.cores), run: b.besideRelease(line, agree)})
	}
	for _, bounds := range []string{
		"1e8", "1e9", "1e10", "1e11", "1e12 1e12+1e9", "1e13 1e13+1e10", "1e15 1e15+1e9",
		"1e16 1e16+1e10", "1e18 1e18+1e9", "1e14 --count-only", "1e16 --count-only",
	} {
		add("primes "+bounds, func(ours, theirs string) bool { return ours == theirs })
	}
	add("polyominoes 28", sameLastRow)
	add("polyominoes 34", sameLastRow)
	return trials
}

// besideRelease compares a line with the same in the release, with more variables in the environment of both.
func (b *bench) besideRelease(line string, agree func(ours, theirs string) bool, variables ...string) func() (string, error) {
	with := func(quern string) contender {
		if quern == "" {
			return nil
		}
		return func() (measurement, error) {
			cmd := exec.Command(quern, strings.Fields(line)...)
			cmd.Env = b.command().Env
			cmd.Env = append(cmd.Env, variables...)
			return measure(cmd, keep)
		}
	}
	return b.compare(with(b.quern), "release", with(b.peers["release"]), agree)
}
