// Package cluster spreads an engine's units over other machines, through a
// NATS JetStream work queue. A [Coordinator] is the engine's side, and [Serve]
// is a worker.
//
// Who sends what to whom:
//
//	coordinator ── parcel ───▶ queue ──▶ one worker   a unit, and where to report
//	worker      ── report ───▶ coordinator            four a second, then the result
//	coordinator ── verdict ──▶ that worker            the reply: go on, hold or drop
//	worker      ── presence ─▶ every coordinator      once a second
//	coordinator ── roll call ▶ every worker           on connecting
//
// Delivery is at least once, so nothing rests on the queue: the coordinator
// takes the first result for a unit that it still wants, drops any other, and
// sends again what the broker has lost. The job's checkpoint is the truth.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine"
)

const (
	protocolVersion = 1

	streamName      = "QUERN"
	unitSubjects    = "quern.units."   // then EDITION.RUN.UNIT
	reportSubjects  = "quern.reports." // then RUN
	presenceSubject = "quern.workers"
	rollCallSubject = "quern.roll-call"

	// maxDeliveries is how often a unit may be handed out before it is taken
	// to be what ends its workers. The coordinator enforces it, since the
	// broker's own limit would only leave the unit lying in the queue.
	maxDeliveries = 8
	// maxInFlight stays below the engine's limit of open units.
	maxInFlight = 768
	// abandonedAge clears the units of a coordinator that was killed.
	abandonedAge = 10 * time.Minute
)

// beat is the time between a worker's reports; all other waits derive from it.
var beat = 250 * time.Millisecond

func presencePeriod() time.Duration { return 4 * beat }

// patience is how long a silent party is still counted on.
func patience() time.Duration { return 20 * beat }

// An edition names a set of kernels and their versions. Each edition has a
// queue of its own, so an outdated worker cannot hold up the others' units.
func edition(kernels []engine.Portable) string {
	names := []string{fmt.Sprint("protocol v", protocolVersion)}
	for _, kernel := range kernels {
		name, version := kernel.Identity()
		names = append(names, fmt.Sprintf("%s v%d", name, version))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func editionToken(edition string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(edition)))
}

func mismatch(workers, coordinators string) string {
	return fmt.Sprintf("its unit versions differ: the worker has %s, and the coordinator %s; install the same version on both", workers, coordinators)
}

type parcel struct {
	engine.Call
	Run    string `json:"run"`
	Number uint64 `json:"number"`
}

type report struct {
	engine.Heartbeat
	Number     uint64 `json:"number"`
	Worker     string `json:"worker"`
	Deliveries uint64 `json:"deliveries"`
	// The last report has one of these.
	Result  json.RawMessage `json:"result,omitempty"`
	Refusal string          `json:"refusal,omitempty"`
}

type verdict string

const (
	goOn verdict = "go"
	hold verdict = "hold"
	drop verdict = "drop"
)

type presence struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Edition string `json:"edition"`
	Cores   int    `json:"cores"`
	Busy    int    `json:"busy"`
	Count   uint64 `json:"count"`
	Leaving bool   `json:"leaving,omitempty"`
}

// openQueue returns the work queue, making it if the broker has none, as after
// a restart. It is kept in memory, since coordinators can always send again.
func openQueue(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	stream, err := js.CreateStream(ctx, jetstream.StreamConfig{
		Name:      streamName,
		Subjects:  []string{unitSubjects + ">"},
		Retention: jetstream.WorkQueuePolicy,
		Storage:   jetstream.MemoryStorage,
		MaxAge:    abandonedAge,
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // an operator has tuned it
		return js.Stream(ctx, streamName)
	}
	return stream, err
}
