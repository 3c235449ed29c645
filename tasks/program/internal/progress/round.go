package progress

import "time"

// maxParts is how many bars of one round are timed.
const maxParts = 8

// roundParts times the bars that follow each other in a round, such as training
// and validation. Their times in the round before are their weights in this one.
type roundParts struct {
	times, earlierTimes []time.Duration
	generation          int // of the present part's bars
	partBegan           time.Duration
}

// next begins another step of a count. Only a round's times are kept.
func (r *roundParts) next(isRound bool, now time.Duration) {
	r.endPart(now)
	if r.earlierTimes, r.times = r.times, nil; !isRound {
		r.earlierTimes = nil
	}
}

// fraction turns the fraction of one of the round's bars into that of the round.
func (r *roundParts) fraction(generation int, ofBar float64, now time.Duration) float64 {
	if r.generation != generation && len(r.times) < maxParts || len(r.times) == 0 {
		r.endPart(now)
		r.times, r.generation, r.partBegan = append(r.times, 0), generation, now
	}
	part := len(r.times) - 1
	var before, all time.Duration
	for i, d := range r.earlierTimes {
		if all += d; i < part {
			before += d
		}
	}
	if part >= len(r.earlierTimes) || all == 0 {
		return ofBar
	}
	return (float64(before) + ofBar*float64(r.earlierTimes[part])) / float64(all)
}

func (r *roundParts) endPart(now time.Duration) {
	if len(r.times) > 0 {
		r.times[len(r.times)-1] = now - r.partBegan
	}
}
