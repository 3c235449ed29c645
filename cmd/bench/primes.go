package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func (b *bench) primeTrials() []trial {
	random := b.random(1)
	irregular := func(lowest, highest float64) uint64 {
		return uint64(math.Pow(10, lowest+(highest-lowest)*random.Float64())) + random.Uint64N(1000)
	}
	window := func(lowest, highest float64) string {
		from := irregular(lowest, highest)
		return fmt.Sprint(from, " ", from+irregular(8, 9.7))
	}
	sieved := []string{"1e8", "1e9", "1e10", "1e11", "1e12", "1e12 1e12+1e9", "1e15 1e15+1e9", "1e18 1e18+1e9",
		fmt.Sprint(irregular(9, 10.7)), window(11, 15), window(15, 18)}
	listed := []string{"1e7", "1e9", "1e10", window(11, 16)}
	counted := []string{"1e10", "1e12", "1e14", "1e15", "1e16", "1e17", fmt.Sprint(irregular(13, 16))}

	trials := []trial{{
		name: "primes 100",
		run:  b.compare(b.ours(keep, "primes 100"), "primesieve", b.peer("primesieve", keep, "100", "-q"), sameCount),
	}, {
		name: "primes 100, beside --version",
		run:  b.compare(b.ours(keep, "primes 100"), "--version", b.ours(keep, "--version"), nil),
	}}
	for _, cores := range b.coreCounts() {
		add := func(bounds, flag string, long bool, peer string, peerFlag string) {
			line, kept, agree := strings.TrimSpace("primes "+bounds+" "+flag), keep, sameCount
			if flag == "--list" {
				kept, agree = discard, nil
			}
			peerArgs := strings.Fields(fmt.Sprint(bounds, " ", peerFlag, " --threads=", cores))
			trials = append(trials, trial{
				name: line + onCores(cores), long: long,
				run: b.compare(b.ours(kept, line, fmt.Sprint("--cores=", cores)), peer, b.peer(peer, kept, peerArgs...), agree),
			})
		}
		for _, bounds := range sieved {
			add(bounds, "", bounds == "1e12", "primesieve", "--quiet")
		}
		for _, bounds := range listed {
			add(bounds, "--list", false, "primesieve", "--print")
		}
		for _, bound := range counted {
			add(bound, "--count-only", bound == "1e17", "primecount", "")
		}
	}
	return slices.Concat(trials, b.primeGridTrials(), b.primeQueryTrials())
}

// sameCount reports whether quern's count is the number that a peer printed.
func sameCount(ours, theirs string) bool { return sameValue("count")(ours, theirs) }

// sameValue compares one of quern's values with the last word that a peer printed.
func sameValue(name string) func(ours, theirs string) bool {
	return func(ours, theirs string) bool {
		words, printed := strings.Fields(ours), strings.Fields(theirs)
		i := slices.Index(words, name)
		return i >= 0 && i+1 < len(words) && len(printed) > 0 && words[i+1] == printed[len(printed)-1]
	}
}
