package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine/printable"
)

const connectTimeout = 3 * time.Second

// oldestServer is the oldest nats-server that the tests run against: Debian 12's.
const oldestServer = "2.9.10"

// A connection is a coordinator's or a worker's link to the broker.
type connection struct {
	*nats.Conn
	queue  queue
	broker Broker
	notice func(string)

	mu sync.Mutex
	// abortSetUp is set until setUp has succeeded.
	abortSetUp context.CancelCauseFunc
	denied     map[string]bool // the missing permissions that have been named
}

// connect fails at once if the broker cannot be reached. Later it reconnects for ever.
func (b Broker) connect(name string, notice func(string), options ...nats.Option) (*connection, error) {
	login, err := b.loginOptions()
	if err != nil {
		return nil, err
	}
	c := &connection{broker: b, notice: notice, denied: map[string]bool{}}
	c.Conn, err = nats.Connect(b.URL, slices.Concat(options, login, []nats.Option{
		nats.Name(name), nats.Timeout(connectTimeout),
		nats.MaxReconnects(-1), nats.ReconnectWait(2 * heartbeatPeriod), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(silenceTimeout() / 3), // so that a dead server is left within a lease
		nats.ReconnectBufSize(-1),               // every message is sent again when it matters
		nats.ErrorHandler(c.receiveError), nats.NoCallbacksAfterClientClose(),
	})...)
	if err != nil {
		return nil, b.explain(err)
	}
	if version := c.ConnectedServerVersion(); slices.Compare(parseVersion(version), parseVersion(oldestServer)) < 0 {
		c.Close()
		return nil, fmt.Errorf("the NATS server at %s is version %s; quern needs %s or later", b, printable.Text(version), oldestServer)
	}
	c.queue.clustered = c.ConnectedClusterName() != ""
	if c.queue.js, err = jetstream.New(c.Conn); err != nil {
		c.Close()
		return nil, b.explain(err)
	}
	return c, nil
}

func parseVersion(text string) []int {
	var major, minor, patch int
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &major, &minor, &patch) // what is missing stays 0
	return []int{major, minor, patch}
}

// setUp runs a coordinator's or a worker's first subscriptions and requests, and explains what the
// broker refuses of them. A queue that is only unavailable for now is no error.
func (c *connection) setUp(ctx context.Context, steps func(context.Context) error) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	c.mu.Lock()
	c.abortSetUp = abort
	c.mu.Unlock()

	attempt, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	err := steps(attempt)
	// The server sends any violation before it answers the flush.
	if flushErr := c.FlushTimeout(connectTimeout); errors.Is(c.LastError(), nats.ErrPermissionViolation) {
		return c.broker.explain(c.LastError())
	} else if flushErr != nil {
		return c.broker.explain(flushErr)
	}
	if isTemporary(err) {
		c.notice(fmt.Sprintf("JetStream on the NATS server at %s does not answer yet; trying again", c.broker))
	} else if err != nil {
		return c.broker.explain(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abortSetUp = nil
	return nil
}

// receiveError names each missing permission once. The server drops such a
// message without a reply, so its sender would see only silence.
func (c *connection) receiveError(_ *nats.Conn, _ *nats.Subscription, err error) {
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return // whatever was lost is sent again
	}
	action, subject := deniedAction(err)
	permission := action + permissionFor(subject)
	c.mu.Lock()
	abort, named := c.abortSetUp, c.denied[permission]
	c.denied[permission] = true
	c.mu.Unlock()
	if abort != nil {
		abort(err)
	} else if !named {
		c.notice(printable.Text(c.broker.explain(err).Error()))
	}
}
