package cluster

import (
	"bytes"
	"encoding/gob"
	"io"
	"sync"
	"time"
)

const (
	// outboxLimit is how much may await the coordinator before an item's writes block.
	outboxLimit = 2 * maxChunk
	// urgentSize is how much is sent without waiting for the next heartbeat.
	urgentSize = 32 << 10
)

// An outbox holds the part of an item's stream of events that the coordinator has not acknowledged.
type outbox struct {
	mu      sync.Mutex
	drained sync.Cond
	encoder *gob.Encoder
	pending bytes.Buffer
	offset  int64 // of pending in the stream
	ended   bool  // the last event is in
	// abandoned means that nothing more will be sent.
	abandoned bool
	// urgent has a token when there may be a reason to send before the next heartbeat.
	urgent chan struct{}
}

func newOutbox() *outbox {
	o := &outbox{urgent: make(chan struct{}, 1)}
	o.drained.L, o.encoder = &o.mu, gob.NewEncoder(&o.pending)
	return o
}

// put adds an event, and never blocks.
func (o *outbox) put(event itemEvent) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.abandoned {
		return
	}
	_ = o.encoder.Encode(event) // the type always encodes, and the buffer takes anything
	if o.ended = o.ended || event.End != nil; o.isUrgent() {
		select {
		case o.urgent <- struct{}{}:
		default:
		}
	}
}

// write adds an event that carries p, once there is room.
func (o *outbox) write(event itemEvent, p []byte) (int, error) {
	o.mu.Lock()
	for o.pending.Len() > outboxLimit && !o.abandoned {
		o.drained.Wait()
	}
	abandoned := o.abandoned
	o.mu.Unlock()
	if abandoned {
		return 0, io.ErrClosedPipe
	}
	o.put(event)
	return len(p), nil
}

func (o *outbox) isFull() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.pending.Len() > outboxLimit
}

// isUrgent needs mu.
func (o *outbox) isUrgent() bool { return o.ended || o.pending.Len() >= urgentSize }

// await returns true when it is time to send, at the latest after period. It
// returns false once the last event is acknowledged.
func (o *outbox) await(period time.Duration) bool {
	for timeout := time.After(period); ; {
		o.mu.Lock()
		urgent, delivered := o.isUrgent(), o.ended && o.pending.Len() == 0
		o.mu.Unlock()
		if urgent {
			return !delivered
		}
		select {
		case <-o.urgent:
		case <-timeout:
			return true
		}
	}
}

// peek returns a copy of at most limit bytes that are not acknowledged, and their offset.
func (o *outbox) peek(limit int) (offset int64, chunk []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.offset, bytes.Clone(o.pending.Bytes()[:min(o.pending.Len(), limit)])
}

// acknowledge drops the stream up to that offset.
func (o *outbox) acknowledge(offset int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.offset += int64(len(o.pending.Next(int(max(offset-o.offset, 0)))))
	o.drained.Broadcast()
}

func (o *outbox) abandon() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.abandoned = true
	o.drained.Broadcast()
}

// outputEvents and logEvents are the writers of an item's standard output and log.
type (
	outputEvents struct{ outbox *outbox }
	logEvents    struct{ outbox *outbox }
)

func (e outputEvents) Write(p []byte) (int, error) { return e.outbox.write(itemEvent{Output: p}, p) }
func (e logEvents) Write(p []byte) (int, error)    { return e.outbox.write(itemEvent{Log: p}, p) }
