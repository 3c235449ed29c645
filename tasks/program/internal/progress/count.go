package progress

import (
	"time"
)

// A count is a ratio that is printed anew at each step, on a line of its own
// or in a bar's title, such as "Epoch 3/10".
type count struct {
	ratio
	row int // or -1 in a title

	announced bool // a step is printed as it begins, not when it is done
	reported  bool // it comes with the step's result
	fromZero  bool
	inclusive bool // it counts from zero up to the total itself
	// restartedAt is when it last began again, as it does inside a loop that prints no count of its own.
	restartedAt time.Duration
	steps       int // how often it has changed
	firstAt     time.Duration
}

// fractionWith is the count's fraction, given that of its present step.
func (c *count) fractionWith(inner float64) float64 {
	finished := c.done
	if !c.isCount() {
		return c.fraction()
	} else if c.announced && !c.fromZero {
		finished--
	}
	total := c.total
	if c.inclusive {
		total++
	}
	return min(max(finished+inner, 0)/total, 1)
}
