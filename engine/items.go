package engine

import (
	"time"

	"github.com/quern-tui/quern/engine/remote"
)

// TimeLeft gives the job's ETA, from a task that can tell it better than its
// progress does. Zero leaves it to the engine again.
func (w *Worker) TimeLeft(left time.Duration) { w.run.timeLeft.Store(int64(left)) }

// BackOff is how long a job or an item waits after a failure, once it has used some retries.
func BackOff(retried int) time.Duration { return min(firstBackOff<<min(retried, 16), maxBackOff) }

// Cluster is the engine's, or nil.
func (w *Worker) Cluster() remote.Cluster { return w.run.job.cluster }
