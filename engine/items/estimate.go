package items

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine/stats"
)

const (
	// minProgress is how far an item must be for its own progress to predict its length.
	minProgress = 0.03
	// maxDealt is how many of the last items the estimate gives to particular lanes.
	maxDealt = 512
	// widthMemory is how long, in seconds, the estimate remembers how many items ran at once.
	widthMemory = 2.0
)

// An estimator tells the time left from the lengths of items, in seconds.
//
// Counting the items that end would mislead: the short ones end first, and a
// long one ends nothing for a long time. So each running item is counted at the
// length that it is expected to reach, by its own progress if it has any. The
// work left is then shared among as many lanes as have lately been busy.
//
// The run's mutex guards everything but predictors.
type estimator struct {
	ended   moments // of the lengths of the items that ran to their end
	spent   float64 // on all attempts that are over
	counted float64 // how many of ended takeCount has told of

	bars map[int]bar // of the running items that have one

	lengths    []float32 // of each item, where sizes may be of use; zero if it has not ended
	predictors atomic.Pointer[[]predictor]
	chosen     int     // the predictor that fitted best
	chooseAt   float64 // how many items must have ended before they are compared again

	// The time that passed and the time that items ran, both fading with age, and their totals when last seen.
	recentTime, recentBusy float64
	lastTime, lastBusy     float64
}

type moments struct{ n, sum, squares float64 }

func (m *moments) add(x float64) { m.n, m.sum, m.squares = m.n+1, m.sum+x, m.squares+x*x }
func (m moments) mean() float64  { return m.sum / m.n }
func (m moments) variance() float64 {
	return max(m.squares/m.n-m.mean()*m.mean(), 0)
}

func (e *estimator) init(total int, sized bool) {
	if sized && total <= maxSized {
		e.lengths = make([]float32, total)
	}
}

func (e *estimator) add(o *Outcome) {
	length := float64(o.Duration) / float64(time.Second)
	if e.spent += length; o.State == Done || o.State == Failed {
		e.ended.add(length)
		if e.lengths != nil {
			e.lengths[o.Index] = float32(length)
		}
	}
}

// takeCount returns how many items have run to their end since the last call.
func (e *estimator) takeCount() uint64 {
	n := e.ended.n - e.counted
	e.counted = e.ended.n
	return uint64(n)
}

// timeLeft returns zero while there is nothing to go by.
func (e *estimator) timeLeft(now time.Duration, running []stats.RunningItem, states []State, counts stats.ItemCounts) time.Duration {
	width := e.width(now.Seconds(), running)
	waiting := counts.Total - counts.Ended() - len(running)
	e.followBars(running)
	known := e.ended
	for _, item := range running {
		if length, ok := e.ownLength(item); ok {
			known.add(length)
		}
	}
	if known.sum == 0 || width == 0 {
		return 0
	}

	expected := func(int) float64 { return known.mean() }
	spread := known.variance() / (known.mean() * known.mean())
	line, fitted := e.fit(running)
	if fitted {
		expected, spread = line.length, line.spread
	}
	// Each lane is free once its item has ended.
	all, free := e.ended, make([]float64, max(len(running), int(math.Round(width)), 1))
	for i, item := range running {
		age := item.Elapsed.Seconds()
		length, ok := e.ownLength(item)
		if !ok {
			length = age + remaining(age, expected(item.Index), spread)
		}
		all.add(length)
		free[i] = length - age
	}
	slices.Sort(free)
	if waiting == 0 {
		return seconds(free[len(free)-1])
	}

	// The last items are dealt out one by one, since the lanes do not all end together.
	last := make([]float64, 0, min(waiting, maxDealt))
	var bulk float64
	if fitted {
		for index, state := range slices.Backward(states) {
			if state == Waiting && len(last) < cap(last) {
				last = append(last, line.length(index))
			} else if state == Waiting {
				bulk += line.length(index)
			}
		}
	} else {
		last, bulk = slices.Repeat([]float64{all.mean()}, cap(last)), float64(waiting-cap(last))*all.mean()
	}
	lanes := float64(len(free))
	for _, length := range slices.Backward(last) {
		end := free[0] + length
		at, _ := slices.BinarySearch(free[1:], end)
		copy(free, free[1:1+at])
		free[at] = end
	}
	// The more lanes, the likelier that one of them ends on an unusually long item. The factors are from simulations.
	straggler := 0.7 * math.Sqrt(spread) * all.mean() * math.Log(max(min(lanes, float64(waiting))/3, 1))
	return seconds((bulk/lanes + free[len(free)-1] + straggler) * max(lanes/width, 1))
}

func seconds(s float64) time.Duration {
	const century = 100 * 365 * 24 * 3600 // beyond it a Duration soon overflows
	return max(time.Duration(min(s, century)*float64(time.Second)), time.Millisecond)
}

// A bar is how a running item's own progress has moved, against its age.
type bar struct {
	first, last point
	step        float64 // of progress, at its last move
}

type point struct{ age, progress float64 }

// followBars forgets the items that have ended, and begins again with a bar that goes back.
func (e *estimator) followBars(running []stats.RunningItem) {
	bars := make(map[int]bar, len(e.bars))
	for _, item := range running {
		b, known := e.bars[item.Index]
		switch now := (point{item.Elapsed.Seconds(), item.Progress}); {
		case item.Progress == 0:
			continue
		case !known || now.progress < b.last.progress || now.age < b.last.age:
			b = bar{now, now, now.progress}
		case now.progress > b.last.progress:
			b.last, b.step = now, now.progress-b.last.progress
		}
		bars[item.Index] = b
	}
	e.bars = bars
}

// ownLength is the length that an item's bar points to. It leaves the item's
// start-up out of its pace as soon as it can, and counts down between reports.
func (e *estimator) ownLength(item stats.RunningItem) (length float64, known bool) {
	b := e.bars[item.Index]
	if b.last.progress < minProgress {
		return 0, false
	}
	pace := b.last.age / b.last.progress
	if moved := b.last.progress - b.first.progress; moved >= minProgress {
		pace = (b.last.age - b.first.age) / moved
	}
	left := 1 - b.last.progress
	return max(b.last.age+pace*left, item.Elapsed.Seconds()+pace*max(left-b.step, 0)), true
}

// remaining is what is left of an item of some age, where lengths have that mean
// and spread (the variance over the mean's square). Equal lengths count down;
// with a spread of 1, as with random arrivals, age tells nothing.
func remaining(age, mean, spread float64) float64 {
	spread = min(max(spread, 0.05), 1)
	return spread*max(mean, age) + (1-spread)*max(mean-age, 0)
}

// width is how many items have lately run at once.
func (e *estimator) width(now float64, running []stats.RunningItem) float64 {
	busy := e.spent
	for _, item := range running {
		busy += item.Elapsed.Seconds()
	}
	fade := math.Exp((e.lastTime - now) / widthMemory)
	e.recentTime = e.recentTime*fade + now - e.lastTime
	e.recentBusy = e.recentBusy*fade + busy - e.lastBusy
	e.lastTime, e.lastBusy = now, busy
	if e.recentTime <= 0 || e.recentBusy < e.recentTime/1000 {
		return 0
	}
	return e.recentBusy / e.recentTime
}
