// Package stopwatch measures the time for which something has run, without its pauses.
package stopwatch

import (
	"sync/atomic"
	"time"
)

// A Stopwatch may be read from any goroutine, without a lock. One goroutine at
// a time may start or pause it. The zero value is paused at zero.
type Stopwatch struct{ state atomic.Pointer[state] }

type state struct {
	before time.Duration // the reading when it was last started or paused
	since  time.Time     // zero while it is paused
}

// Elapsed is the reading.
func (s *Stopwatch) Elapsed() time.Duration {
	switch now := s.state.Load(); {
	case now == nil:
		return 0
	case now.since.IsZero():
		return now.before
	default:
		return now.before + time.Since(now.since)
	}
}

// Paused reports whether the reading stands still.
func (s *Stopwatch) Paused() bool {
	now := s.state.Load()
	return now == nil || now.since.IsZero()
}

// Start lets the reading go on, if it was paused.
func (s *Stopwatch) Start() {
	if s.Paused() {
		s.state.Store(&state{before: s.Elapsed(), since: time.Now()})
	}
}

// Pause holds the reading.
func (s *Stopwatch) Pause() { s.state.Store(&state{before: s.Elapsed()}) }
