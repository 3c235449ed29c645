package cluster

import (
	"encoding/json"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster/internal/seal"
	"github.com/quern-tui/quern/engine/resource"
)

// Items have side effects, so they do not go through the queue, which may
// deliver twice. A worker asks the coordinator for each one, and every message
// is sealed with the key that they share:
//
//	coordinator ── jobAnnouncement ─▶ every worker   once a second, while a job has items to start
//	worker      ── itemRequest ─────▶ coordinator    the first offers a place; then four a second
//	coordinator ── itemReply ───────▶ that worker    the item; then whether to pause or stop
//
// Nothing can be replayed. A worker takes an item only from the reply to a
// request that it has just sealed, and the coordinator takes results only with
// the random ticket that it sent with that item.
//
// The item's description goes one way and a gob stream of itemEvents the other,
// in chunks that are asked for and acknowledged by offset. So either may have
// any size, and any message may be lost or come twice.
//
// Each reply extends the item's lease to leaseTime after its request was sent.
// When a lease runs out the worker stops the program, and killDelay later it or
// its watchdog kills it. The coordinator counts from a later moment, the reply,
// and hands the item on only after handoverTicks heartbeats with none.
const (
	itemProtocolVersion = 1

	announcementSubjects = "quern.jobs."  // then RUN
	itemSubjects         = "quern.items." // then RUN

	minChunk, maxChunk = 4 << 10, 384 << 10

	leaseTicks    = 40
	killTicks     = 4
	handoverTicks = leaseTicks + killTicks + 8
)

func leaseTime() time.Duration { return leaseTicks * heartbeatPeriod }
func killDelay() time.Duration { return killTicks * heartbeatPeriod }

// largestChunk leaves room in a message for base64 and the other fields.
func (c *connection) largestChunk() int { return int(min(c.MaxPayload()/2, maxChunk)) }

// nextChunkSize adapts the size of a chunk to the last round trip. Without that, many items
// that print at once could fill the network or the broker's buffers, and no lease could be renewed.
func nextChunkSize(size int, roundTrip time.Duration) int {
	switch {
	case roundTrip < heartbeatPeriod/2:
		return min(2*size, maxChunk)
	case roundTrip > heartbeatPeriod:
		return max(size/2, minChunk)
	}
	return size
}

type jobAnnouncement struct {
	Version int
	Job     engine.ID
	Demand  resource.Demand // of each item
}

type itemRequest struct {
	Place string // the worker's random name for it
	// These are set until there is a Ticket.
	Job            engine.ID `json:",omitempty"`
	Host, WorkerID string    `json:",omitempty"`
	// Refusal, in a request with no Place, says why the worker takes none of the job's items.
	Refusal string `json:",omitempty"`

	Ticket    string `json:",omitempty"`
	Described int    // how much of the description the worker has
	Offset    int64  // of Events in their stream
	Events    []byte `json:",omitempty"`
}

type itemReply struct {
	// Ticket is empty if the place has no item, or no longer has.
	Ticket string `json:",omitempty"`
	// Description goes on from the request's Described, towards DescriptionSize.
	Description     []byte `json:",omitempty"`
	DescriptionSize int
	Received        int64 // how much of the stream of events the coordinator has

	// KeepOutput asks for standard output apart from the log.
	KeepOutput, Paused, Stop, Kill bool `json:",omitempty"`
}

// An itemEvent has one of its fields set.
type itemEvent struct {
	Output, Log []byte
	Status      *itemStatus
	End         *itemEnd // the last
}

type itemStatus struct {
	Progress    float64
	HasProgress bool
	Summary     string
	Values      engine.Values
	CPUTime     time.Duration
	PeakMemory  uint64
}

type itemEnd struct {
	Failed, NotRun bool
	Reason         string // with NotRun, what the worker did, such as "was stopped"
	Exited         bool
	ExitCode       int
}

type itemMessage interface {
	jobAnnouncement | itemRequest | itemReply
}

// sealMessage seals a message for a purpose: its subject, which names the run, or a [seal.ReplyTo].
func sealMessage[M itemMessage](key seal.Key, purpose string, message M) []byte {
	plaintext, _ := json.Marshal(message) // these types always encode
	return key.Seal(purpose, plaintext)
}

func openMessage[M itemMessage](key seal.Key, purpose string, sealed []byte) (message M, err error) {
	plaintext, err := key.Open(purpose, sealed)
	if err == nil {
		err = json.Unmarshal(plaintext, &message)
	}
	return message, err
}
