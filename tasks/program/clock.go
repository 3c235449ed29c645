package program

import (
	"sync"
	"time"
)

// A clock measures the time for which a program has been running. The zero clock is paused at zero.
type clock struct {
	mu     sync.Mutex
	before time.Duration
	since  time.Time // zero while it is paused
}

func (c *clock) now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since.IsZero() {
		return c.before
	}
	return c.before + time.Since(c.since)
}

func (c *clock) paused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.since.IsZero()
}

func (c *clock) pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.since.IsZero() {
		c.before, c.since = c.before+time.Since(c.since), time.Time{}
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since.IsZero() {
		c.since = time.Now()
	}
}
