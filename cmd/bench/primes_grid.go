package main

import (
	"fmt"
	"slices"
	"strings"
)

// primeGridTrials sieve windows of every height and width on all the cores.
// Those that are not long take about two minutes in all.
func (b *bench) primeGridTrials() (trials []trial) {
	const top = "top" // the window ends at 2^64-1
	quickWidths := map[string][]string{
		"0":    {"1e6", "1e7", "1e8", "1e9", "1e10", "1e11"},
		"1e12": {"1e6", "1e7", "1e8", "1e9", "1e10"},
		"1e14": {"1e6", "1e7", "1e8", "1e9"},
		"1e15": {"1e10"},
		"1e16": {"1e6", "1e7", "1e8", "1e9", "2e10"},
		"1e17": {"2e10"},
		"1e18": {"1e6", "1e7", "1e8", "1e9", "2e10"},
		"1e19": {"1e10"},
		top:    {"1e6", "1e8", "1e9"},
	}
	brisk := *b
	brisk.budget /= 10
	for _, height := range []string{"0", "1e12", "1e14", "1e15", "1e16", "1e17", "1e18", "1e19", top} {
		for _, width := range []string{"1e6", "1e7", "1e8", "1e9", "1e10", "2e10", "1e11"} {
			from, to := height, height+"+"+width
			if height == top {
				from, to = "18446744073709551615-"+width, "18446744073709551615"
			}
			trials = append(trials, trial{
				name: fmt.Sprint("primes grid: ", width, " numbers at ", height, onCores(b.cores)),
				long: !slices.Contains(quickWidths[height], width),
				run: brisk.compare(b.ours(keep, "primes", from, to), "primesieve",
					b.peer("primesieve", keep, from, to, "--quiet", fmt.Sprint("--threads=", b.cores)), sameCount),
			})
		}
	}
	return trials
}

// primeQueryTrials time --nth, --tuplets and --gaps on all the cores.
func (b *bench) primeQueryTrials() (trials []trial) {
	brisk := *b
	brisk.budget /= 2
	add := func(line string, long bool, rivalName string, rival contender, value string) {
		var agree func(ours, theirs string) bool
		if value != "" {
			agree = sameValue(value)
		}
		trials = append(trials, trial{
			name: "primes query: " + line + onCores(b.cores), long: long,
			run: brisk.compare(b.ours(keep, "primes "+line), rivalName, rival, agree),
		})
	}
	threads := fmt.Sprint("--threads=", b.cores)
	for _, k := range []string{"1e10", "1e14", "1e15", "1e16"} {
		add("--nth "+k, k == "1e16", "primecount", b.peer("primecount", keep, k, "--nth-prime", threads), "highest")
	}
	for _, bounds := range []string{"1e10", "1e15 1e15+2e9"} {
		for _, k := range []string{"2", "3", "6"} {
			args := append(strings.Fields(bounds), "--count="+k, "--quiet", threads)
			add(bounds+" --tuplets "+k, false, "primesieve", b.peer("primesieve", keep, args...), "tuplets")
		}
		add(bounds+" --gaps", false, "a plain count", b.ours(keep, "primes "+bounds), "")
	}
	return trials
}
