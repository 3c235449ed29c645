package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/quern-tui/quern/engine/store"
)

// connectTo returns a connection to another process of this machine.
func (j *Jobs) connectTo(ctx context.Context, h *store.Holder) (*connection, error) {
	switch {
	case h.Remote():
		return nil, fmt.Errorf("it is on %s, and can be controlled only there", h.Host)
	case h.Name == "":
		return nil, fmt.Errorf("process %d of an older release has it; stop it there", h.PID)
	case h.Socket == "":
		return nil, fmt.Errorf("process %d has it, and cannot be reached", h.PID)
	}
	j.mu.Lock()
	peer := j.peers[h.Socket]
	j.mu.Unlock()
	if peer == nil || peer.broken() {
		var err error
		if peer, err = dial(ctx, h.Socket, j.Notice); err != nil {
			return nil, noAnswer(h, err)
		}
		peer = j.addPeer(h.Socket, peer)
	}
	if peer.pid != h.PID { // a later queue has the same name
		return nil, fmt.Errorf("process %d has it, and its socket was deleted; 'kill %[1]d' has it save and stop its jobs", h.PID)
	}
	return peer, nil
}

// addPeer keeps a connection until Close. If there is one to that socket already, it
// closes the new one and returns the old.
func (j *Jobs) addPeer(socket string, peer *connection) *connection {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.DeleteFunc(j.peers, func(_ string, old *connection) bool { return old.broken() })
	if other := j.peers[socket]; other != nil || j.ctx.Err() != nil {
		peer.close()
		return cmp.Or(other, peer)
	}
	j.peers[socket] = peer
	return peer
}

// noAnswer explains why a job's process could not be reached.
func noAnswer(h *store.Holder, cause error) error {
	if errors.Is(cause, context.DeadlineExceeded) && !h.Queue {
		return fmt.Errorf("process %d has it, and does not answer; if that is suspended, continue it with fg or 'kill -CONT %[1]d'", h.PID)
	}
	return fmt.Errorf("process %d has it, and does not answer: %w", h.PID, cause)
}
