package curve

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestALongRunKeepsItsShapeAndExtremesInFewPoints(t *testing.T) {
	const samples = 1_000_000
	var r Recorder
	r.Add(0, 0)
	early := r.Curve("x")
	for i := 1; i <= samples; i++ {
		r.Add(time.Duration(i), float64(i))
		r.Add(time.Duration(i), math.NaN())
	}
	c := r.Curve("x")
	if len(c.Points) > maxPoints || len(c.Points) < maxPoints/2 || c.Min != 0 || c.Max != samples || c.Last != samples || c.To != samples {
		t.Fatalf("got %+v", c)
	}
	for i, point := range c.Points {
		if want := (float64(i) + 0.5) / float64(len(c.Points)); math.Abs(float64(point)/samples-want) > 0.01 {
			t.Errorf("point %d is %v", i, point)
		}
	}
	if !slices.Equal(early.Points, []float32{0}) {
		t.Errorf("a published curve has changed to %v", early.Points)
	}
}
