// Package cluster spreads an engine's work over other machines, through a NATS
// server. A [Coordinator] is the engine's side, and [Serve] is a worker.
//
// Units of a divided task go through a JetStream work queue:
//
//	coordinator ── unit ────────▶ queue ──▶ one worker   with where to report
//	worker      ── report ──────▶ coordinator            four a second, then the result
//	coordinator ── instruction ─▶ that worker            the reply: proceed, pause or drop
//	worker      ── presence ────▶ every coordinator      once a second
//	coordinator ── discovery ───▶ every worker           on connecting
//
// The queue may repeat or lose a unit, so the coordinator does not rely on it: it
// takes the first result for a unit that it still wants, drops any other, and
// sends again what the broker has lost. Only the job's checkpoint records what is done.
//
// The items of a job go another way, which item_protocol.go describes.
package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/remote"
)

const (
	protocolVersion = 1

	unitSubjects     = "quern.units."   // then VERSIONS.RUN.UNIT
	reportSubjects   = "quern.reports." // then RUN
	presenceSubject  = "quern.workers"
	discoverySubject = "quern.roll-call"

	// maxLostWorkers is how many workers may be lost with one unit before
	// the unit is taken to be the cause, and fails its job.
	maxLostWorkers = 8
	// maxInFlight stays below the engine's limit of open units.
	maxInFlight = 768
)

const defaultHeartbeatPeriod = 250 * time.Millisecond

// heartbeatPeriod is the time between a worker's reports. All other waits derive from it.
var heartbeatPeriod = defaultHeartbeatPeriod

func presencePeriod() time.Duration { return 4 * heartbeatPeriod }

// silenceTimeout is how long a worker or a coordinator may be silent before it counts as lost.
func silenceTimeout() time.Duration { return 20 * heartbeatPeriod }

// unitVersions names a set of kernels and their versions. Each set has a
// consumer of its own, so an outdated worker cannot hold up the others' units.
func unitVersions(kernels []engine.Portable) string {
	names := []string{fmt.Sprint("protocol v", protocolVersion)}
	for _, kernel := range kernels {
		name, version := kernel.Identity()
		names = append(names, fmt.Sprintf("%s v%d", name, version))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func versionsToken(versions string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(versions)))
}

func mismatch(workers, coordinators string) string {
	return fmt.Sprintf("its unit versions differ: the worker has %s, and the coordinator %s; install the same version on both", workers, coordinators)
}

// isToken reports whether text from the broker can be one part of a subject.
func isToken(text string) bool { return text != "" && !strings.ContainsAny(text, ".*> \t\r\n") }

type unitMessage struct {
	remote.Call
	Run    string `json:"run"`
	Number uint64 `json:"number"`
}

type report struct {
	remote.Heartbeat
	Number uint64 `json:"number"`
	Worker string `json:"worker"`
	// Deliveries is the broker's count for the message that the worker holds.
	Deliveries uint64 `json:"deliveries"`
	// The last report has one of these.
	Result  json.RawMessage `json:"result,omitempty"`
	Refusal string          `json:"refusal,omitempty"`
}

type instruction string

const (
	proceed instruction = "go"
	pause   instruction = "hold"
	drop    instruction = "drop"
)

type presence struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Versions string `json:"edition"`
	Cores    int    `json:"cores"`
	Busy     int    `json:"busy"`
	Count    uint64 `json:"count"`
	// Fetched counts the units and items that it has begun, since short ones seldom show in Busy.
	Fetched uint64 `json:"fetched"`
	// KeyID identifies the key of a worker that runs programs.
	KeyID   string `json:"key,omitempty"`
	Leaving bool   `json:"leaving,omitempty"`
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
