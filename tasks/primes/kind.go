// Package primes is the job that finds the primes in a range.
package primes

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// Kind describes the job line.
func Kind() jobline.Kind {
	return jobline.Kind{
		Name:    "primes",
		Usage:   "[FROM] TO",
		Summary: "Count or list the primes in a range",
		Help: "Finds how many primes and twin pairs lie from FROM (default 0) to TO, and the last ten.\n" +
			"Both bounds are included, and may be as large as 2^64-1. With --nth, the one number is FROM.",
		Examples: []string{
			"primes 1e12",
			"primes 15M --every 5M",
			"primes 1e18 1e18+1e9",
			"primes 1e9 --list --output primes.txt",
			"primes 1e17 --count-only",
			"primes --nth 1e12",
			"primes 1e10 --tuplets 4",
			"primes 5e9 --gaps",
		},
		Define:  define,
		Kernels: []engine.Portable{tallyKernel(), countKernel()},
	}
}

// options are the flags of a job line.
type options struct {
	every, everyCount, nth, tuplets jobline.Number
	list, gaps, countOnly           bool
}

func define(flags *pflag.FlagSet) jobline.Builder {
	o := new(options)
	flags.Var(&o.every, "every", "report a milestone at each multiple of `N`")
	flags.Var(&o.everyCount, "every-count", "report a milestone at each `K`th prime")
	flags.BoolVar(&o.list, "list", false, "write every prime, or every tuplet, one a line")
	flags.Var(&o.tuplets, "tuplets", "count the tuplets of `K` primes, from 2 (twins) to 6")
	flags.BoolVar(&o.gaps, "gaps", false, "find the longest gap between primes, with a milestone at each record")
	flags.BoolVar(&o.countOnly, "count-only", false, "count by formula: far quicker for a wide range, but finds no twins")
	flags.Var(&o.nth, "nth", "find the `K`th prime from FROM on; takes no TO")

	return func(input jobline.Input) (engine.Task, error) {
		if err := o.check(flags); err != nil {
			return nil, err
		}
		if o.nth > 0 {
			from, err := parseStart(input.Args)
			if err != nil {
				return nil, err
			}
			return newNth(from, uint64(o.nth))
		}
		from, to, err := parseBounds(input.Args)
		switch {
		case err != nil:
			return nil, err
		case o.countOnly:
			return newCount(from, to), nil
		}
		return search{
			from: from, to: to, every: uint64(o.every), everyCount: uint64(o.everyCount), list: o.list,
			query: query{Tuplet: int(o.tuplets), Gaps: o.gaps},
		}, nil
	}
}

func (o *options) check(flags *pflag.FlagSet) error {
	const needEachPrime = "does not visit each prime, so it cannot go with --list, --every, --every-count, --tuplets or --gaps"
	visits := o.list || o.every > 0 || o.everyCount > 0 || o.tuplets > 0 || o.gaps
	switch {
	case o.every == 0 && flags.Changed("every"):
		return errors.New("--every must be at least 1")
	case o.everyCount == 0 && flags.Changed("every-count"):
		return errors.New("--every-count must be at least 1")
	case o.nth == 0 && flags.Changed("nth"):
		return errors.New("--nth must be at least 1")
	case (o.tuplets < sieve.MinTuplet || o.tuplets > sieve.MaxTuplet) && flags.Changed("tuplets"):
		return fmt.Errorf("--tuplets must be from %d to %d", sieve.MinTuplet, sieve.MaxTuplet)
	case o.nth > 0 && visits:
		return errors.New("--nth " + needEachPrime)
	case o.countOnly && visits:
		return errors.New("--count-only " + needEachPrime)
	}
	return nil
}

func parseStart(args []string) (from uint64, err error) {
	switch len(args) {
	case 0:
		return 0, nil
	case 1:
		return jobline.ParseNumber(args[0])
	}
	return 0, fmt.Errorf("--nth goes with one number at most, FROM, but got %d", len(args))
}

func parseBounds(args []string) (from, to uint64, err error) {
	switch len(args) {
	case 0:
		return 0, 0, errors.New("primes needs a bound, as in: primes 1e9")
	case 1:
		to, err = jobline.ParseNumber(args[0])
		return 0, to, err
	case 2:
		if from, err = jobline.ParseNumber(args[0]); err != nil {
			return 0, 0, err
		}
		if to, err = jobline.ParseNumber(args[1]); err != nil {
			return 0, 0, err
		}
		if from > to {
			return 0, 0, fmt.Errorf("FROM (%s) is above TO (%s); give the lower bound first", commas(from), commas(to))
		}
		return from, to, nil
	}
	return 0, 0, fmt.Errorf("primes takes one or two numbers, [FROM] TO, but got %d; write each without spaces", len(args))
}
