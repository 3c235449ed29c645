package main

import (
	"fmt"
	"math"
)

func (b *bench) etaTrials() (trials []trial) {
	for _, line := range []string{"primes 3e11", "primes 1e16 1e16+5e10", "primes 1e18 --count-only", "polyominoes 41"} {
		trials = append(trials, trial{name: "ETA, " + line, long: true, run: func() (string, error) {
			m, err := b.ours(keep, line, "--json", "--interval=100ms")()
			if err != nil {
				return "", err
			}
			return judgeETA(m.output)
		}})
	}
	return trials
}

// judgeETA compares each ETA with the time that was really left, from a tenth
// of the run until its last second, where the sampling itself is too coarse.
func judgeETA(output string) (string, error) {
	reports, total, err := progressEvents(output)
	if err != nil {
		return "", err
	}
	var worst, worstAt float64
	var judged, within int
	for _, e := range reports {
		left := total - e.Elapsed
		if e.Elapsed < total/10 || left < 1 {
			continue
		}
		miss := e.ETA/left - 1
		if judged++; math.Abs(miss) <= 0.2 {
			within++
		}
		if math.Abs(miss) > math.Abs(worst) {
			worst, worstAt = miss, e.Elapsed
		}
	}
	return fmt.Sprintf("worst %+.0f%%, at %.1f of %.1f s; %d of %d within 20%%", 100*worst, worstAt, total, within, judged), nil
}
