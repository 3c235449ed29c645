package primes

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine"
)

// report describes the findings of the search, finished or not.
func (s search) report(f findings) engine.Report {
	report := engine.Report{Summary: quantity(f.Count, "prime")}
	if s.Tuplet > 0 {
		names := [...]string{2: "twin pair", 3: "triplet", 4: "quadruplet", 5: "quintuplet", 6: "sextuplet"}
		report.Summary = quantity(f.Tuplets, names[s.Tuplet])
	}
	longest := f.longestGap()
	if longest.Length > 0 {
		report.Summary += ", longest gap " + commas(longest.Length)
	}
	if f.Through < s.to {
		report.Summary += " through " + placeText(f.Through, s.to-s.from)
		report.Values = engine.Values{engine.Int("current", f.Through)}
	}
	report.Values = append(report.Values, engine.Int("count", f.Count), engine.Int("twins", f.Twins))
	report.Values = append(report.Values, s.queryValues(f)...)
	report.Values = append(report.Values, highestValues(f.Last)...)
	return report
}

// milestone is the values at a multiple of --every or --every-count.
func (s search) milestone(f findings) engine.Values {
	values := append(engine.Values{engine.Int("current", f.Through), engine.Int("count", f.Count)}, s.queryValues(f)...)
	return append(values, highestValues(f.Last)...)
}

func (s search) queryValues(f findings) (values engine.Values) {
	if s.Tuplet > 0 {
		values = append(values, engine.Int("tuplets", f.Tuplets))
	}
	if longest := f.longestGap(); longest.Length > 0 {
		values = append(values, longest.values()...)
	}
	return values
}

func (g gap) values() engine.Values {
	return engine.Values{engine.Int("gap", g.Length), engine.Int("gap_start", g.Start)}
}

func highestValues(last []uint64) engine.Values {
	if len(last) == 0 {
		return nil
	}
	return engine.Values{engine.Int("highest", last[len(last)-1]), engine.Ints("last", last)}
}

// quantity is n of something, as in "1,229 primes".
func quantity(n uint64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return commas(n) + " " + noun + "s"
}

func commas(n uint64) string { return humanize.BigComma(new(big.Int).SetUint64(n)) }

// placeText writes n briefly, as in 4.7e11, with enough digits to place it in a
// range of the given width. It rounds down, so "through" stays true.
func placeText(n, width uint64) string {
	digits := strconv.FormatUint(n, 10)
	keep := max(2, len(digits)-len(strconv.FormatUint(width, 10))+3)
	if len(digits) <= 6 || keep > 6 {
		return commas(n)
	}
	mantissa := strings.TrimSuffix(digits[:1]+"."+strings.TrimRight(digits[1:keep], "0"), ".")
	return mantissa + "e" + strconv.Itoa(len(digits)-1)
}
