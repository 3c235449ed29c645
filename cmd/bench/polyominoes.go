package main

import (
	"fmt"
	"slices"
	"strings"
)

// The peer is any program that takes "free N", printing a row for each size
// that starts with n and the free, one-sided and fixed counts, and "list N".
func (b *bench) polyominoTrials() (trials []trial) {
	for _, n := range []string{"20", "28", "32", "36"} {
		line := "polyominoes " + n
		oneCore := b.ours(keep, line, "--cores=1")
		trials = append(trials,
			trial{name: line + onCores(1), long: n == "36", run: b.compare(oneCore, "peer", b.peer("polyominoes", keep, "free", n), sameLastRow)},
			trial{name: line + onCores(b.cores), run: b.compare(b.ours(keep, line), "one core", oneCore, sameLastRow)})
	}
	trials = append(trials, trial{name: "polyominoes 40" + onCores(b.cores), long: true, run: b.compare(b.ours(keep, "polyominoes 40"), "", nil, nil)})
	for _, n := range []string{"32", "40"} {
		line := "polyominoes " + n
		trials = append(trials, trial{
			name: line + " without AVX-512" + onCores(b.cores), long: n == "40",
			run: b.besideRelease(line, sameLastRow, "GODEBUG=cpu.avx512f=off"),
		})
	}
	for _, cores := range b.coreCounts() {
		for _, n := range []string{"12", "16"} {
			line := "polyominoes " + n + " --list"
			trials = append(trials, trial{
				name: line + onCores(cores),
				run:  b.compare(b.ours(discard, line, fmt.Sprint("--cores=", cores)), "peer", b.peer("polyominoes", discard, "list", n), nil),
			})
		}
	}
	return trials
}

func sameLastRow(ours, theirs string) bool {
	lastRow := func(table string) []string {
		table = strings.TrimSpace(table)
		cells := strings.Fields(table[strings.LastIndexByte(table, '\n')+1:])
		return cells[:min(len(cells), 4)]
	}
	return len(lastRow(ours)) == 4 && slices.Equal(lastRow(ours), lastRow(theirs))
}
