// Package curve keeps the history of a number in bounded memory.
package curve

import (
	"math"
	"slices"
	"time"

	"github.com/quern-tui/quern/engine/stats"
)

// maxPoints is about as many as a terminal can show. It must be even.
const maxPoints = 160

// A Recorder averages more samples into each point as they go on coming.
// The zero Recorder is ready to use.
type Recorder struct {
	curve     stats.Curve // its Points are the finished ones
	doublings int         // a point is 2^doublings samples
	sum       float64     // of the samples since
	count     int
	published []float32 // nil if it is out of date
}

// Add takes the next sample. One that a float32 cannot hold is left out.
func (r *Recorder) Add(at time.Duration, x float64) {
	if !(math.Abs(x) <= math.MaxFloat32) {
		return
	}
	c := &r.curve
	if len(c.Points) == 0 {
		c.Min, c.Max, c.From = x, x, at
	}
	c.Min, c.Max, c.Last, c.To = min(c.Min, x), max(c.Max, x), x, at
	r.sum, r.count, r.published = r.sum+x, r.count+1, nil
	if r.count < 1<<r.doublings {
		return
	}
	c.Points, r.sum, r.count = append(c.Points, float32(r.sum/float64(r.count))), 0, 0
	if len(c.Points) == maxPoints {
		for i := range maxPoints / 2 {
			c.Points[i] = c.Points[2*i]/2 + c.Points[2*i+1]/2
		}
		c.Points, r.doublings = c.Points[:maxPoints/2], r.doublings+1
	}
}

// Varies reports whether any two samples have differed.
func (r *Recorder) Varies() bool { return r.curve.Min != r.curve.Max }

// Curve returns the history so far, which later samples do not change.
func (r *Recorder) Curve(name string) stats.Curve {
	if r.published == nil {
		r.published = slices.Clone(r.curve.Points)
		if r.count > 0 {
			r.published = append(r.published, float32(r.sum/float64(r.count)))
		}
	}
	c := r.curve
	c.Name, c.Points = name, r.published
	return c
}
