package monitor

import (
	"math"
	"testing"
	"time"
)

func TestOnlySteadyForwardReadingIsProgress(t *testing.T) {
	const size, none = 1000e6, -1
	// Each case gives the share read, and the growth of memory, after a number of seconds.
	for name, c := range map[string]struct {
		read   func(second float64) float64
		memory float64 // for each byte read
		writes bool
		want   float64 // after 20 seconds
	}{
		"steady":              {read: func(s float64) float64 { return s / 100 }, want: 0.2},
		"at once":             {read: func(float64) float64 { return 1 }, want: none},
		"ended":               {read: func(s float64) float64 { return min(s/10, 1) }, want: none},
		"abandoned":           {read: func(s float64) float64 { return min(s, 10) / 100 }, want: none},
		"at random":           {read: func(s float64) float64 { return math.Mod(s*0.37, 1) }, want: none},
		"twice over":          {read: func(s float64) float64 { return math.Mod(s/15, 1) }, want: none},
		"loaded":              {read: func(s float64) float64 { return s / 100 }, memory: 1, want: none},
		"into a dictionary":   {read: func(s float64) float64 { return s / 100 }, memory: 10, writes: true, want: 0.2},
		"after other work":    {read: func(s float64) float64 { return max(s-15, 0) / 20 }, want: none},
		"after a short start": {read: func(s float64) float64 { return max(s-10, 0) / 200 }, want: 0.05},
		"from the middle":     {read: func(s float64) float64 { return 0.5 + s/200 }, want: 0.2},
	} {
		var f Follower
		var got Reading
		for second := 1; second <= 20; second++ {
			offset := size * c.read(float64(second))
			s := Snapshot{
				At: time.Duration(second) * time.Second, Memory: uint64(c.memory * offset),
				Open: []Position{{Path: "/data/in", Files: 1, Offset: int64(offset), Size: size}},
			}
			if c.writes {
				s.Written = uint64(offset / 4)
			}
			got = f.See(s)
		}
		if c.want == none && got.Name != "" || c.want != none && (got.Name != "in" || math.Abs(got.Fraction-c.want) > 1e-6) {
			t.Errorf("%s: got %+v, want %v", name, got, c.want)
		}
	}
}
