package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/resource"
)

// A Coordinator is a [remote.Cluster] and an [items.Remote], made of the workers on a broker.
type Coordinator struct {
	memberList
	dispatcher *itemDispatcher
	conn       *connection
	// run is new for each process, since the broker remembers a message's ID
	// for two minutes, even after the message is gone.
	run string

	closing    context.Context
	beginClose context.CancelFunc
	goroutines sync.WaitGroup

	unitsMu sync.Mutex
	units   map[uint64]*sentUnit
	sent    uint64
}

// Connect returns a coordinator for units of the given kernels, which must be
// closed. notice is called, from any goroutine, with a sentence on each thing
// that keeps a worker from being used.
func Connect(ctx context.Context, broker Broker, kernels []engine.Portable, notice func(string)) (*Coordinator, error) {
	c := &Coordinator{
		memberList: memberList{versions: unitVersions(kernels), keyPath: broker.ItemKey.Path, notice: notice, members: map[string]*member{}, changed: make(chan struct{})},
		run:        rand.Text(),
		units:      map[uint64]*sentUnit{},
	}
	var err error
	key := sync.OnceValues(broker.ItemKey.read)
	if broker.ItemKey.Path != "" && !broker.ItemKey.Create {
		if _, err := key(); err != nil {
			return nil, err
		}
	}
	if c.conn, err = broker.connect("quern coordinator", notice); err != nil {
		return nil, err
	}
	c.dispatcher = &itemDispatcher{
		conn: c.conn, members: &c.memberList, run: c.run, key: key,
		jobs: map[engine.ID]*waitingJob{}, places: map[string]*place{}, closing: make(chan struct{}),
	}
	err = c.conn.setUp(ctx, func(ctx context.Context) error {
		_, reportsErr := c.conn.Subscribe(reportSubjects+c.run, c.answer)
		_, presenceErr := c.conn.Subscribe(presenceSubject, c.receivePresence)
		_, itemsErr := c.conn.Subscribe(itemSubjects+c.run, c.dispatcher.receive)
		return cmp.Or(reportsErr, presenceErr, itemsErr, c.discover(), c.conn.queue.open(ctx))
	})
	if err != nil {
		c.conn.Close()
		return nil, err
	}
	c.closing, c.beginClose = context.WithCancel(context.Background())
	c.goroutines.Go(func() {
		for sleep(c.closing, presencePeriod()) {
			c.checkMembers(c.longestWait())
			c.dispatcher.announceAll()
		}
	})
	return c, nil
}

// Close takes this coordinator's units out of the broker. Close the engine first.
func (c *Coordinator) Close() {
	c.beginClose()
	c.goroutines.Wait()
	c.dispatcher.close()
	c.conn.Close()
}

var _ items.Remote = (*Coordinator)(nil)

// ReserveItem implements [items.Remote].
func (c *Coordinator) ReserveItem(ctx context.Context, job engine.ID, demand resource.Demand) (items.RemotePlace, error) {
	return c.dispatcher.reserve(ctx, job, demand)
}

func (c *Coordinator) discover() error { return c.conn.Publish(discoverySubject, []byte(c.versions)) }

func (c *Coordinator) receivePresence(msg *nats.Msg) {
	if p := (presence{}); json.Unmarshal(msg.Data, &p) == nil && c.update(p) {
		_ = c.discover() // so that the worker says why it is not used, too
	}
}
