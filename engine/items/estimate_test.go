package items

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine/stats"
)

// A simulation runs items of known lengths on a clock of its own.
type simulation struct {
	lengths []float64
	sizes   [][]float64
	lanes   int
	bars    bool
}

// misses are the ETA's errors, as shares of the time that was left, from a tenth of the run
// until the last two items of each lane, whose lengths nothing can tell.
func (s simulation) misses() (misses []float64) {
	starts, free := make([]float64, len(s.lengths)), make([]float64, s.lanes)
	for i, length := range s.lengths {
		lane := slices.Index(free, slices.Min(free))
		starts[i], free[lane] = free[lane], free[lane]+length
	}
	var e estimator
	e.init(len(s.lengths), true)
	e.measure(context.Background(), func(index int) []float64 { return s.sizes[index] })
	total, states, counts := slices.Max(free), make([]State, len(s.lengths)), stats.ItemCounts{Total: len(s.lengths)}
	for now := total / 100; now < starts[len(starts)-2*s.lanes]; now += total / 100 {
		var running []stats.RunningItem
		for i, length := range s.lengths {
			switch age := now - starts[i]; {
			case age < 0 || states[i] == Done:
			case age >= length:
				states[i] = Done
				counts.Done++
				e.add(&Outcome{Index: i, State: Done, Duration: seconds(length)})
			default:
				states[i] = Running
				if running = append(running, stats.RunningItem{Index: i, Elapsed: seconds(age)}); s.bars {
					running[len(running)-1].Progress = math.Floor(10*age/length) / 10
				}
			}
		}
		if left := e.timeLeft(seconds(now), running, states, counts); now >= total/10 {
			misses = append(misses, math.Abs(left.Seconds()/(total-now)-1))
		}
	}
	return misses
}

func TestTheTimeLeftIsWithinAFifth(t *testing.T) {
	logNormal := func(random *rand.Rand, _ int) float64 { return math.Exp(0.5 * random.NormFloat64()) }
	for name, c := range map[string]struct {
		items, lanes int
		length       func(*rand.Rand, int) float64
		bars         bool
		// sizes follow from the item's number and length. Without it the size is that number, which must not mislead.
		sizes func(i int, length float64) []float64
	}{
		"equal":           {60, 4, func(*rand.Rand, int) float64 { return 1 }, false, nil},
		"few with bars":   {60, 4, func(r *rand.Rand, _ int) float64 { return 0.5 + r.Float64() }, true, nil},
		"log-normal":      {500, 8, logNormal, false, nil},
		"wide, with bars": {500, 48, logNormal, true, nil},
		"exponential":     {2000, 8, func(r *rand.Rand, _ int) float64 { return r.ExpFloat64() }, false, nil},
		"growing":         {40, 2, func(_ *rand.Rand, i int) float64 { return float64(i + 1) }, false, nil},
		"by the square":   {40, 2, func(_ *rand.Rand, i int) float64 { return float64(20 + i*i) }, false, nil},
		"by the cube":     {30, 2, func(_ *rand.Rand, i int) float64 { return float64(50 + i*i*i) }, false, nil},
		"files, by size": {100, 2, func(r *rand.Rand, _ int) float64 { return math.Exp(r.NormFloat64()) }, false,
			func(_ int, length float64) []float64 { return []float64{length} }},
		"by the second input": {100, 2, func(r *rand.Rand, _ int) float64 { return math.Exp(r.NormFloat64()) }, false,
			func(i int, length float64) []float64 { return []float64{float64(i), length} }},
		"by a product": {100, 2, func(_ *rand.Rand, i int) float64 { return float64((i/10 + 1) * (i%10 + 1)) }, false,
			func(i int, _ float64) []float64 { return []float64{float64(i/10 + 1), float64(i%10 + 1)} }},
	} {
		var all []float64
		for seed := range uint64(20) {
			random, s := rand.New(rand.NewPCG(seed, 13)), simulation{lanes: c.lanes, bars: c.bars}
			for i := range c.items {
				length, sizes := 10*c.length(random, i), []float64{float64(i)}
				if c.sizes != nil {
					sizes = c.sizes(i, length)
				}
				s.lengths, s.sizes = append(s.lengths, length*(0.95+0.1*random.Float64())), append(s.sizes, sizes)
			}
			all = append(all, s.misses()...)
		}
		slices.Sort(all)
		median, most := all[len(all)/2], all[len(all)*9/10]
		t.Logf("%s: median %.3f, 90%% %.3f, worst %.3f", name, median, most, all[len(all)-1])
		if most > 0.2 {
			t.Errorf("%s: one estimate in ten is off by %.0f%% or more", name, 100*most)
		}
	}
}

func TestThereIsNoTimeLeftWithNothingToGoBy(t *testing.T) {
	var e estimator
	running := []stats.RunningItem{{Elapsed: time.Minute}}
	if left := e.timeLeft(time.Minute, running, []State{Running, Waiting}, stats.ItemCounts{Total: 2}); left != 0 {
		t.Error(left)
	}
}
