package stopwatch

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesAreLeftOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Stopwatch
		for i, step := range []struct {
			do     func()
			paused bool
			want   time.Duration
		}{{func() {}, true, 0}, {s.Start, false, 1}, {s.Start, false, 2}, {s.Pause, true, 2}, {s.Pause, true, 2}, {s.Start, false, 3}} {
			step.do()
			time.Sleep(time.Second)
			if s.Elapsed() != step.want*time.Second || s.Paused() != step.paused {
				t.Errorf("after step %d it reads %v, paused: %v", i, s.Elapsed(), s.Paused())
			}
		}
	})
}
