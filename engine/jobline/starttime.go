package jobline

import (
	"fmt"
	"strings"
	"time"
)

// A StartTime is a [pflag.Value] for a local time: the next 22:30, or 2027-03-01 06:00.
type StartTime time.Time

// Set parses text.
func (t *StartTime) Set(text string) error {
	value, err := parseStartTime(text, time.Now())
	*t = StartTime(value)
	return err
}

func (t *StartTime) String() string {
	if time.Time(*t).IsZero() {
		return ""
	}
	return time.Time(*t).Format(time.DateTime)
}

// Type is the value's name in help.
func (t *StartTime) Type() string { return "TIME" }

func parseStartTime(text string, now time.Time) (time.Time, error) {
	typed := strings.Replace(strings.ToUpper(strings.Join(strings.Fields(text), " ")), "T", " ", 1)
	for _, clock := range []string{"15:04", "15:04:05", "3:04PM", "3:04 PM", "3PM", "3 PM"} {
		if at, err := time.ParseInLocation("2006-1-2 "+clock, typed, now.Location()); err == nil {
			return at, nil
		}
		if at, err := time.Parse(clock, typed); err == nil {
			on := func(day int) time.Time {
				return time.Date(now.Year(), now.Month(), day, at.Hour(), at.Minute(), at.Second(), 0, now.Location())
			}
			if on(now.Day()).After(now) {
				return on(now.Day()), nil
			}
			return on(now.Day() + 1), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it like 22:30 or '2027-03-01 06:00'", text)
}
