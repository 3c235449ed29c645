// Package backoff says how long a job or an item waits before it is tried again.
package backoff

import "time"

// After is the wait after a failure, when that many retries have been used.
// It is a second at first, and doubles each time up to five minutes.
func After(retried int) time.Duration { return min(time.Second<<min(retried, 16), 5*time.Minute) }
