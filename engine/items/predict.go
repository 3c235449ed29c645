package items

import (
	"context"
	"math"
	"slices"

	"github.com/quern-tui/quern/engine/stats"
)

const (
	// maxSized is the most items whose sizes are looked at, and maxSizes the most sizes of each.
	maxSized, maxSizes = 100_000, 4
	// A predictor counts once minFitted items have ended, if it explains minFit of the variance in their lengths.
	minFitted = 4
	minFit    = 0.75
	// A later predictor must leave at most this share of what an earlier one leaves unexplained.
	// Otherwise chance could favour a cube, which errs the most beyond the sizes seen.
	betterFit = 0.5
)

// A predictor has a figure for each item, which the item's length may follow in a straight line.
type predictor []float32

// measure makes the predictors, the simplest first: each size that varies, the product
// of those, their squares and their cubes. It may take long, as sizes may come from a slow disk.
func (e *estimator) measure(ctx context.Context, sizes func(index int) []float64) {
	var columns [][]float64
	for index := range e.lengths {
		if ctx.Err() != nil {
			return
		}
		row := sizes(index)
		for i, size := range row[:min(len(row), maxSizes)] {
			if i == len(columns) {
				columns = append(columns, make([]float64, len(e.lengths)))
			}
			if size > 0 && !math.IsInf(size, 0) {
				columns[i][index] = size
			}
		}
	}
	var predictors []predictor
	for _, column := range columns {
		if largest := slices.Max(column); largest > slices.Min(column) {
			predictors = append(predictors, make(predictor, len(column)))
			for index, size := range column {
				predictors[len(predictors)-1][index] = float32(size / largest) // so that no power overflows
			}
		}
	}
	plain := predictors
	if len(plain) > 1 {
		predictors = append(predictors, product(plain...))
	}
	for _, p := range plain {
		predictors = append(predictors, product(p, p), product(p, p, p))
	}
	e.predictors.Store(&predictors)
}

func product(factors ...predictor) predictor {
	p := slices.Clone(factors[0])
	for _, factor := range factors[1:] {
		for index := range p {
			p[index] *= factor[index]
		}
	}
	return p
}

// A line gives an item's length from its figure in a predictor.
type line struct {
	predictor
	base, slope float64
	unexplained float64 // the share of the variance in the lengths so far
	spread      float64 // that variance, over the square of their mean
}

func (l line) length(index int) float64 { return l.base + l.slope*float64(l.predictor[index]) }

// fit returns the line that best fits the lengths so far, if any is worth using.
func (e *estimator) fit(running []stats.RunningItem) (best line, good bool) {
	predictors := e.predictors.Load()
	if predictors == nil || len(*predictors) == 0 {
		return best, false
	}
	if e.ended.n < e.chooseAt {
		return e.fitTo((*predictors)[e.chosen], running)
	}
	e.chooseAt = math.Floor(1.02 * e.ended.n)
	for i, p := range *predictors {
		if l, ok := e.fitTo(p, running); ok && (!good || l.unexplained < betterFit*best.unexplained) {
			best, good, e.chosen = l, true, i
		}
	}
	return best, good
}

// fitTo finds the line of least squares, and reports whether it is worth using.
func (e *estimator) fitTo(p predictor, running []stats.RunningItem) (l line, good bool) {
	var x, y moments
	var products float64
	add := func(index int, length float64) {
		x.add(float64(p[index]))
		y.add(length)
		products += float64(p[index]) * length
	}
	for index, length := range e.lengths {
		if length > 0 {
			add(index, float64(length))
		}
	}
	for _, item := range running {
		if length, ok := e.ownLength(item); ok {
			add(item.Index, length)
		}
	}
	covariance := products/x.n - x.mean()*y.mean()
	explained := min(covariance*covariance/(x.variance()*y.variance()), 1)
	// A few points may line up by chance, so they must do so more closely.
	if x.n < minFitted || covariance <= 0 || x.variance() <= 1e-9*x.mean()*x.mean() || !(explained >= max(minFit, 1-x.n*x.n/1000)) {
		return l, false
	}
	l = line{predictor: p, slope: covariance / x.variance(), unexplained: 1 - explained}
	if l.base = y.mean() - l.slope*x.mean(); l.base < 0 {
		l.base, l.slope = 0, y.sum/x.sum
	}
	l.spread = l.unexplained * y.variance() / (y.mean() * y.mean())
	return l, true
}
