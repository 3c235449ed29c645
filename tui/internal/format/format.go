// Package format writes numbers, times and results for people to read.
package format

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
)

// maxGrouped is the most digits that are grouped. No line has room for more, and parsing them is quadratic.
const maxGrouped = 1000

// Digits groups a whole number in threes: "1,234,567". Any other text is
// returned as it is.
func Digits(number string) string {
	if len(number) <= 3 || len(number) > maxGrouped || !IsWhole(number) {
		return number
	}
	if n, err := strconv.ParseInt(number, 10, 64); err == nil {
		return humanize.Comma(n)
	}
	n, _ := new(big.Int).SetString(number, 10)
	return humanize.BigComma(n)
}

// IsWhole reports whether text is a whole number in plain digits. One with a
// leading zero, such as 0042, is a name and not a number.
func IsWhole(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return text == "0" || digits != "" && digits[0] != '0' && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// Count is n with its digits grouped.
func Count(n int) string { return humanize.Comma(int64(n)) }

// Items is a value's items, with whole numbers grouped, safe to print. Only a
// list has more than one.
func Items(v engine.Value) []string {
	switch v.Kind {
	case engine.KindInt:
		return []string{Digits(v.String())}
	case engine.KindInts:
		items := make([]string, len(v.List))
		for i, item := range v.List {
			items[i] = Digits(printable.Text(item))
		}
		return items
	default:
		return []string{v.String()}
	}
}

// Percent is a fraction as "47.2%". It rounds down, so only 1 is "100%".
func Percent(fraction float64) string {
	if fraction >= 1 {
		return "100%"
	}
	// Without the 1e-9, a fraction that floating point holds slightly low would lose a tenth.
	tenths := min(int(max(fraction, 0)*1000+1e-9), 999)
	return fmt.Sprintf("%d.%d%%", tenths/10, tenths%10)
}

// Clock is a duration as a stopwatch shows it: "0:24", "1:02:03", "3d 04h".
func Clock(d time.Duration) string {
	s := int64(max(d, 0) / time.Second)
	switch {
	case s < 3600:
		return fmt.Sprintf("%d:%02d", s/60, s%60)
	case s < 24*3600:
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	case s < 100*24*3600:
		return fmt.Sprintf("%dd %02dh", s/(24*3600), s/3600%24)
	default:
		return fmt.Sprintf("%dd", s/(24*3600))
	}
}

// Countdown is Clock for time left. It rounds up, so only zero is "0:00".
func Countdown(d time.Duration) string { return Clock(d + time.Second - 1) }

// Duration is a duration in a sentence: "12 ms", "0.4 s", "45.1 s", "1:02".
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case d < 100*time.Millisecond:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Truncate(100*time.Millisecond).Seconds())
	default:
		return Clock(d)
	}
}

// Ago is how long ago something was, in its largest unit: "3 s ago".
func Ago(d time.Duration) string {
	switch {
	case d < time.Second:
		return "just now"
	case d < time.Minute:
		return fmt.Sprintf("%d s ago", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h ago", d/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", d/(24*time.Hour))
	}
}

// When is a moment in few words that stay true all day: "14:02" if it is on
// the day of now, else "Jan 2 14:02", or "2026-01-02" in another year.
func When(t, now time.Time) string {
	t = t.In(now.Location())
	switch {
	case t.Year() != now.Year():
		return t.Format(time.DateOnly)
	case t.YearDay() != now.YearDay():
		return t.Format("Jan 2 15:04")
	default:
		return t.Format("15:04")
	}
}

// Rate is a speed, safe to print: "22 G/s", "4.1 MB/s", "310 k states/s".
func Rate(perSecond float64, unit string) string { return Quantity(perSecond, unit) + "/s" }

// Quantity is an amount to two or three figures, safe to print: "4.1 MB".
func Quantity(amount float64, unit string) string {
	prefix := ""
	for _, larger := range [...]string{"k", "M", "G", "T", "P", "E"} {
		if math.Round(amount) < 1000 {
			break
		}
		amount, prefix = amount/1000, larger
	}
	decimals := 0
	if amount > 0 && amount < 9.95 {
		decimals = 1
	}
	if prefix != "" && len(unit) > 1 { // a word, not a symbol
		prefix += " "
	}
	return strings.TrimSpace(fmt.Sprintf("%.*f %s%s", decimals, amount, prefix, printable.Text(unit)))
}

// Bytes is a size: "4.1 MB".
func Bytes[N int64 | uint64](n N) string { return Quantity(float64(n), "B") }

// Cores is how many cores are in use: "1.9 cores", "24 cores".
func Cores(n float64) string {
	if n < 9.95 {
		return fmt.Sprintf("%.1f cores", n)
	}
	return fmt.Sprintf("%.0f cores", n)
}

// TimeLeft is a job's time left, with a ~ before it if only earlier runs tell it. It is "" if that is unknown.
func TimeLeft(job *engine.Status) string {
	switch {
	case job.ETA > 0:
		return Countdown(job.ETA)
	case job.EstimatedETA > 0:
		return "~" + Countdown(job.EstimatedETA)
	}
	return ""
}

// Join is strings.Join without the empty parts.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
